#pragma once

#include <memory>
#include <memory_resource>
#include <string>
#include <string_view>

#include "engine/sparse.hpp"
#include "engine/tensor.hpp"

namespace hopgrad {

// The accumulator of a variable's gradient. The tape holds slots, not variables, so a value that no
// backward step reads is freed as soon as the model releases it.
struct GradientSlot {
  Shape shape;
  TensorType type;
  bool is_retained;  // if false, `gradient` is freed after it has been propagated
  Tensor gradient;

  void accumulate_gradient(Tensor addend);
};

// A tensor and, if it depends on a parameter, a slot for its gradient. Copies share both.
class Variable {
 public:
  Variable() = default;

  // A constant.
  Variable(Tensor value) : value_(std::move(value)) {}  // NOLINT(google-explicit-constructor)

  // A leaf that requires a gradient. Gradients accumulate until clear_gradient().
  static Variable parameter(Tensor value);

  const Tensor& value() const { return value_; }
  const Shape& shape() const { return value_.shape(); }
  Size size() const { return value_.size(); }
  Size get_row_count() const { return value_.get_row_count(); }
  Size get_column_count() const { return value_.get_column_count(); }
  TensorType type() const { return value_.type(); }
  Tensor::Pointer data() const { return value_.data(); }

  bool requires_gradient() const { return slot_ != nullptr; }

  // Undefined until a backward pass reaches this variable.
  Tensor gradient() const { return slot_ ? slot_->gradient : Tensor(); }
  void clear_gradient() const;

  // Retains the gradient of an op's result, which by default only a parameter does.
  void keep_gradient() const;

  // The same value and gradient under a name, which printing, traces and gradcheck show.
  [[nodiscard]] Variable named(std::string_view name) const;
  std::string_view name() const { return name_ ? std::string_view(*name_) : std::string_view(); }

 private:
  friend class Module;
  friend class Tape;
  friend class Trace;
  Variable(Tensor value, bool is_retained);

  Tensor value_;
  std::shared_ptr<GradientSlot> slot_;
  std::shared_ptr<std::pmr::string> name_;  // shared, so that a module can add a prefix
};

// A sparse matrix whose values may have a gradient.
struct SparseVariable {
  SparsePattern pattern;
  Variable values;

  SparseVariable(SparsePattern sparse_pattern, Variable entry_values);
  SparseVariable(const SparseMatrix& constant)  // NOLINT(google-explicit-constructor)
      : SparseVariable(constant.pattern, constant.values) {}
};

}  // namespace hopgrad
