#pragma once

#include "kernels/functors/products.hpp"

namespace hopgrad::cuda {

// cuBLAS, in full precision: TF32 stays off.
template <class T>
void run_blas_gemm(const kernels::Gemm<T>& product);

}  // namespace hopgrad::cuda
