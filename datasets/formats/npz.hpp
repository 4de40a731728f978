#pragma once

#include <filesystem>

#include "datasets/formats/matrix_data.hpp"

namespace hopgrad {

// A zip archive of .npy files. The components of a SciPy matrix, such as "adj_data",
// "adj_indices", "adj_indptr" and "adj_shape", are listed as one: "adj".
StoredMatrices read_npz(const std::filesystem::path& path);

}  // namespace hopgrad
