#include "engine/buffer_pool.hpp"
#include "tests/support/numbers.hpp"

namespace hopgrad::test {

TEST_CASE("copies of a tensor share elements, and clones do not") {
  const Tensor x = Tensor::from({1, 2, 3, 4, 5, 6}, {2, 3});
  const Tensor view = x.make_reshaped_view({3, 2});
  const Tensor copy = x.clone();
  x.data<float>()[0] = 9;
  CHECK(view.to_vector() == Numbers{9, 2, 3, 4, 5, 6});
  CHECK(copy.to_vector() == Numbers{1, 2, 3, 4, 5, 6});
}

TEST_CASE("a tensor rejects an invalid shape or dtype") {
  CHECK_ERROR(Tensor::from({1, 2}, {3}), "shape [3] requires 3 values, got 2");
  CHECK_ERROR(Tensor::zeros({2, -1}), "sizes must be >= 0");
  CHECK_ERROR(Tensor::zeros({Size{1} << 40, Size{1} << 40}), "at most 2^48 elements");
  CHECK_ERROR(Tensor::zeros({1, 1, 1, 1}), "at most 3 dimensions");
  CHECK_ERROR(Tensor::zeros({2}).item(), "expected one element");
  CHECK_ERROR(Tensor::zeros({2}).data<double>(), "expected float64, got float32");
  CHECK_ERROR(Tensor::zeros({2}).copy_from(Tensor::zeros({3})), "source must be float32 [2]");
}

TEST_CASE("the pool reuses a buffer until release_cached_buffers") {
  release_cached_buffers();
  const std::size_t before = get_system_allocation_count();
  for (int i = 0; i < 3; ++i) Tensor::zeros({1000 + i});
  CHECK(get_system_allocation_count() == before + 1);
  release_cached_buffers();
  Tensor::zeros({1000});
  CHECK(get_system_allocation_count() == before + 2);
}

TEST_CASE("a sparse pattern owns its transpose") {
  const SparsePattern pattern({4, {0, 2, 2, 4}, {3, 0, 0, 1}});
  CHECK(pattern.get_transpose().offsets.to_vector() == Numbers{0, 2, 3, 3, 4});
  CHECK(pattern.get_transpose().indices.to_vector() == Numbers{0, 2, 2, 0});
  CHECK(pattern.get_transpose().order.to_vector() == Numbers{1, 2, 3, 0});
}

TEST_CASE("a malformed sparse matrix is rejected") {
  CHECK_ERROR(SparsePattern({2, {0, 2, 1}, {0}}), "offsets must be sorted");
  CHECK_ERROR(SparsePattern({2, {0, 1}, {2}}), "indices must be in [0, 2), got 2");
  CHECK_ERROR(SparseMatrix::from({2, {0, 1}, {0}, {1, 2}}), "size 0 or 1, got 2");
  CHECK_ERROR(HopPattern({2, {0, 1}, {0}}, 2), "must have 2 rows for each");
}

}  // namespace hopgrad::test
