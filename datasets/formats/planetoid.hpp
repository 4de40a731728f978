// The Planetoid format (Yang et al. 2016), in which Cora, Citeseer and Pubmed are published.
#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "datasets/formats/parsed_file.hpp"

namespace hopgrad {

// The files of a data set. "x" repeats the first rows of "allx", so only other programs read it.
inline constexpr std::array<std::string_view, 8> kPlanetoidParts = {
    "allx", "ally", "graph", "test.index", "tx", "ty", "x", "y"};

// "ind.cora.allx"
std::string make_planetoid_name(std::string_view name, std::string_view part);

// The names of the data sets that have files in the directory, in order.
std::vector<std::string> list_planetoid_names(const std::filesystem::path& directory);

// The name of the data set that such a file belongs to, or nothing for any other file.
std::string get_planetoid_name(const std::filesystem::path& file);

// With the public split: the rows of "y" train, the next 500 validate, and "test.index" tests.
ParsedFile read_planetoid(const std::filesystem::path& directory, std::string_view name);

}  // namespace hopgrad
