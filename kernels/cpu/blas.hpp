#pragma once

#include "kernels/functors/products.hpp"

namespace hopgrad::cpu {

// Calls OpenBLAS, with bitwise identical results at any thread count.
void run_blas_gemm(const kernels::Gemm<float>& product);

}  // namespace hopgrad::cpu
