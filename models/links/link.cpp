#include "models/links/link.hpp"

#include <algorithm>
#include <numeric>

#include "datasets/graph/edge_split.hpp"
#include "datasets/graph/link_heuristics.hpp"
#include "datasets/graph/structural_equivalence.hpp"
#include "engine/ops.hpp"
#include "models/links/link_search.hpp"

namespace hopgrad {
namespace {

constexpr Size kMaxTrainingEdges = 50'000;  // sufficient for so few weights

StageProgress scale_progress(const StageProgress& progress, double from, double to) {
  if (!progress) return {};
  return [=](double done, std::string_view stage) { progress(from + done * (to - from), stage); };
}

// `known` has every edge that the scorer may know of, so that none is sampled as a non-edge.
LinkScorer fit_link_scorer(std::vector<Edge> edges, const EmbeddedGraph& graph, const Csr& known,
                           LinkFeatures features, const LinkConstraints& constraints,
                           Random& random) {
  random.shuffle(edges);
  edges.erase(edges.begin() + std::min(std::ssize(edges), kMaxTrainingEdges), edges.end());
  return {features, graph, edges,
          sample_non_edges(known, std::ssize(edges), random, constraints.bipartition)};
}

// The vectors of nodes with the same neighbours differ only by their initialisation. In a large
// group, as in a star, ranking that noise would mean comparing every pair. So they all get their
// mean.
Tensor average_equivalent_embeddings(const Tensor& vectors, const Csr& adjacency) {
  constexpr Size kMinGroupSize = 256;
  const Csr groups = find_identical_neighbourhoods(adjacency, kMinGroupSize);
  if (groups.get_row_count() == 0) return vectors;
  std::vector<Index> rows(adjacency.get_row_count());
  std::iota(rows.begin(), rows.end(), 0);
  for (Size group = 0; group < groups.get_row_count(); ++group) {
    for (const Index node : groups.row(group)) {
      rows[node] = Index(adjacency.get_row_count() + group);
    }
  }
  const Variable means = unit_rows(matmul(SparseMatrix::from(groups, vectors.type()), vectors));
  return gather_rows(concat_rows({vectors, means}), rows).value();
}

LinkPredictor fit_link_predictor(const Csr& adjacency, const LinkJob& job, Random& random,
                                 const StageProgress& progress) {
  if (job.features != LinkFeatures::combined) {
    const EmbeddedGraph graph{adjacency, embed_nodes(adjacency, job.embedding, progress)};
    return {graph,
            fit_link_scorer(list_distinct_edges(adjacency), graph, adjacency, job.features,
                            job.constraints, random),
            job.constraints};
  }
  // An edge that the vectors have seen looks far likelier than a new one would. So the scorer
  // learns from edges that are hidden from a first embedding.
  const EdgeSplit inner = split_edges(adjacency, job.held_out_fraction, random);
  EmbedJob first = job.embedding;
  first.checkpoint = first.checkpoint / "without held-out edges";
  const bool has_enough_examples = inner.held_out.size() >= LinkScorer::kMinExamples;
  const LinkScorer scorer = fit_link_scorer(
      inner.held_out,
      {inner.training_adjacency,
       has_enough_examples
           ? average_equivalent_embeddings(
                 embed_nodes(inner.training_adjacency, first, scale_progress(progress, 0, 0.5)),
                 inner.training_adjacency)
           : Tensor()},
      adjacency, job.features, job.constraints, random);
  return {{adjacency,
           average_equivalent_embeddings(
               embed_nodes(adjacency, job.embedding, scale_progress(progress, 0.5, 1)), adjacency)},
          scorer,
          job.constraints};
}

}  // namespace

LinkConstraints get_link_constraints(const Dataset& data) {
  const EdgeTable& table = data.edge_table;
  return {find_bipartition(table.rows, data.namespace_ends),
          list_zero_weight_pairs(data.graph.get_node_count(), table.rows, table.weights)};
}

LinkPredictor fit_links(const Csr& adjacency, const LinkJob& job, const StageProgress& progress) {
  Random random(job.embedding.seed, Stream::splits);
  return fit_link_predictor(adjacency, job, random, progress);
}

LinkEvaluation evaluate_links(const Csr& adjacency, const LinkJob& job,
                              const StageProgress& progress) {
  Random random(job.embedding.seed, Stream::splits);
  const EdgeSplit split = split_edges(adjacency, job.held_out_fraction, random);
  const std::vector<Edge>& edges = split.held_out;
  const std::vector<Edge> non_edges =
      sample_non_edges(adjacency, std::ssize(edges), random, job.constraints.bipartition);
  if (edges.empty()) {
    throw Error(
        "link: the graph has no cycle, so holding out any edge would disconnect a component");
  }
  if (non_edges.empty()) throw Error("link: every pair of nodes is linked already");

  const LinkPredictor predictor =
      fit_link_predictor(split.training_adjacency, job, random, progress);
  LinkEvaluation result{std::ssize(edges),      std::ssize(non_edges), {}, {}, {},
                        predictor.graph.vectors};
  const auto rank_scores = [&](const std::vector<float>& edge_scores,
                               const std::vector<float>& non_edge_scores) {
    result.threshold_counts.push_back(compute_threshold_counts(edge_scores, non_edge_scores));
    return compute_ranking_metrics(edge_scores, non_edge_scores);
  };
  const auto evaluate_scorer = [&](const LinkScorer& scorer) {
    return rank_scores(scorer.compute_logits(predictor.graph, edges),
                       scorer.compute_logits(predictor.graph, non_edges));
  };
  result.scores = evaluate_scorer(predictor.scorer);
  if (job.features == LinkFeatures::combined && predictor.scorer.is_fitted()) {
    result.baselines.emplace_back(
        "hadamard",
        evaluate_scorer(fit_link_scorer(list_distinct_edges(split.training_adjacency),
                                        predictor.graph, split.training_adjacency,
                                        LinkFeatures::hadamard, job.constraints, random)));
  }

  const auto score_by_heuristics = [&](const std::vector<Edge>& pairs) {
    std::array<std::vector<float>, kHeuristicNames.size()> scores;
    for (const Edge pair : pairs) {
      const auto found = compute_link_heuristics(split.training_adjacency, pair);
      for (std::size_t i = 0; i < found.size(); ++i) scores[i].push_back(found[i]);
    }
    return scores;
  };
  const auto edge_scores = score_by_heuristics(edges);
  const auto non_edge_scores = score_by_heuristics(non_edges);
  for (std::size_t i = 0; i < kHeuristicNames.size(); ++i) {
    result.baselines.emplace_back(kHeuristicNames[i],
                                  rank_scores(edge_scores[i], non_edge_scores[i]));
  }
  return result;
}

double suggest_links(const LinkPredictor& predictor, Size count,
                     const std::function<void(std::span<const Link>)>& on_links,
                     const StageProgress& progress) {
  const auto on_progress = [&](double done) {
    if (progress) progress(done, "ranking links");
  };
  return search_links(predictor.scorer, predictor.graph,
                      {count, {}, on_links, on_progress, predictor.constraints});
}

}  // namespace hopgrad
