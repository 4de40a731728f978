#include "models/links/link.hpp"

#include <set>

#include "datasets/graph/edge_split.hpp"
#include "datasets/graph/link_heuristics.hpp"
#include "datasets/sample.hpp"
#include "datasets/summary.hpp"
#include "tests/support/numbers.hpp"

namespace hopgrad::test {
namespace {

using Pairs = std::set<std::pair<Index, Index>>;

const LinkJob kQuick{{{.dimension = 16, .orders = 2, .steps = {2}, .hidden = 16}}};

Pairs list_pairs(const std::vector<Edge>& edges) {
  Pairs pairs;
  for (const auto [source, target] : edges) pairs.emplace(source, target);
  return pairs;
}

Csr make_graph(Size nodes, const std::vector<Edge>& edges) {
  return merge_edges(nodes, edges, Direction::undirected).adjacency;
}

// A cycle on which each node links to its next four.
Csr make_ring_lattice(Index nodes) {
  std::vector<Edge> edges(Size{4} * nodes);
  for (Index i = 0; i < 4 * nodes; ++i) edges[i] = {i / 4, (i / 4 + i % 4 + 1) % nodes};
  return make_graph(nodes, edges);
}

}  // namespace

TEST_CASE("split_edges partitions the edges and preserves the connected components") {
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    Dataset data = sample_dataset({.nodes = 60, .seed = seed});
    const Pairs all = list_pairs(list_distinct_edges(data.graph.adjacency));
    const Size components = summarise_dataset(data).components;
    Random random(seed, Stream::splits);
    for (const Size count : {100, 1500}) {
      Pairs non_edges = list_pairs(sample_non_edges(data.graph.adjacency, count, random));
      non_edges.insert(all.begin(), all.end());
      CHECK(non_edges.size() == all.size() + count);
    }
    const EdgeSplit split = split_edges(data.graph.adjacency, 0.2, random);
    Pairs rejoined = list_pairs(list_distinct_edges(split.training_adjacency));
    for (const auto [source, target] : split.held_out) {
      CHECK(rejoined.emplace(source, target).second);
    }
    CHECK(rejoined == all);
    CHECK(split.held_out.size() == (all.size() + 4) / 5);
    data.graph.adjacency = split.training_adjacency;
    CHECK(summarise_dataset(data).components == components);
  }
}

TEST_CASE("the non-edges of a bipartite graph have one end on each side") {
  const Csr adjacency = make_graph(30, {{0, 10}, {1, 11}});
  Random random(0, Stream::splits);
  for (const Size count : {20, 500}) {
    const Pairs pairs =
        list_pairs(sample_non_edges(adjacency, count, random, Bipartition{{10, 30}, {0, 10}}));
    CHECK(std::ssize(pairs) == std::min<Size>(count, 198));
    for (const auto& [low, high] : pairs) CHECK((low < 10 && high >= 10));
  }
}

TEST_CASE("exact and approximate link search obey the constraints") {
  constexpr Index kSourceCount = 700;  // the last source and the last target have no edges
  Random random(0, Stream::data);
  std::vector<Edge> edges(4000);
  for (Index i = 0; Edge& edge : edges) {
    edge = {i++ % (kSourceCount - 1), kSourceCount + Index(random.draw_integer(299))};
  }
  const Csr adjacency = make_graph(1000, edges);
  LinkJob job = kQuick;
  job.constraints.bipartition = {{0, kSourceCount}, {kSourceCount, 1000}};
  // Only pairs within one side can have common neighbours.
  const auto [name, scores] = evaluate_links(adjacency, job).baselines.at(1);
  CHECK(name == kHeuristicNames[0]);
  CHECK(scores.auroc == doctest::Approx(0.5));
  const LinkPredictor predictor = fit_links(adjacency, job);
  for (const Size max_exact_nodes : {1000, 0}) {
    const auto suggest_pairs = [&](const LinkConstraints& constraints) {
      std::vector<Edge> pairs;
      const auto on_links = [&](std::span<const Link> links) {
        for (const Link& link : links) pairs.push_back(link.pair);
      };
      search_links(predictor.scorer, predictor.graph,
                   {2, {max_exact_nodes}, on_links, {}, constraints});
      CHECK(pairs.size() == 2 * 699);
      CHECK(std::ranges::all_of(pairs, [](Edge pair) {
        return pair.source < kSourceCount - 1 && pair.target >= kSourceCount && pair.target < 999;
      }));
      return pairs;
    };
    std::vector<Edge> pairs = suggest_pairs(job.constraints);
    pairs.append_range(suggest_pairs({job.constraints.bipartition, make_graph(1000, pairs)}));
    CHECK(list_pairs(pairs).size() == pairs.size());
  }
}

