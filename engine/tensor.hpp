#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "engine/shape.hpp"
#include "kernels/backend.hpp"

namespace hopgrad {

// A tensor's element type and device.
struct TensorType {
  DType dtype = DType::float32;
  Device device = Device::cpu;
  bool operator==(const TensorType&) const = default;
};

inline bool is_floating(DType dtype) { return dtype == DType::float32 || dtype == DType::float64; }

template <class T>
constexpr DType get_dtype() {
  static_assert(std::is_same_v<T, float> || std::is_same_v<T, double> ||
                std::is_same_v<T, std::int32_t> || std::is_same_v<T, std::uint32_t>);
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? DType::float32 : DType::float64;
  return std::is_signed_v<T> ? DType::int32 : DType::uint32;
}

// A handle to contiguous, row-major elements. Copies of the handle share them. Ops never change
// their inputs, so sharing is safe; only optimisers write in place.
class Tensor {
 public:
  Tensor() = default;  // undefined: holds nothing

  static Tensor empty(Shape shape, TensorType type = {});  // uninitialised
  static Tensor full(Shape shape, double value, TensorType type = {});
  static Tensor zeros(Shape shape, TensorType type = {}) { return full(shape, 0, type); }

  // Copies host values, converting them to the type's dtype.
  template <class T>
  static Tensor from(const std::vector<T>& values, Shape shape, TensorType type = {});
  static Tensor from(std::initializer_list<double> values, Shape shape, TensorType type = {}) {
    return from(std::vector<double>(values), shape, type);
  }

  bool defined() const { return storage_ != nullptr; }
  const Shape& shape() const { return shape_; }
  Size size() const { return shape_.size(); }
  Size get_row_count() const { return shape_.get_row_count(); }
  Size get_column_count() const { return shape_.get_column_count(); }
  TensorType type() const { return type_; }
  DType dtype() const { return type_.dtype; }
  Device device() const { return type_.device; }

  // The elements, in the memory of the tensor's device. T must be the dtype.
  template <class T>
  T* data() const {
    constexpr DType kRequested = get_dtype<std::remove_const_t<T>>();
    if (kRequested != dtype()) throw_dtype_mismatch(kRequested);
    return static_cast<T*>(storage_.get());
  }

  // Converts to data<T>() for the T* that it initialises, or to null if the tensor is undefined.
  struct Pointer {
    const Tensor& tensor;
    template <class T>
    operator T*() const {  // NOLINT(google-explicit-constructor)
      return tensor.defined() ? tensor.data<T>() : nullptr;
    }
  };
  Pointer data() const { return {*this}; }

  // Copies to the host, converting to T.
  template <class T = double>
  std::vector<T> to_vector() const;
  double item() const;               // of a tensor with one element
  double get_first_element() const;  // of a non-empty tensor

  Tensor make_reshaped_view(Shape shape) const;  // shares the elements
  Tensor convert_to(TensorType type) const;      // shares them too, if `type` matches
  Tensor clone() const;
  void copy_from(const Tensor& source) const;  // `source` must have the same shape and type

  // Equal for all handles to the same elements.
  const void* get_address() const { return storage_.get(); }

  // If true, no other handle shares the elements, so they may be overwritten.
  bool has_unique_storage() const { return storage_.use_count() == 1; }

 private:
  [[noreturn]] void throw_dtype_mismatch(DType requested) const;

  std::shared_ptr<void> storage_;
  Shape shape_;
  TensorType type_;
};

inline Tensor make_empty_like(const Tensor& x) { return Tensor::empty(x.shape(), x.type()); }

// For messages: "float32 [3, 4] on cpu".
std::string describe_tensor(const Tensor& tensor);

}  // namespace hopgrad
