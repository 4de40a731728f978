// Threaded OpenBLAS rounds differently at each thread count. So it is called single-threaded, on
// blocks whose size depends only on the product's shape.
#include "kernels/cpu/blas.hpp"

#include <cblas.h>
#include <omp.h>

#include <algorithm>

#include "kernels/cpu/cpu.hpp"
#include "kernels/cpu/parallel.hpp"
#include "kernels/cpu/scratch.hpp"
#include "kernels/eigen.hpp"
#include "kernels/error.hpp"

// OpenBLAS defines this LAPACK routine but does not declare it. Fortran takes string lengths last.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" void dsyevd_(const char* job, const char* half, const blasint* size, double* matrix,
                        const blasint* stride, double* values, double* work,
                        const blasint* work_size, blasint* indices, const blasint* indices_size,
                        blasint* status, std::size_t, std::size_t);

namespace hopgrad::cpu {
namespace {

using kernels::ceil_div;
using Gemm = kernels::Gemm<float>;

constexpr Size kBlockRows = 128;
constexpr Size kBlockColumns = 1024;
constexpr Size kBlockDepth = 512;
constexpr Size kMultiplyAddsPerElement = 8;  // about the cost of streaming one element

// The OpenMP build of OpenBLAS follows this per-thread setting.
class SingleThreadScope {
 public:
  SingleThreadScope() { omp_set_num_threads(1); }
  ~SingleThreadScope() { omp_set_num_threads(saved_thread_count_); }
  SingleThreadScope(const SingleThreadScope&) = delete;
  SingleThreadScope& operator=(const SingleThreadScope&) = delete;

 private:
  int saved_thread_count_ = omp_get_max_threads();
};

struct Span {
  Size first, count;
};

Span get_block(Size total, Size block, Size size) {
  return {block * size, std::min(size, total - block * size)};
}

void multiply_block(const Gemm& p, Size batch, Span rows, Span depth, Span columns, float* out) {
  const float* a =
      p.a + batch * p.rows * p.depth +
      (p.a_transposed ? depth.first * p.rows + rows.first : rows.first * p.depth + depth.first);
  const float* b = p.b + batch * p.depth * p.width + depth.first * (p.b_transposed ? 1 : p.width) +
                   columns.first * (p.b_transposed ? p.depth : 1);
  const SingleThreadScope single_thread;
  cblas_sgemm(
      CblasRowMajor, p.a_transposed ? CblasTrans : CblasNoTrans,
      p.b_transposed ? CblasTrans : CblasNoTrans, blasint(rows.count), blasint(columns.count),
      blasint(depth.count), 1.0F, a, blasint(p.a_transposed ? p.rows : p.depth), b,
      blasint(p.b_transposed ? p.depth : p.width), 0.0F, out + columns.first, blasint(p.width));
}

void split_into_tiles(const Gemm& p) {
  const Size row_blocks = ceil_div(p.rows, kBlockRows);
  const Size column_blocks = ceil_div(p.width, kBlockColumns);
  const Size cost = std::min(p.rows, kBlockRows) * p.depth * std::min(p.width, kBlockColumns) /
                    kMultiplyAddsPerElement;
  parallel_rows({p.batches * row_blocks * column_blocks, cost}, [&](Size begin, Size end) {
    for (Size item = begin; item < end; ++item) {
      const Size batch = item / row_blocks / column_blocks;
      const Span rows = get_block(p.rows, item % row_blocks, kBlockRows);
      multiply_block(p, batch, rows, {0, p.depth},
                     get_block(p.width, item / row_blocks % column_blocks, kBlockColumns),
                     p.out + (batch * p.rows + rows.first) * p.width);
    }
  });
}

// For few rows and a large depth, as in a weight's gradient. Adds the partial products in order.
void split_by_depth(const Gemm& p) {
  constexpr Size kMaxParts = 64;
  const Size part_depth = std::max(kBlockDepth, ceil_div(p.depth, kMaxParts));
  const Size parts = ceil_div(p.depth, part_depth);
  const Size size = p.rows * p.width;
  auto* partial = get_scratch<float>(parts * p.batches * size);
  parallel_rows({p.batches * parts, part_depth * size / kMultiplyAddsPerElement},
                [&](Size begin, Size end) {
                  for (Size item = begin; item < end; ++item) {
                    const Size batch = item / parts;
                    const Size part = item % parts;
                    multiply_block(p, batch, {0, p.rows}, get_block(p.depth, part, part_depth),
                                   {0, p.width}, partial + (part * p.batches + batch) * size);
                  }
                });
  parallel_elements(p.batches * size, [&](Size begin, Size end) {
    std::copy(partial + begin, partial + end, p.out + begin);
    for (Size part = 1; part < parts; ++part) {
      for (Size i = begin; i < end; ++i) p.out[i] += partial[part * p.batches * size + i];
    }
  });
}

}  // namespace

std::string get_blas_kernel_name() { return openblas_get_corename(); }

void run_blas_gemm(const Gemm& product) {
  const Size size = product.batches * product.rows * product.width;
  if (size == 0 || product.depth == 0) {
    std::fill_n(product.out, size, 0.0F);
  } else if (product.rows <= kBlockRows && product.depth > kBlockDepth) {
    split_by_depth(product);
  } else {
    split_into_tiles(product);
  }
}

}  // namespace hopgrad::cpu

std::vector<double> hopgrad::kernels::decompose_symmetric(std::vector<double>& matrix, Size size) {
  const auto n = blasint(size);
  const blasint work_size = 1 + 38 * n + 2 * n * n;
  const blasint indices_size = 3 + 5 * n;
  std::vector<double> values(size);
  std::vector<double> work(work_size);
  std::vector<blasint> indices(indices_size);
  blasint status = 0;
  const cpu::SingleThreadScope single_thread;
  dsyevd_("V", "L", &n, matrix.data(), &n, values.data(), work.data(), &work_size, indices.data(),
          &indices_size, &status, 1, 1);
  if (status != 0) throw Error("decompose_symmetric: dsyevd did not converge");
  return values;
}
