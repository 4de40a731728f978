// The CUDA back end. It uses the first visible GPU, and loads CUDA libraries on first use.
#pragma once

#include <string>

#include "kernels/backend.hpp"

namespace hopgrad::cuda {

// All three functions throw, with the reason, if no GPU is usable.
kernels::Backend& get_backend();
std::string get_device_name();

// Selects the implementation of SpMM and SDDMM, for benchmarks. On an H100, the custom SpMM and
// cuSPARSE's SDDMM are the fastest at every shape measured; docs/gpu.md has the figures.
enum class SparseKernels { fastest, cusparse, custom };
void set_sparse_kernels(SparseKernels choice);

}  // namespace hopgrad::cuda
