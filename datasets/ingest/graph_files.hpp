// A graph from a file of edges, with optional files about its nodes.
#pragma once

#include "datasets/formats/embedding_io.hpp"
#include "datasets/formats/parsed_file.hpp"

namespace hopgrad {

// Files are joined by id, and every node is kept. Nodes are sorted by the length of their ids and
// then by their bytes, so integers rise and the order of the lines does not matter.
Dataset read_graph_files(const GraphFiles& files);

// The same, with contents that stand for the file of edges.
Dataset read_graph_files(const GraphFiles& files, ParsedFile graph);

// A list of pairs of the data set's nodes, laid out like an edge list, in its own order.
std::vector<Edge> read_pairs(const std::filesystem::path& path, const Dataset& data,
                             const TableOptions& layout = {});

// An id's namespace comes from a column such as "source_namespace", else from the name of the id's
// column, else from its side of a bipartite graph. Otherwise the id must occur in only one.
std::vector<Edge> convert_pair_table(Table table, const Dataset& data);

// A table, or what read_embedding_file() reads.
Embeddings read_embeddings(const std::filesystem::path& path, const TableOptions& layout = {});

}  // namespace hopgrad
