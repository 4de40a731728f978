#include "models/embedding/embed.hpp"

#include "datasets/load.hpp"
#include "datasets/sample.hpp"
#include "models/dlegr.hpp"
#include "models/embedding/fusion.hpp"
#include "models/tasks/evaluate.hpp"
#include "nn/algorithms/pca.hpp"
#include "tests/support/back_ends.hpp"
#include "tests/support/expected.hpp"
#include "tests/support/files.hpp"

namespace hopgrad::test {
namespace {

double micro_f1(const Dataset& data, const EmbedSettings& settings) {
  const Tensor vectors = embed_nodes(data.graph.adjacency, {settings});
  return run_evaluation(data, {data.ids, vectors.get_column_count(), vectors.to_vector<float>()},
                        {{}, {0.5}, 2})
      .metrics[0]
      .top_k.micro.mean;
}

}  // namespace

TEST_CASE("DLEGR's loss and gradients match PyTorch") {
  const nlohmann::json expected = read_expected("dlegr");
  const auto check_all = [&](TensorType type, double tolerance) {
    Initialiser init(0, type);
    const RandomWalk walk(build_csr(expected.at("adjacency")), type);
    const Dlegr network(12, 5, 3, 2, init);
    for (const int order : {1, 2, 4}) {
      check_against(expected.at("order " + std::to_string(order)),
                    {"", network.parameters(), [&] { return network.compute_loss(walk, order); }},
                    tolerance);
    }
  };
  check_all(kFloat64, 1e-10);
  on_every_back_end([&](TensorType type) { check_all(type, 1e-5); });
}

TEST_CASE("every preset, and each ablation, finds the sample graph's classes") {
  const Dataset data = sample_dataset({.nodes = 300, .edges_per_node = 4});
  for (EmbedSettings settings : {EmbedSettings{},
                                 get_fast_embed_settings(),
                                 get_paper_embed_settings(""),
                                 {.depth = 4},
                                 {.pretrain_steps = 0},
                                 {.spectral_steps = 0},
                                 {.warm_start = false},
                                 {.orders = 1},
                                 {.epsilon = 0.2}}) {
    settings.dimension = 30;
    settings.hidden = 32;
    CHECK(micro_f1(data, settings) > 0.85);
  }
}

TEST_CASE("structural features distinguish roles in a heterophilous graph") {
  // Each leaf links to two of its class's four hubs, and to three of twenty that all classes share.
  constexpr Index kHubs = 32;
  Random random(0, Stream::data);
  std::vector<Edge> edges;
  std::vector<NodeLabel> members;
  for (Index leaf = kHubs; leaf < 600; ++leaf) {
    members.push_back({leaf % 3, leaf});
    for (int i = 0; i < 2; ++i) {
      edges.push_back({leaf, Index(leaf % 3 * Size{4} + random.draw_integer(4))});
    }
    for (int i = 0; i < 3; ++i) edges.push_back({leaf, Index(12 + random.draw_integer(20))});
  }
  Dataset data;
  data.set_edges(600, edges);
  data.set_classes(3, members);
  CHECK(micro_f1(data, {.dimension = 32, .hidden = 32}) > 0.95);
}

TEST_CASE("tiny, regular and edgeless graphs get finite vectors of the right size") {
  const std::vector<std::vector<Edge>> edge_lists = {
      {}, {{0, 1}}, {{0, 1}, {1, 2}, {0, 2}}, {{0, 1}, {0, 2}}};
  for (const std::vector<Edge>& edges : edge_lists) {
    for (const Size nodes : {edges.empty() ? 1 : 3, 5}) {
      for (const EmbedSettings& settings :
           {EmbedSettings{.dimension = 7, .hidden = 8},
            get_fast_embed_settings(),
            {.dimension = 30, .hidden = 2, .fusion = FusionMethod::concat}}) {
        const Tensor vectors =
            embed_nodes(merge_edges(nodes, edges, Direction::undirected).adjacency, {settings});
        CHECK(vectors.shape() == Shape{nodes, settings.dimension});
        CHECK(is_all_finite(vectors.to_vector()));
      }
    }
  }
  CHECK_ERROR(embed_nodes({}, {}), "at least one node");
  CHECK_ERROR(embed_nodes(sample_dataset().graph.adjacency, {{.learning_rate = 1e37}}), "finite");
}

TEST_CASE("embeddings are bitwise identical with 1, 2 and 5 threads") {
  const CpuSettings restore;
  const Csr adjacency = sample_dataset({.nodes = 1500, .edges_per_node = 20}).graph.adjacency;
  const auto vectors_with = [&](int threads) {
    cpu::set_threads(threads);
    return embed_nodes(adjacency, {{.orders = 2, .steps = {2}, .hidden = 64}}).to_vector();
  };
  const Numbers expected = vectors_with(1);
  CHECK(vectors_with(2) == expected);
  CHECK(vectors_with(5) == expected);
}

TEST_CASE("real data: vectors of Cora predict its classes" * doctest::skip(!has_real_data())) {
  CHECK(micro_f1(load_dataset("cora"), {}) > 0.82);
}

TEST_CASE(
    "the neighbour profile of a directed graph has the singular vectors of its dense matrix") {
  // Of three groups, each points to the next, so the matrix has two large singular values.
  constexpr Size kNodeCount = 90;
  constexpr Size kWidth = 2;
  std::vector<Edge> edges;
  for (Index source = 0; source < 60; ++source) {
    for (Index target = 0; target < kNodeCount; ++target) {
      if (target / 30 == source / 30 + 1) edges.push_back({source, target});
    }
  }
  const RandomWalk walk(merge_edges(kNodeCount, edges, Direction::directed).adjacency, kFloat64);
  Initialiser init(0, kFloat64);
  const Variable identity =
      reshape(init.identities({1, kNodeCount, kNodeCount}), {kNodeCount, kNodeCount});
  const Variable dense = scale_rows(matmul(walk.step, identity), walk.root_stationary);
  const auto compute_cosines = [](const Variable& rows) {
    return get_values(gram(transpose(unit_rows(slice_rows(rows, 30, 60)))));
  };
  CHECK(distance(compute_cosines(compute_neighbour_profile(walk, kWidth, init)),
                 compute_cosines(compute_principal_components(dense, kWidth, -0.25))) < 1e-2);
}

}  // namespace hopgrad::test
