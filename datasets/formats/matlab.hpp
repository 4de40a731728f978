#pragma once

#include <filesystem>

#include "datasets/formats/matrix_data.hpp"

namespace hopgrad {

// Every variable of a MATLAB file, and every field of a scalar struct. Real matrices, character
// matrices and cell vectors of strings or scalars can be read; others throw UnsupportedArrayError.
StoredMatrices read_matlab(const std::filesystem::path& path);

}  // namespace hopgrad
