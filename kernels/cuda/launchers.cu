#include "kernels/cuda/attention.cuh"
#include "kernels/cuda/blas.hpp"
#include "kernels/cuda/functors.cuh"
#include "kernels/cuda/launchers.hpp"
#include "kernels/cuda/products.cuh"

namespace hopgrad::cuda {
namespace {

template <class T>
struct GpuRunner {
  template <class Functor>
  static void run(const Functor& functor) {
    if constexpr (kernels::RowKernel<Functor>) {
      run_rows(functor);
    } else {
      run_elements(functor);
    }
  }

  static void run(const kernels::Gemm<T>& functor) { run_blas_gemm(functor); }
  static void run(const kernels::Spmm<T>& functor) { run_spmm(functor); }
  static void run(const kernels::Sddmm<T>& functor) { run_sddmm(functor); }
  static void run(const kernels::AttentionForward<T>& functor) { run_attention(functor); }
  static void run(const kernels::AttentionGradient<T>& functor) { run_attention_backward(functor); }
};

}  // namespace

const kernels::Launcher* get_launchers(DType scalar) {
  return scalar == DType::float64
             ? kernels::KernelRegistry::get_launchers<GpuRunner<double>, double>()
             : kernels::KernelRegistry::get_launchers<GpuRunner<float>, float>();
}

}  // namespace hopgrad::cuda
