#include "engine/print.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ostream>

namespace hopgrad {
namespace {

constexpr Size kMaxFullLength = 10;
constexpr Size kEdgeItemCount = 3;

class Printer {
 public:
  Printer(const Tensor& tensor, int digits)
      : shape_(tensor.shape()), values_(tensor.to_vector()), digits_(digits) {}

  // The first pass chooses the notation, and the second the column width.
  std::string format_tensor() {
    format_axis(0, 0);
    is_scientific_ = max_magnitude_ >= 1e6 || (max_magnitude_ > 0 && max_magnitude_ < 1e-3);
    width_ = 0;
    format_axis(0, 0);
    return format_axis(0, 0);
  }

 private:
  std::string format_element(double value) {
    if (std::isfinite(value)) max_magnitude_ = std::max(max_magnitude_, std::abs(value));
    is_integral_ = is_integral_ && (value == std::floor(value) || std::isnan(value));
    value = std::isnan(value) ? NAN : value + 0.0;  // neither NaN nor zero shows a sign
    const std::string text = is_scientific_
                                 ? fmt::format("{:.{}e}", value, std::max(digits_ - 1, 0))
                                 : fmt::format("{:.{}f}", value, is_integral_ ? 0 : digits_);
    width_ = std::max(width_, text.size());
    return fmt::format("{:>{}}", text, width_);
  }

  std::string format_axis(int axis, Size position) {
    if (axis == shape_.rank()) return format_element(values_[position]);
    const int inner_axes = shape_.rank() - axis - 1;
    const std::string separator =
        inner_axes == 0 ? "  " : std::string(inner_axes, '\n') + std::string(axis + 1, ' ');
    const Size length = shape_[axis];
    std::string text = "[";
    for (Size i = 0; i < length; ++i) {
      if (i > 0) text += separator;
      if (length > kMaxFullLength && i == kEdgeItemCount) {
        (text += "...") += separator;
        i = length - kEdgeItemCount;
      }
      text += format_axis(axis + 1, position * length + i);
    }
    return text += ']';
  }

  Shape shape_;
  std::vector<double> values_;
  int digits_;
  double max_magnitude_ = 0;
  bool is_integral_ = true, is_scientific_ = false;
  std::size_t width_ = 0;
};

}  // namespace

std::string to_string(const Tensor& tensor, int digits) {
  return tensor.defined() ? Printer(tensor, digits).format_tensor() : "undefined";
}

std::string to_string(const Variable& variable, int digits) {
  const bool one_line = variable.get_row_count() == 1;
  const char* separator = one_line ? " " : "\n";
  std::string text =
      variable.name().empty() ? "" : fmt::format("{} ={}", variable.name(), separator);
  text += to_string(variable.value(), digits);
  if (!variable.gradient().defined()) return text;
  return fmt::format("{}{}gradient ={}{}", text, one_line ? ", " : "\n", separator,
                     to_string(variable.gradient(), digits));
}

std::ostream& operator<<(std::ostream& stream, const Tensor& tensor) {
  return stream << to_string(tensor);
}

std::ostream& operator<<(std::ostream& stream, const Variable& variable) {
  return stream << to_string(variable);
}

}  // namespace hopgrad
