#include "engine/variable.hpp"

#include <fmt/core.h>

#include "engine/buffer_pool.hpp"
#include "engine/launch.hpp"

namespace hopgrad {

void GradientSlot::accumulate_gradient(Tensor addend) {
  if (!gradient.defined()) {
    gradient = std::move(addend);
    return;
  }
  // An op such as add passes one tensor to several slots, so a shared tensor must not be modified.
  const Tensor sum = gradient.has_unique_storage() ? gradient : make_empty_like(gradient);
  HOPGRAD_LAUNCH(Binary<kernels::Arithmetic::add>::Forward, type, .count = sum.size(),
                 .a = gradient.data(), .b = addend.data(), .out = sum.data());
  gradient = sum;
}

Variable::Variable(Tensor value, bool is_retained)
    : value_(std::move(value)),
      slot_(
          make_pooled<GradientSlot>(GradientSlot{value_.shape(), value_.type(), is_retained, {}})) {
}

Variable Variable::parameter(Tensor value) {
  if (!value.defined() || !is_floating(value.dtype())) {
    throw Error("parameter: value must be floating-point, got " + describe_tensor(value));
  }
  return {std::move(value), true};
}

void Variable::clear_gradient() const {
  if (slot_) slot_->gradient = {};
}

void Variable::keep_gradient() const {
  if (!slot_) throw Error("keep_gradient: the variable must depend on a parameter");
  slot_->is_retained = true;
}

Variable Variable::named(std::string_view name) const {
  Variable copy = *this;
  copy.name_ = make_pooled<std::pmr::string>(name);
  return copy;
}

SparseVariable::SparseVariable(SparsePattern sparse_pattern, Variable entry_values)
    : pattern(std::move(sparse_pattern)), values(std::move(entry_values)) {
  if (values.shape() != Shape{pattern.get_nonzero_count()} ||
      values.type().device != pattern.device()) {
    throw Error(fmt::format("sparse matrix: values must have shape [{}] on {}, got {}",
                            pattern.get_nonzero_count(), get_name(pattern.device()),
                            describe_tensor(values.value())));
  }
}

}  // namespace hopgrad
