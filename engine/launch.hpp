// Runs a kernel functor on tensors.
#pragma once

#include "engine/tensor.hpp"
#include "kernels/registry.hpp"

// Runs kernels::Functor<T> on the device of `type`, where T is the scalar type of `type`. The other
// arguments are designated initialisers, which may use T:
//
//   HOPGRAD_LAUNCH(Fill, out.type(), .count = out.size(), .constant = T(1), .out = out.data());
#define HOPGRAD_LAUNCH(Functor, type, ...)                                                        \
  hopgrad::dispatch_scalar_type(type, [&]<class T>(T, hopgrad::Device launch_device) {            \
    static_assert(*#__VA_ARGS__ == '.', "use designated initialisers");                           \
    hopgrad::launch_kernel<T>(launch_device, typename hopgrad::kernels::Functor<T>{__VA_ARGS__}); \
  })

namespace hopgrad {

void dispatch_scalar_type(TensorType type, const auto& f) {
  type.dtype == DType::float64 ? f(double{}, type.device) : f(float{}, type.device);
}

template <class T, class Functor>
void launch_kernel(Device device, const Functor& functor) {
  kernels::get_backend(device).run_kernel(kernels::KernelRegistry::get_kernel_index<Functor, T>(),
                                          get_dtype<T>(), &functor);
}

}  // namespace hopgrad
