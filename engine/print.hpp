// Human-readable formatting of tensors.
#pragma once

#include <iosfwd>
#include <string>

#include "engine/variable.hpp"

namespace hopgrad {

// Nested brackets with aligned columns. A long axis shows only its first and last elements.
std::string to_string(const Tensor& tensor, int digits = 4);

// The name, the value and, if defined, the gradient.
std::string to_string(const Variable& variable, int digits = 4);

std::ostream& operator<<(std::ostream& stream, const Tensor& tensor);
std::ostream& operator<<(std::ostream& stream, const Variable& variable);

}  // namespace hopgrad
