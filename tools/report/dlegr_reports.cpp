#include <fmt/format.h>

#include "engine/ops/layout.hpp"
#include "tools/report/cards.hpp"
#include "tools/report/reports.hpp"
#include "tools/report/results_json.hpp"

namespace hopgrad::report {
namespace {

void add_sampled_embeddings(Page& page, const Dataset& data, const Tensor& vectors) {
  const std::vector<Index> nodes = sample_plotted_nodes(data.graph);
  add_embedding_map(page, data, nodes, gather_rows(vectors, nodes).value());
}

void add_training_curves(Page& page, const std::vector<EmbedStep>& steps) {
  if (steps.empty()) return;
  std::vector<Series> losses;
  std::vector<Series> norms(steps[0].gradient_norms.size());
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (i == 0 || steps[i].order != steps[i - 1].order) {
      losses.push_back({fmt::format("Order {}", steps[i].order)});
    }
    losses.back().x.push_back(double(i + 1));
    losses.back().y.push_back(steps[i].loss);
    for (std::size_t k = 0; k < norms.size(); ++k) {
      norms[k].name = steps[i].gradient_norms[k].first;
      norms[k].x.push_back(double(i + 1));
      norms[k].y.push_back(steps[i].gradient_norms[k].second);
    }
  }
  for (Series& series : losses) series = downsample_series(series);
  for (Series& series : norms) series = downsample_series(series);
  page.add_lines({"Loss", "Each order learns longer walks, so each has a loss of its own."},
                 {"Step"}, {"Loss"}, losses);
  page.add_lines({"Gradients by layer", "A layer whose line falls away has stopped learning."},
                 {"Step"}, {"Norm", Axis::Scale::log}, norms);
}

void add_rankings(Page& page, const LinkEvaluation& evaluation, std::string_view scorer) {
  auto scorers = evaluation.baselines;
  scorers.insert(scorers.begin(), {scorer, evaluation.scores});
  std::vector<Series> roc;
  std::vector<Series> precision;
  std::vector<Row> rows;
  for (const auto& [key, scores] : scorers) {
    std::string name(key);
    std::ranges::replace(name, '_', ' ');
    Series roc_curve{name, {0}, {0}};
    Series precision_curve{name};
    for (const auto [edges, others] : evaluation.threshold_counts[rows.size()]) {
      const double recall = edges / double(evaluation.edge_count);
      // Precision holds across a tie, as average precision counts it.
      precision_curve.x.insert(precision_curve.x.end(), {roc_curve.y.back(), recall});
      precision_curve.y.insert(precision_curve.y.end(), 2, edges / (edges + others));
      roc_curve.x.push_back(others / double(evaluation.non_edge_count));
      roc_curve.y.push_back(recall);
    }
    roc.push_back(downsample_series(roc_curve));
    precision.push_back(downsample_series(precision_curve));
    rows.push_back({name, {scores.auroc, scores.average_precision, scores.f_score}});
  }
  constexpr auto kFraction = Axis::Scale::fraction;
  page.add_lines({"ROC", "Held-out edges against as many non-edges. Chance is the diagonal."},
                 {"Non-edges accepted", kFraction}, {"Edges found", kFraction}, roc);
  page.add_lines(
      {"Precision and recall", "Real edges are far rarer than here, so precision will be lower."},
      {"Recall", kFraction}, {"Precision", kFraction}, precision);
  page.add_table({"Scorers", "The chosen one, and others on the same pairs.", true},
                 {"Scorer", "AUROC", "Avg. precision", "F-score"}, rows, 0);
}

std::string finish_report(Page& page, const Dataset& data, const EmbedSettings& settings,
                          double seconds) {
  page.add_figure("Time", fmt::format("{:.1f} s", seconds));
  add_dataset_table(page, data);
  page.add_key_value_table({"Settings"}, serialise_settings(settings));
  return page.render_html();
}

}  // namespace

std::string render_embedding_report(const Dataset& data, const EmbeddingResult& result,
                                    double seconds) {
  const Tensor& vectors = result.vectors;
  Page page("Node vectors: " + data.name, "DLEGR, from the edges alone");
  page.add_figure("Nodes", std::to_string(vectors.get_row_count()));
  page.add_figure("Edges", std::to_string(data.edge_counts.distinct));
  page.add_figure("Dimension", std::to_string(vectors.get_column_count()));
  add_sampled_embeddings(page, data, vectors);
  add_training_curves(page, result.history);
  return finish_report(page, data, result.settings, seconds);
}

std::string render_link_report(const Dataset& data, const LinkEvaluationResult& result,
                               double seconds) {
  const LinkEvaluation& evaluation = result.evaluation;
  Page page("Link prediction: " + data.name, "DLEGR, scored on edges that it has not seen");
  page.add_figure("AUROC", format_percent(evaluation.scores.auroc),
                  fmt::format("on {} held-out edges", evaluation.edge_count));
  page.add_figure("Average precision", format_percent(evaluation.scores.average_precision));
  page.add_figure("F-score", format_percent(evaluation.scores.f_score));
  add_rankings(page, evaluation, kLinkFeatureNames[std::size_t(result.features)]);
  add_sampled_embeddings(page, data, evaluation.vectors);
  add_training_curves(page, result.history);
  return finish_report(page, data, result.settings, seconds);
}

}  // namespace hopgrad::report
