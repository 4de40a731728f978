// The raw tables of the Open Graph Benchmark: CSV without headers, in which row i is node i or edge
// i.
#pragma once

#include <filesystem>
#include <string_view>

#include "datasets/formats/parsed_file.hpp"

namespace hopgrad {

// STEM.csv or STEM.csv.gz in `directory`, or an empty path.
std::filesystem::path find_ogb_file(const std::filesystem::path& directory, std::string_view stem);

// Whether `path` is edge.csv beside num-node-list.csv.
bool is_ogb_edge_file(const std::filesystem::path& path, const GraphFiles& options);

// With the node count, and the columns of edge-feat.csv and edge_*.csv. Throws for several graphs.
ParsedFile read_ogb_edges(const std::filesystem::path& path, const GraphFiles& options);

// train.csv, valid.csv and test.csv in `directory`, each with one node index on a line.
bool is_ogb_split_directory(const std::filesystem::path& directory);
ParsedFile read_ogb_split(const std::filesystem::path& directory);

}  // namespace hopgrad