TEST_CASE("the heuristics follow their definitions") {
  const auto scores = compute_link_heuristics(
      make_graph(5, {{0, 2}, {0, 3}, {1, 2}, {1, 3}, {1, 4}, {3, 4}}), {0, 1});
  CHECK(distance({scores.begin(), scores.end()},
                 {2, 2.0 / 3, 1 / std::log(2) + 1 / std::log(3), 5.0 / 6, 6}) < 1e-6);
}

TEST_CASE("links are predictable on a lattice, and not on a uniform random graph") {
  for (const LinkFeatures features :
       {LinkFeatures::combined, LinkFeatures::hadamard, LinkFeatures::l1, LinkFeatures::l2}) {
    CHECK(evaluate_links(make_ring_lattice(200), {kQuick.embedding, features}).scores.auroc > 0.95);
  }
  Random random(0, Stream::data);
  const Csr uniform = make_graph(2000, sample_non_edges(make_graph(2000, {}), 12'000, random));
  const LinkEvaluation result = evaluate_links(uniform, kQuick);
  CHECK(std::abs(result.scores.auroc - 0.5) < 0.03);
  for (const auto& other : result.baselines) CHECK(std::abs(other.second.auroc - 0.5) < 0.03);
}

TEST_CASE("suggestions are the best non-edges by the pair scorer, on both devices") {
  const Csr adjacency = sample_dataset({.nodes = 140}).graph.adjacency;
  for (const Device device : {Device::cpu, Device::cuda}) {
    const LinkPredictor predictor = fit_links(
        adjacency, {{{.dimension = 4, .orders = 1, .steps = {1}, .hidden = 4}, 0, device}});
    std::vector<Link> links;
    suggest_links(predictor, 3, [&](std::span<const Link> block) {
      links.insert(links.end(), block.begin(), block.end());
    });
    REQUIRE(links.size() == 420);
    for (const Index node : {0, 77, 139}) {
      std::vector<Edge> candidates;
      for (Index other = 0; other < 140; ++other) {
        const auto known = adjacency.row(node);
        if (other != node && std::count(known.begin(), known.end(), other) == 0) {
          candidates.push_back({node, other});
        }
      }
      std::vector<float> logits = predictor.scorer.compute_logits(predictor.graph, candidates);
      std::sort(logits.rbegin(), logits.rend());
      for (int i = 0; i < 3; ++i) {
        const Link& link = links[3 * node + i];
        CHECK(link.logit == doctest::Approx(logits[i]).epsilon(1e-4));
        CHECK(link.logit ==
              doctest::Approx(predictor.scorer.compute_logits(predictor.graph, {&link.pair, 1})[0])
                  .epsilon(1e-4));
      }
    }
  }
}

TEST_CASE("trees and complete graphs cannot be evaluated, but get link suggestions") {
  const Csr path = make_graph(4, {{0, 1}, {1, 2}, {2, 3}});
  const Csr complete = make_ring_lattice(5);
  CHECK_ERROR(evaluate_links(path, kQuick), "no cycle");
  CHECK_ERROR(evaluate_links(complete, kQuick), "linked already");
  const auto suggestions = [](const Csr& graph) {
    std::size_t count = 0;
    suggest_links(fit_links(graph, kQuick), 10,
                  [&](std::span<const Link> block) { count += block.size(); });
    return count;
  };
  CHECK(suggestions(path) == 6);
  CHECK(suggestions(complete) == 0);
}

}  // namespace hopgrad::test
