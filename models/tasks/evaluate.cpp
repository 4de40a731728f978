#include "models/tasks/evaluate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <random>

#include "datasets/formats/parsed_file.hpp"
#include "datasets/ingest/node_lookup.hpp"
#include "engine/ops.hpp"
#include "nn/algorithms/logistic_regression.hpp"
#include "nn/predictions.hpp"

namespace hopgrad {
namespace {

constexpr double kInversePenalty = 4;
constexpr Size kMaxTargetCount = 1 << 28;  // nodes times classes

// NumPy's legacy shuffle, so that a scikit-learn script can be checked on the very same splits.
std::vector<Index> draw_numpy_permutation(Size count, std::uint32_t seed) {
  std::mt19937 generator(seed);
  std::vector<Index> order(count);
  std::iota(order.begin(), order.end(), 0);
  for (auto i = std::uint32_t(count - 1); i > 0; --i) {
    std::uint32_t j = 0;
    do {
      j = generator() & (std::bit_ceil(i + 1) - 1);
    } while (j > i);
    std::swap(order[i], order[j]);
  }
  return order;
}

struct F1Samples {
  std::vector<double> micro, macro;

  void add_run(const ConfusionCounts& counts) {
    micro.push_back(counts.micro_f1());
    macro.push_back(counts.macro_f1());
  }
  F1Scores summarise_runs() const { return {compute_mean_std(micro), compute_mean_std(macro)}; }
};

void score_split(const Variable& x, const Csr& labels, std::span<const Index> training,
                 std::span<const Index> test, F1Samples& top_k_runs, F1Samples& thresholded_runs) {
  const Size class_count = labels.columns;
  std::vector<float> targets(training.size() * class_count);
  for (std::size_t row = 0; row < training.size(); ++row) {
    for (const Index label : labels.row(training[row])) targets[row * class_count + label] = 1;
  }
  const LogisticRegression model(
      gather_rows(x, training).value(),
      Tensor::from(targets, {std::ssize(training), class_count}, x.type()), kInversePenalty);
  const std::vector<float> logits = model.logits(gather_rows(x, test).value()).to_vector<float>();

  ConfusionCounts top_k(class_count);
  ConfusionCounts thresholded(class_count);
  std::vector<Index> ranking(class_count);
  for (std::size_t row = 0; row < test.size(); ++row) {
    const auto actual = labels.row(test[row]);
    const float* scores = &logits[row * class_count];
    const std::size_t positive_count =
        std::count_if(scores, scores + class_count, [](float logit) { return logit > 0; });
    std::iota(ranking.begin(), ranking.end(), 0);
    std::ranges::partial_sort(ranking,
                              ranking.begin() + Size(std::max(actual.size(), positive_count)), {},
                              [&](Index label) { return std::pair(-scores[label], label); });
    top_k.add(actual, std::span(ranking).first(actual.size()));
    thresholded.add(actual, std::span(ranking).first(positive_count));
  }
  top_k_runs.add_run(top_k);
  thresholded_runs.add_run(thresholded);
}

void check_evaluation_request(const Dataset& data, const EvaluationRequest& request) {
  if (request.run_count < 1) {
    throw UsageError(fmt::format("evaluate: `runs` must be at least 1, got {}", request.run_count));
  }
  for (const double fraction : request.train_fractions) {
    if (fraction > 0 && fraction < 1) continue;
    throw UsageError(fmt::format("evaluate: `shares` must be in (0, 1), got {}", fraction));
  }
  if (data.classes() < 2) {
    throw Error(
        fmt::format("evaluate: expected labels of at least two classes, found {}; set `labels`",
                    data.classes()));
  }
}

// As format_node_id() does.
std::string format_embedding_id(std::string_view id) {
  return id.contains('\0')
             ? fmt::format("{} ({})", strip_namespace(id), id.substr(0, id.find('\0')))
             : std::string(id);
}

// For each node the row of its embedding, or -1.
std::vector<Index> match_embeddings(const Dataset& data, const Embeddings& embeddings,
                                    std::string_view default_namespace) {
  const NodeLookup lookup(data);
  std::vector<Index> rows(data.graph.get_node_count(), -1);
  for (Index row = 0; const std::string_view id : embeddings.ids) {
    const std::optional<Index> node = lookup.find_node(
        strip_namespace(id), id.contains('\0') ? id.substr(0, id.find('\0')) : default_namespace);
    if (node && rows[*node] >= 0) {
      throw Error(
          fmt::format("evaluate: the id {:?} has vectors in two namespaces, but the graph has no "
                      "namespaces; set `bipartite=true`",
                      strip_namespace(id)));
    }
    if (node) rows[*node] = row;
    ++row;
  }
  return rows;
}

}  // namespace

EvaluationResult run_evaluation(const Dataset& data, const Embeddings& embeddings,
                                const EvaluationRequest& request, const JobCallbacks& callbacks) {
  check_evaluation_request(data, request);
  const std::vector<Index> embedding_rows =
      match_embeddings(data, embeddings, request.id_namespace);
  EvaluationResult result{0, 0, request.run_count, {}};
  std::vector<Index> nodes;
  std::vector<Index> rows;
  for (Index node = 0; node < data.graph.get_node_count(); ++node) {
    if (!data.is_labelled(node)) continue;
    if (embedding_rows[node] >= 0) {
      nodes.push_back(node);
      rows.push_back(embedding_rows[node]);
    } else {
      ++result.skipped_node_count;
    }
  }
  const Size node_count = result.node_count = std::ssize(nodes);
  if (node_count < 2) {
    throw Error(fmt::format(
        "evaluate: {} labelled nodes have a vector, expected at least 2; the first "
        "vector has the id {:?}, and the first node {:?}",
        node_count, format_embedding_id(embeddings.ids.at(0)), format_node_id(data, 0)));
  }
  if (node_count * data.classes() > kMaxTargetCount) {
    throw Error(fmt::format("evaluate: nodes x classes must be at most {}, got {} x {}",
                            kMaxTargetCount, node_count, data.classes()));
  }
  if (result.skipped_node_count > 0 && callbacks.on_diagnostic) {
    callbacks.on_diagnostic(
        {Severity::warning, fmt::format("{} labelled nodes have no vector and were left out",
                                        result.skipped_node_count)});
  }
  const Csr labels = select_rows(data.labels, nodes);
  const Variable x = unit_rows(
      gather_rows(Tensor::from(embeddings.values, {std::ssize(embeddings.ids), embeddings.width},
                               {.device = request.job.device}),
                  rows));

  const double total_work =
      std::ranges::fold_left(request.train_fractions, 0.0, std::plus()) * request.run_count;
  double work = 0;
  for (const double fraction : request.train_fractions) {
    const Size train_count =
        std::clamp<Size>(Size(fraction * double(node_count)), 1, node_count - 1);
    F1Samples top_k;
    F1Samples thresholded;
    for (int run = 0; run < request.run_count; ++run, work += fraction) {
      if (callbacks.on_stage) {
        callbacks.on_stage(work / total_work, fmt::format("{:.0f}% of the labels", 100 * fraction));
      }
      const std::vector<Index> order =
          draw_numpy_permutation(node_count, std::uint32_t(request.job.seed + run));
      score_split(x, labels, std::span(order).first(train_count),
                  std::span(order).subspan(train_count), top_k, thresholded);
    }
    result.metrics.push_back({fraction, top_k.summarise_runs(), thresholded.summarise_runs()});
  }
  return result;
}

}  // namespace hopgrad
