// The registry, compiled once for each CPU runner.
#pragma once

#include <string>
#include <vector>

#include "kernels/backend.hpp"
#include "kernels/registry.hpp"

namespace hopgrad::cpu {

struct KernelTable {
  std::string instruction_set;
  const kernels::Launcher* launchers;
};

// float32 on each SIMD instruction set of this CPU, fastest first.
std::vector<KernelTable> make_simd_tables();

// Every functor exactly as written, in plain loops.
const kernels::Launcher* get_scalar_launchers(DType scalar);

template <class Functor>
void run_scalar(const Functor& functor) {
  constexpr std::size_t kIndex = kernels::KernelRegistry::get_kernel_index<Functor, float>();
  get_scalar_launchers(DType::float32)[kIndex](&functor);
}

}  // namespace hopgrad::cpu
