// The link prediction jobs: evaluate on held-out edges, score given pairs, or suggest links.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "datasets/dataset.hpp"
#include "models/embedding/embed.hpp"
#include "models/links/link_scorer.hpp"
#include "models/links/link_search.hpp"
#include "nn/metrics.hpp"

namespace hopgrad {

LinkConstraints get_link_constraints(const Dataset& data);

struct LinkJob {
  EmbedJob embedding;
  LinkFeatures features = LinkFeatures::combined;
  double held_out_fraction = 0.2;
  LinkConstraints constraints = {};
};

struct LinkEvaluation {
  Size edge_count, non_edge_count;  // of the test set
  RankingMetrics scores;
  // The Hadamard scorer, which reads only the embeddings, and the heuristics.
  std::vector<std::pair<std::string_view, RankingMetrics>> baselines;
  // The scorer's, and then each baseline's.
  std::vector<std::vector<ThresholdCounts>> threshold_counts = {};
  Tensor vectors = {};
};

// Vectors, scorers and heuristics see only the edges that are not held out.
LinkEvaluation evaluate_links(const Csr& adjacency, const LinkJob& job,
                              const StageProgress& progress = {});

// A scorer for the whole graph, which must outlive it.
struct LinkPredictor {
  EmbeddedGraph graph;
  LinkScorer scorer;
  LinkConstraints constraints;
};
LinkPredictor fit_links(const Csr& adjacency, const LinkJob& job,
                        const StageProgress& progress = {});

// Passes the best `count` new links of each source node to `on_links`, in the order of the nodes.
// Returns what search_links() does.
double suggest_links(const LinkPredictor& predictor, Size count,
                     const std::function<void(std::span<const Link>)>& on_links,
                     const StageProgress& progress = {});

}  // namespace hopgrad
