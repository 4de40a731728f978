// A dense matrix or vector, as NumPy and MATLAB store one.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "engine/csr.hpp"
#include "kernels/error.hpp"

namespace hopgrad {

// The array is intact, but has a type or rank that is not read. Other arrays of its file are
// usable.
class UnsupportedArrayError : public Error {
 public:
  using Error::Error;
};

class Array {
 public:
  // `type` is a NumPy type string, such as "<f4". Throws unless `type` is a numeric, datetime or
  // string type, and the size of `bytes` fits the shape.
  Array(std::string_view type, Size row_count, Size column_count, bool is_column_major,
        std::string bytes);

  // One column of UTF-8 strings.
  explicit Array(const std::vector<std::string>& strings);

  Size get_row_count() const { return row_count_; }
  Size get_column_count() const { return column_count_; }
  Size size() const { return row_count_ * column_count_; }
  bool is_vector() const { return std::min(row_count_, column_count_) <= 1; }
  bool has_strings() const { return kind_ == 'U' || kind_ == 'S'; }
  bool has_booleans() const { return kind_ == 'b'; }
  bool has_floats() const { return kind_ == 'f'; }

  // `i` counts the elements in row-major order.
  double get_number(Size i) const;       // a datetime is in seconds since 1970
  Index get_index(Size i) const;         // throws unless it is an integer in [0, kMaxIndex]
  std::string get_string(Size i) const;  // exact for integers

  std::vector<float> values() const;

  void transpose();

 private:
  std::string_view get_bytes(Size i) const;

  char kind_ = 0;
  Size element_size_ = 0;
  double ticks_per_day_ = 0;  // of a datetime
  Size row_count_, column_count_;
  bool is_column_major_;
  std::string bytes_;
};

}  // namespace hopgrad
