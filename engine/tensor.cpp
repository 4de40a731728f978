#include "engine/tensor.hpp"

#include "engine/buffer_pool.hpp"
#include "engine/launch.hpp"
#include "engine/ops/checks.hpp"

namespace hopgrad {
namespace {

using kernels::Transfer;

// Calls f with a zero of the C++ type that corresponds to `dtype`.
auto with_element_type(DType dtype, const auto& f) {
  if (dtype == DType::float32) return f(float{});
  if (dtype == DType::float64) return f(double{});
  if (dtype == DType::int32) return f(std::int32_t{});
  return f(std::uint32_t{});
}

std::size_t compute_byte_count(Size count, DType dtype) {
  return count * with_element_type(dtype, [](auto zero) { return sizeof zero; });
}

void require_defined(const char* op, const Tensor& tensor) {
  require(tensor.defined(), op, "the tensor is undefined");
}

}  // namespace

Tensor Tensor::empty(Shape shape, TensorType type) {
  Tensor tensor;
  tensor.storage_ = acquire_buffer(type.device, compute_byte_count(shape.size(), type.dtype));
  tensor.shape_ = shape;
  tensor.type_ = type;
  return tensor;
}

Tensor Tensor::full(Shape shape, double value, TensorType type) {
  if (!is_floating(type.dtype)) return from(std::vector<double>(shape.size(), value), shape, type);
  Tensor tensor = empty(shape, type);
  HOPGRAD_LAUNCH(Fill, type, .count = shape.size(), .constant = T(value), .out = tensor.data());
  return tensor;
}

template <class T>
Tensor Tensor::from(const std::vector<T>& values, Shape shape, TensorType type) {
  require(std::ssize(values) == shape.size(), "tensor", "shape {} requires {} values, got {}",
          shape, shape.size(), values.size());
  Tensor tensor = empty(shape, type);
  const auto upload = [&](const void* host) {
    kernels::get_backend(type.device)
        .copy_memory(Transfer::from_host, host, tensor.storage_.get(),
                     compute_byte_count(shape.size(), type.dtype));
  };
  if (type.dtype == get_dtype<T>()) {
    upload(values.data());
  } else {
    with_element_type(type.dtype, [&](auto zero) {
      upload(std::vector<decltype(zero)>(values.begin(), values.end()).data());
    });
  }
  return tensor;
}

template <class T>
std::vector<T> Tensor::to_vector() const {
  require_defined("to_vector", *this);
  return with_element_type(dtype(), [&](auto zero) {
    std::vector<decltype(zero)> host(size());
    kernels::get_backend(device()).copy_memory(Transfer::to_host, storage_.get(), host.data(),
                                               compute_byte_count(size(), dtype()));
    if constexpr (std::is_same_v<decltype(zero), T>) {
      return host;
    } else {
      return std::vector<T>(host.begin(), host.end());
    }
  });
}

template Tensor Tensor::from(const std::vector<float>&, Shape, TensorType);
template Tensor Tensor::from(const std::vector<double>&, Shape, TensorType);
template Tensor Tensor::from(const std::vector<Index>&, Shape, TensorType);
template std::vector<float> Tensor::to_vector() const;
template std::vector<double> Tensor::to_vector() const;
template std::vector<Index> Tensor::to_vector() const;

double Tensor::item() const {
  require_defined("item", *this);
  require(size() == 1, "item", "expected one element, got shape {}", shape_);
  return get_first_element();
}

double Tensor::get_first_element() const {
  require_defined("get_first_element", *this);
  require(size() > 0, "get_first_element", "expected an element, got shape {}", shape_);
  return with_element_type(dtype(), [&](auto value) {
    kernels::get_backend(device()).copy_memory(Transfer::to_host, storage_.get(), &value,
                                               sizeof value);
    return double(value);
  });
}

Tensor Tensor::make_reshaped_view(Shape shape) const {
  require(shape.size() == size(), "reshape", "shape must have {} elements, like {}, got {}", size(),
          shape_, shape);
  Tensor view = *this;
  view.shape_ = shape;
  return view;
}

Tensor Tensor::convert_to(TensorType type) const {
  if (type == type_) return *this;
  return dtype() == DType::float32 ? from(to_vector<float>(), shape_, type)
                                   : from(to_vector(), shape_, type);
}

Tensor Tensor::clone() const {
  Tensor copy = make_empty_like(*this);
  copy.copy_from(*this);
  return copy;
}

void Tensor::copy_from(const Tensor& source) const {
  require_defined("copy", *this);
  require_defined("copy", source);
  if (source.shape_ != shape_ || source.type_ != type_) {
    throw Error(fmt::format("copy: source must be {}, got {}", describe_tensor(*this),
                            describe_tensor(source)));
  }
  if (source.storage_ == storage_) return;
  kernels::get_backend(device()).copy_memory(Transfer::within_device, source.storage_.get(),
                                             storage_.get(), compute_byte_count(size(), dtype()));
}

void Tensor::throw_dtype_mismatch(DType requested) const {
  throw Error(
      fmt::format("data: expected {}, got {}", get_name(requested), describe_tensor(*this)));
}

std::string describe_tensor(const Tensor& tensor) {
  if (!tensor.defined()) return "an undefined tensor";
  return fmt::format("{} {} on {}", get_name(tensor.dtype()), tensor.shape().to_string(),
                     get_name(tensor.device()));
}

}  // namespace hopgrad
