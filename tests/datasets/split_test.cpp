#include "datasets/split.hpp"

#include <set>

#include "datasets/sample.hpp"
#include "engine/random.hpp"
#include "tests/support/graphs.hpp"

namespace hopgrad::test {
namespace {

Csr make_labels(const std::vector<Size>& sizes) {
  Csr labels{.columns = std::ssize(sizes)};
  labels.end_row();  // one node has no label
  for (Index label = 0; label < labels.columns; ++label) {
    for (Size i = 0; i < sizes[label]; ++i) {
      labels.indices.push_back(label);
      labels.end_row();
    }
  }
  return labels;
}

std::vector<Size> parse_sizes(const Csr& labels, const std::vector<Index>& nodes) {
  std::vector<Size> sizes(labels.columns);
  for (const Index node : nodes) ++sizes[labels.row(node)[0]];
  return sizes;
}

}  // namespace

TEST_CASE("a split divides every class in its shares, and keeps tiny ones for training") {
  const Csr labels = make_labels({1000, 20, 2});
  const Split split = make_stratified_split(labels, {}, 0);
  CHECK(parse_sizes(labels, split.train) == std::vector<Size>{700, 14, 2});
  CHECK(parse_sizes(labels, split.validation) == std::vector<Size>{150, 3, 0});
  CHECK(parse_sizes(labels, split.test) == std::vector<Size>{150, 3, 0});
  CHECK(parse_sizes(labels, make_stratified_split(labels, {0.01, 0.1, 0.2}, 0).train) ==
        std::vector<Size>{10, 1, 2});
  CHECK(make_stratified_split(labels, {}, 0).test == split.test);
  CHECK(make_stratified_split(labels, {}, 1).test != split.test);
}

TEST_CASE("for any class sizes, a split has each labelled node once and trains on every class") {
  Random random(0, Stream::checks);
  for (int trial = 0; trial < 50; ++trial) {
    std::vector<Size> sizes(1 + random.draw_integer(20));
    for (Size& size : sizes) size = 1 + random.draw_integer(9);
    const Csr labels = make_labels(sizes);
    const Split split = make_stratified_split(labels, {0.15, 0.05, 0.8}, trial);
    std::multiset<Index> all;
    for (const auto part : kSplitSubsets) all.insert((split.*part).begin(), (split.*part).end());
    CHECK(std::ssize(all) == labels.get_nonzero_count());
    CHECK(std::set(all.begin(), all.end()).size() == all.size());
    CHECK(std::ranges::min(parse_sizes(labels, split.train)) >= 1);
  }
}

TEST_CASE("a split without validation nodes takes them from training, never from the test") {
  Dataset data = sample_dataset();
  const Split before = data.split;
  data.split.validation.clear();
  ensure_split(data, {}, 0);
  CHECK(data.split.validation.size() == 18);
  CHECK(data.split.train.size() == 102);
  CHECK(std::ranges::includes(before.train, data.split.validation));
  CHECK(data.split.test == before.test);
}

}  // namespace hopgrad::test
