#include "models/links/link_scorer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "datasets/graph/link_heuristics.hpp"
#include "engine/ops.hpp"
#include "nn/algorithms/logistic_regression.hpp"

namespace hopgrad {
namespace {

constexpr Size kBatchPairs = 1 << 15;

// One row for each pair.
Variable compute_pair_features(LinkFeatures features, const EmbeddedGraph& graph,
                               std::span<const Edge> pairs) {
  std::vector<Index> sources;
  std::vector<Index> targets;
  for (const auto [source, target] : pairs) {
    sources.push_back(source);
    targets.push_back(target);
  }
  const Variable a = gather_rows(graph.vectors, sources);
  const Variable b = gather_rows(graph.vectors, targets);
  if (features == LinkFeatures::hadamard) return multiply(a, b);
  if (features == LinkFeatures::average) return scale(add(a, b), 0.5);
  if (features != LinkFeatures::combined) {
    const Variable difference = subtract(a, b);
    return features == LinkFeatures::l1 ? leaky_relu(difference, -1)
                                        : multiply(difference, difference);
  }
  std::vector<float> structural_features;
  for (const Edge pair : pairs) {
    structural_features.push_back(compute_log_allocation(
        compute_link_heuristics(graph.adjacency, pair)[kResourceAllocation]));
    structural_features.push_back(compute_log_degree(graph.adjacency, pair.source) +
                                  compute_log_degree(graph.adjacency, pair.target));
  }
  return concat_columns(
      {row_dots(a, b), Tensor::from(structural_features, {std::ssize(pairs), 2}, a.type())});
}

}  // namespace

LinkScorer::LinkScorer(LinkFeatures features, const EmbeddedGraph& graph,
                       std::span<const Edge> edges, std::span<const Edge> non_edges)
    : features_(features), fitted_(std::min(edges.size(), non_edges.size()) >= kMinExamples) {
  const TensorType type = graph.vectors.type();
  if (!fitted_) {
    if (features != LinkFeatures::combined) {
      throw Error(fmt::format(
          "link: `scorer={}` requires at least {} edges and non-edges, got {} and {}",
          kLinkFeatureNames[std::size_t(features)], kMinExamples, edges.size(), non_edges.size()));
    }
    weights_ = Tensor::full({3, 1}, 1, type);
    return;
  }
  const Size count = std::min(std::ssize(edges), std::ssize(non_edges));
  const Variable x = concat_rows({compute_pair_features(features, graph, edges.first(count)),
                                  compute_pair_features(features, graph, non_edges.first(count))});
  const Variable targets =
      concat_rows({Tensor::full({count, 1}, 1, type), Tensor::zeros({count, 1}, type)});
  const LogisticRegression model(x.value(), targets.value(), 1);
  weights_ = model.get_weights();
  intercept_ = float(model.get_intercepts().item());
}

LinkScorer::LinkScorer(CombinedWeights weights)
    : features_(LinkFeatures::combined),
      weights_(
          Tensor::from(std::vector{weights.cosine, weights.allocation, weights.degree}, {3, 1})),
      intercept_(weights.intercept),
      fitted_(true) {}

std::vector<float> LinkScorer::compute_logits(const EmbeddedGraph& graph,
                                              std::span<const Edge> pairs) const {
  std::vector<float> logits;
  for (const std::span<const Edge> batch : pairs | std::views::chunk(kBatchPairs)) {
    const Variable products = matmul(compute_pair_features(features_, graph, batch), weights_);
    logits.append_range(add_scalar(products, intercept_).value().to_vector<float>());
  }
  return logits;
}

CombinedWeights LinkScorer::get_combined_weights() const {
  if (features_ != LinkFeatures::combined) {
    throw Error(fmt::format("link: suggesting links requires `scorer=combined`, got {}",
                            kLinkFeatureNames[std::size_t(features_)]));
  }
  const std::vector<float> weights = weights_.to_vector<float>();
  return {weights[0], weights[1], weights[2], intercept_};
}

}  // namespace hopgrad
