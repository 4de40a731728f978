#include "nn/algorithms/tsne.hpp"

#include <algorithm>
#include <numeric>

#include "tests/support/expected.hpp"

namespace hopgrad::test {
namespace {

std::vector<Size> sort_by_distance(const Numbers& rows, Size width, Size from) {
  std::vector<Size> order(rows.size() / width);
  std::iota(order.begin(), order.end(), 0);
  Numbers distances(order.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    distances[i / width] += std::pow(rows[i] - rows[from * width + i % width], 2);
  }
  std::ranges::sort(order, {}, [&](Size row) { return distances[row]; });
  return order;
}

// Venna and Kaski's trustworthiness, over ten neighbours.
double compute_trustworthiness(const Numbers& vectors, const Numbers& map) {
  const Size k = 10;
  const Size n = std::ssize(map) / 2;
  Size intrusions = 0;
  for (Size i = 0; i < n; ++i) {
    const std::vector<Size> input_order = sort_by_distance(vectors, std::ssize(vectors) / n, i);
    const std::vector<Size> map_order = sort_by_distance(map, 2, i);
    for (Size j = 1; j <= k; ++j) {
      intrusions +=
          std::max<Size>(0, std::ranges::find(input_order, map_order[j]) - input_order.begin() - k);
    }
  }
  return 1 - 2.0 * double(intrusions) / double(n * k * (2 * n - 3 * k - 1));
}

Numbers compute_map(const Tensor& vectors) {
  Numbers map;
  for (const auto [x, y] : tsne(vectors)) map.insert(map.end(), {x, y});
  return map;
}

}  // namespace

TEST_CASE("t-SNE's trustworthiness matches scikit-learn's") {
  const auto expected = read_expected("tsne");
  const Numbers vectors = expected["vectors"];
  const double reference = expected["trustworthiness"];
  CHECK(compute_trustworthiness(vectors, expected["map"]) ==
        doctest::Approx(reference).epsilon(1e-3));
  CHECK(compute_trustworthiness(vectors, compute_map(Tensor::from(vectors, {300, 8}))) >
        reference - 0.005);
}

TEST_CASE("t-SNE stays finite on few, equal or huge rows") {
  for (const Size rows : {1, 2, 3, 40}) {
    for (const double size : {0.0, 1e-20, 1.0, 1e12}) {
      const Numbers map = compute_map(Random(0, Stream::data).uniform({rows, 1}, -size, size));
      CHECK(std::ssize(map) == 2 * rows);
      CHECK(is_all_finite(map));
    }
  }
}

}  // namespace hopgrad::test
