#include <cmath>
#include <set>
#include <utility>

#include "datasets/features/normalisation.hpp"
#include "datasets/graph/hops.hpp"
#include "datasets/graph/node_map.hpp"
#include "datasets/graph/random_walk.hpp"
#include "datasets/receptive_field.hpp"
#include "datasets/sample.hpp"
#include "tests/support/numbers.hpp"

namespace hopgrad::test {

using Indices = std::vector<Index>;

TEST_CASE("repeated edges merge and self-loops are dropped") {
  const std::vector<Edge> edges = {{2, 0}, {0, 1}, {1, 0}, {0, 1}, {2, 2}};
  const MergedEdges both = merge_edges(4, edges, Direction::undirected);
  CHECK(both.adjacency.offsets == Indices{0, 2, 3, 4, 4});
  CHECK(both.adjacency.indices == Indices{1, 2, 0, 0});
  CHECK(std::vector{both.counts.distinct, both.counts.merged, both.counts.self_loops} ==
        std::vector<Size>{2, 2, 1});

  const MergedEdges inward = merge_edges(4, edges, Direction::directed);
  CHECK(inward.adjacency.offsets == Indices{0, 2, 3, 3, 3});
  CHECK(inward.counts.distinct == 3);
  CHECK_ERROR(merge_edges(2, edges, Direction::directed), "from 2 to 0 leaves");
}

TEST_CASE("normalise_features makes unit rows and preserves zero rows") {
  const Csr features{2, {0, 2, 2, 3}, {0, 1, 0}, {3, -4, 0}};
  CHECK(normalise_features(features, RowNormalisation::unit_length).values ==
        std::vector<float>{0.6F, -0.8F, 0});
  CHECK(normalise_features(features, RowNormalisation::unit_sum).values ==
        std::vector<float>{3.0F / 7, -4.0F / 7, 0});
  CHECK(normalise_features(features, RowNormalisation::none).values == features.values);
}

TEST_CASE("hop neighbourhoods are the powers of A + I, on random directed graphs") {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    const Graph graph =
        sample_dataset({.nodes = 40, .direction = Direction::directed, .seed = seed}).graph;
    const Indices targets = {7, 3, 20};
    ReceptiveField field(graph, targets);
    const HopPattern pattern = field.neighbourhoods(3);
    for (Size row = 0; row < std::ssize(targets); ++row) {
      std::set<Index> reached = {targets[row]};
      for (Size hop = 0; hop < 3; ++hop) {
        for (const Index node : std::set(reached)) {
          reached.insert(graph.adjacency.row(node).begin(), graph.adjacency.row(node).end());
        }
        const Csr mask = pattern.mask(hop).to_host();
        std::multiset<Index> listed;
        for (const Index position : mask.row(row)) listed.insert(field.nodes()[position]);
        CHECK(listed == std::multiset(reached.begin(), reached.end()));
      }
    }
  }
}

TEST_CASE("sampled hop lists are bounded, distinct, and within their distance") {
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    const Csr adjacency =
        sample_dataset({.nodes = 300, .edges_per_node = 1 + Size(seed), .seed = seed})
            .graph.adjacency;
    for (const Index node : {0, 17, 299}) {
      const Csr all = build_hop_lists(adjacency, {&node, 1}, 3);
      const Csr some = build_hop_lists(adjacency, {&node, 1}, 3, 4);
      CHECK(std::ranges::equal(some.row(0), all.row(0)));
      CHECK(std::ssize(std::set(some.indices.begin(), some.indices.end())) ==
            some.get_nonzero_count());
      for (Size hop_list = 1; hop_list < 3; ++hop_list) {
        CHECK(some.row(hop_list).size() <= 4);
        CHECK(some.row(hop_list).empty() == all.row(hop_list).empty());
        const std::set<Index> within(all.indices.begin(),
                                     all.indices.begin() + all.offsets[hop_list + 1]);
        for (const Index other : some.row(hop_list)) CHECK(within.contains(other));
      }
      CHECK(build_hop_lists(adjacency, {&node, 1}, 3, 4096).indices == all.indices);
    }
    CHECK(is_within_pair_limit(adjacency, 3));
  }
}

TEST_CASE("a hub with 100,000 neighbours is sampled, and costs pairs in proportion to its edges") {
  constexpr Index kLeaves = 100'000;
  std::vector<Edge> edges;
  Indices everyone = {0};
  for (Index leaf = 1; leaf <= kLeaves; ++leaf) edges.push_back({0, everyone.emplace_back(leaf)});
  const Csr star = merge_edges(kLeaves + 1, edges, Direction::undirected).adjacency;
  CHECK_FALSE(is_within_pair_limit(star, 3));
  CHECK(build_hop_lists(star, everyone, 3, 8).get_nonzero_count() == 1 + 11 * kLeaves);
}

TEST_CASE("weights enter smoothing and the walk, and their unit does not matter") {
  for (const float unit : {1e-9F, 1.0F, 1e9F}) {
    // The path 0 - 1 - 2 with the weights 1 and 3, so the loops weigh 1, 2 and 3.
    const Graph path{{3, {0, 1, 3, 4}, {1, 0, 2, 1}, {unit, unit, 3 * unit, 3 * unit}},
                     FeatureMatrix::make_dense({}, 3, 0)};
    CHECK(distance(ReceptiveField(path, Indices{1}).smoothing().values.to_vector(),
                   {2.0 / 6, 1 / std::sqrt(12), 3.0 / 6}) < 1e-6);
    CHECK(distance(RandomWalk(path.adjacency, {}).step.values.to_vector(),
                   {0.5, 0.5, 2.0 / 6, 1.0 / 6, 0.5, 0.5, 0.5}) < 1e-6);
  }
}

TEST_CASE("NodeMap keeps its values while it grows and when it becomes an array") {
  constexpr Index kNodeCount = 1 << 16;
  NodeMap map(kNodeCount, 0);
  const auto get_node = [](Index i) { return i * 4099 % kNodeCount; };
  Size mismatch_count = 0;
  for (Index i = 0; i < 5000; ++i) {
    mismatch_count += Size(std::exchange(map[get_node(i)], i) != NodeMap::kAbsent);
    mismatch_count += Size(map[get_node(i / 2)] != i / 2);
  }
  CHECK(mismatch_count == 0);
}

TEST_CASE("a receptive field contains only what its targets read") {
  // The path 0 - 1 - 2 - 3.
  const Graph path{{4, {0, 1, 3, 5, 6}, {1, 0, 2, 1, 3, 2}},
                   FeatureMatrix::make_dense({5, 6, 7, 8}, 4, 1)};
  ReceptiveField field(path, Indices{3});
  CHECK(distance(field.smoothing().values.to_vector(), {0.5, 1 / std::sqrt(6)}) < 1e-7);
  CHECK(field.nodes() == Indices{3, 2});
  CHECK(field.features().values.to_vector() == Numbers{8, 7});
  CHECK_ERROR(ReceptiveField(path, Indices{4}), "must be in [0, 4), got 4");
  CHECK_ERROR(ReceptiveField(path, Indices{1, 1}), "got 1 twice");
}

}  // namespace hopgrad::test
