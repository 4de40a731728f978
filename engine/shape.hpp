#pragma once

#include <array>
#include <initializer_list>
#include <string>

#include "kernels/error.hpp"
#include "kernels/functor.hpp"

namespace hopgrad {

// Up to three dimensions; a scalar has none. Row-wise ops treat the last dimension as the columns,
// and flatten the other dimensions into rows.
class Shape {
 public:
  static constexpr int kMaxRank = 3;

  Shape() = default;
  Shape(std::initializer_list<Size> dimensions);

  int rank() const { return rank_; }
  Size operator[](int axis) const { return dimensions_.at(axis); }
  Size size() const { return get_row_count() * get_column_count(); }
  Size get_column_count() const { return rank_ == 0 ? 1 : dimensions_[rank_ - 1]; }
  Size get_row_count() const {
    return (rank_ > 1 ? dimensions_[0] : 1) * (rank_ > 2 ? dimensions_[1] : 1);
  }

  // Returns this shape with `count` as the last dimension.
  Shape replace_width(Size count) const;

  bool operator==(const Shape&) const = default;
  std::string to_string() const;                 // "[3, 4]"
  std::string format_index(Size element) const;  // "[1, 2]" for element 6 of that shape

 private:
  void check_dimensions() const;

  std::array<Size, kMaxRank> dimensions_{};
  int rank_ = 0;
};

}  // namespace hopgrad
