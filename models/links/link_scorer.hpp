// Scores a pair of nodes by logistic regression on pair features.
#pragma once

#include <array>
#include <cmath>
#include <span>
#include <string_view>
#include <vector>

#include "datasets/graph/edges.hpp"
#include "engine/tensor.hpp"

namespace hopgrad {

// `combined` reads the two vectors' cosine, the log of the resource-allocation index and the summed
// log degrees. The others are EvalNE's operators, which read the vectors alone.
enum class LinkFeatures { combined, hadamard, average, l1, l2 };
inline constexpr std::array<std::string_view, 5> kLinkFeatureNames = {"combined", "hadamard",
                                                                      "average", "l1", "l2"};

// A graph, with vectors that have seen only its edges.
struct EmbeddedGraph {
  const Csr& adjacency;
  Tensor vectors;
};

struct Link {
  Edge pair;
  float logit;
};

// The combined scorer's structural features. Both map 0 to 0.
inline float compute_log_allocation(float index) { return std::log1p(1000 * index); }
inline float compute_log_degree(const Csr& adjacency, Index node) {
  return std::log1p(float(adjacency.row(node).size()));
}

struct CombinedWeights {
  float cosine, allocation, degree, intercept;
};

class LinkScorer {
 public:
  static constexpr std::size_t kMinExamples = 10;  // edges, and also non-edges

  // With too few edges or non-edges to learn from, a combined scorer gives its three features equal
  // weights.
  LinkScorer(LinkFeatures features, const EmbeddedGraph& graph, std::span<const Edge> edges,
             std::span<const Edge> non_edges);

  // Restores a combined scorer, for vectors on the CPU.
  explicit LinkScorer(CombinedWeights weights);

  bool is_fitted() const { return fitted_; }

  // The log odds of an edge, if edges and non-edges were equally common.
  std::vector<float> compute_logits(const EmbeddedGraph& graph, std::span<const Edge> pairs) const;

  // Only a combined scorer has them.
  CombinedWeights get_combined_weights() const;

 private:
  LinkFeatures features_;
  Tensor weights_;
  float intercept_ = 0;
  bool fitted_;
};

}  // namespace hopgrad
