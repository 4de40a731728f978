#include "engine/shape.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace hopgrad {

Shape::Shape(std::initializer_list<Size> dimensions) : rank_(int(dimensions.size())) {
  if (rank_ > kMaxRank) {
    throw Error(fmt::format("shape: expected at most {} dimensions, got {}", kMaxRank, rank_));
  }
  std::copy(dimensions.begin(), dimensions.end(), dimensions_.begin());
  check_dimensions();
}

Shape Shape::replace_width(Size count) const {
  Shape result = *this;
  result.rank_ = std::max(rank_, 1);
  result.dimensions_[result.rank_ - 1] = count;
  result.check_dimensions();
  return result;
}

std::string Shape::format_index(Size element) const {
  Shape position = *this;
  for (int axis = rank_ - 1; axis >= 0; --axis) {
    position.dimensions_[axis] = element % dimensions_[axis];
    element /= dimensions_[axis];
  }
  return rank_ == 0 ? "" : position.to_string();
}

std::string Shape::to_string() const {
  return fmt::format("[{}]", fmt::join(dimensions_.begin(), dimensions_.begin() + rank_, ", "));
}

void Shape::check_dimensions() const {
  constexpr double kMaxElements = 0x1p48;  // beyond any memory, and far from overflowing a Size
  double elements = 1;
  for (int axis = 0; axis < rank_; ++axis) {
    if (dimensions_[axis] < 0) throw Error("shape: sizes must be >= 0, got " + to_string());
    elements *= double(std::max<Size>(dimensions_[axis], 1));
  }
  if (elements > kMaxElements) {
    throw Error("shape: expected at most 2^48 elements, got " + to_string());
  }
}

}  // namespace hopgrad
