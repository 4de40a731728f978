// Which of a file's arrays are edges, features, labels and a split. Row i is the node whose id is
// i, unless an array lists the names of the nodes.
#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

#include "datasets/formats/matrix_data.hpp"
#include "datasets/formats/parsed_file.hpp"

namespace hopgrad {

// .npy, .npz, .mat or .mtx
bool is_array_file(const std::filesystem::path& path);
StoredMatrices read_arrays(const std::filesystem::path& path);

// Everything in the file. A warning names the arrays that have no role.
ParsedFile read_graph_arrays(const StoredMatrices& matrices, const GraphFiles& options);

// The file's only array, or the one with a usual name.
ParsedFile read_feature_arrays(const StoredMatrices& matrices, const GraphFiles& options = {});
ParsedFile read_label_arrays(const StoredMatrices& matrices, const GraphFiles& options = {});

// Masks or index arrays, for a graph whose ids `is_known_id` recognises.
ParsedFile read_split_arrays(const std::filesystem::path& path, const GraphFiles& options,
                             const std::function<bool(std::string_view)>& is_known_id);

}  // namespace hopgrad
