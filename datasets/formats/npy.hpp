// NumPy's file of one array.
#pragma once

#include <span>
#include <string>

#include "datasets/formats/array.hpp"

namespace hopgrad {

// The bytes that precede the elements of a float32 matrix.
std::string make_npy_header(Size row_count, Size column_count);

// Serialises a float32 array of any rank.
std::string to_npy(std::span<const Size> shape, std::span<const float> values);

// A vector becomes one column.
Array read_npy(std::string bytes);

}  // namespace hopgrad
