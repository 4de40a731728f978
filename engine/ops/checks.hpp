// Argument checks, for source files of the engine and of nn/.
#pragma once

#include <fmt/format.h>

#include <string_view>

#include "engine/variable.hpp"

template <>
struct fmt::formatter<hopgrad::Shape> : fmt::formatter<std::string_view> {
  auto format(const hopgrad::Shape& shape, auto& context) const {
    return fmt::formatter<std::string_view>::format(shape.to_string(), context);
  }
};

namespace hopgrad {

// The message is formatted only on failure.
template <class... Args>
void require(bool condition, std::string_view op, fmt::format_string<const Args&...> message,
             const Args&... args) {
  if (!condition) throw Error(fmt::format("{}: {}", op, fmt::format(message, args...)));
}

// Returns the type of the inputs. Throws unless all have the same floating-point type.
template <class... Rest>
TensorType check_common_type(std::string_view op, const Variable& first, const Rest&... rest) {
  for (const Variable* input : {&first, &rest...}) {
    if (!input->value().defined() || !is_floating(input->type().dtype)) {
      throw Error(fmt::format("{}: inputs must be floating-point, got {}", op,
                              describe_tensor(input->value())));
    }
    if (input->type() != first.type()) {
      throw Error(fmt::format("{}: inputs must have the same dtype and device, got {} and {}", op,
                              describe_tensor(first.value()), describe_tensor(input->value())));
    }
  }
  return first.type();
}

inline void require_index(std::string_view op, std::string_view name, Size index, Size count) {
  require(index >= 0 && index < count, op, "{} must be in [0, {}), got {}", name, count, index);
}

inline void require_same_shape(std::string_view op, const Variable& a, const Variable& b) {
  require(a.shape() == b.shape(), op, "inputs must have the same shape, got {} and {}", a.shape(),
          b.shape());
}

inline void require_matrix(std::string_view op, const Variable& x) {
  require(x.shape().rank() == 2, op, "expected a matrix, got shape {}", x.shape());
}

inline void require_device(std::string_view op, std::string_view name, Device device,
                           TensorType type) {
  require(device == type.device, op, "{} must be on {}, like the inputs, got {}", name,
          get_name(type.device), get_name(device));
}

}  // namespace hopgrad
