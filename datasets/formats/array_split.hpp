// A split, from a mask or a vector of node indices for each subset.
#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <optional>
#include <string_view>

#include "datasets/formats/array_reader.hpp"

namespace hopgrad {

// Dense arrays for the training, validation and test subsets.
using SplitArrays = std::array<std::optional<NamedMatrix>, 3>;

SplitArrays read_subset_arrays(ArrayReader& reader);

// Sets the node count from the length of a mask, if there is a mask and no node count yet.
void set_node_count_from_masks(ArrayReader& reader, const SplitArrays& arrays);

// Of a matrix with several masks, the first is used.
void add_array_split(ArrayReader& reader, const SplitArrays& arrays);

// For a file that holds only a split. Sets the node count from `is_known_id` where that tells
// indices that start at 1 from those that start at 0, and rejects masks for ids that start at 1.
void align_split_with_graph(ArrayReader& reader, const SplitArrays& arrays,
                            const std::function<bool(std::string_view)>& is_known_id);

// Gives the only array of a file without names (.npy, .mtx) the names of subsets: its three masks,
// its strings such as "train", or itself and the files beside it, as in "train_idx.npy" and
// "val_idx.npy". `read_file_array` reads one such file.
StoredMatrices name_split_arrays(
    const std::filesystem::path& path,
    const std::function<MatrixData(const std::filesystem::path&)>& read_file_array);

}  // namespace hopgrad
