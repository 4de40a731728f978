#include "datasets/feature_matrix.hpp"

#include "datasets/receptive_field.hpp"
#include "tests/support/numbers.hpp"

namespace hopgrad::test {
namespace {

// [1 2 0 3 4; 0 0 0 0 0; 0 0 5 6 0], in which columns 1 and 3 are dense.
FeatureMatrix make_mixed_features() {
  return {5, {1, 3}, {2, 3, 0, 0, 0, 6}, {5, {0, 2, 2, 3}, {0, 4, 2}, {1, 4, 5}}};
}

SparseMatrix gather_features(const FeatureMatrix& features, const std::vector<Index>& nodes) {
  const Graph graph{{3, {0, 0, 0, 0}}, features};
  return ReceptiveField(graph, nodes).features();
}

}  // namespace

TEST_CASE("FeatureMatrix merges its blocks by column and omits dense zeros") {
  const FeatureMatrix features = make_mixed_features();
  const Csr merged = features.to_csr();
  CHECK(merged.offsets == std::vector<Index>{0, 4, 4, 6});
  CHECK(merged.indices == std::vector<Index>{0, 1, 3, 4, 2, 3});
  CHECK(merged.values == std::vector<float>{1, 2, 3, 4, 5, 6});
  CHECK(features.get_nonzero_count() == 6);
  CHECK(features.is_row_empty(1));
  CHECK_FALSE(FeatureMatrix::make_dense({0, 1}, 1, 2).is_row_empty(0));
}

TEST_CASE("a receptive field's features do not depend on the block that stores a column") {
  FeatureMatrix mostly_filled = make_mixed_features();
  mostly_filled.dense = {2, 3, 7, 8, 0, 6};
  const std::vector<std::pair<FeatureMatrix, std::vector<double>>> cases = {
      {make_mixed_features(), {5, 6, 1, 2, 3, 4}},
      {mostly_filled, {0, 0, 5, 6, 0, 1, 2, 0, 3, 4}},
      {FeatureMatrix::make_dense({1, 0, 2, 3, 4, 5}, 3, 2), {4, 5, 1, 0}},
      {FeatureMatrix::make_dense({1, 0, 0, 0, 0, 5}, 3, 2), {5, 1}}};
  for (const auto& [features, expected] : cases) {
    const SparseMatrix actual = gather_features(features, {2, 0});
    const SparseMatrix reference =
        gather_features(FeatureMatrix::make_sparse(features.to_csr()), {2, 0});
    CHECK(actual.values.to_vector() == expected);
    CHECK(reference.values.to_vector() == expected);
  }
}

TEST_CASE("FeatureMatrix::check rejects inconsistent blocks") {
  const auto check_with = [](std::vector<Index> dense_columns, Size column_count = 5) {
    FeatureMatrix features = make_mixed_features();
    features.dense_columns = std::move(dense_columns);
    features.columns = column_count;
    features.check();
  };
  check_with({1, 3});
  CHECK_ERROR(check_with({1, 3}, 6), "sparse.columns must equal columns, 6, got 5");
  CHECK_ERROR(check_with({1}), "dense must have 3 x 1 elements, got 6");
  CHECK_ERROR(check_with({3, 1}), "got 1 after 3");
  CHECK_ERROR(check_with({1, 5}), "within [0, 5), got 5");
  CHECK_ERROR(check_with({1, 2}), "column 2 is both dense and sparse");
}

}  // namespace hopgrad::test
