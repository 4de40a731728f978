#include <fmt/format.h>

#include <algorithm>

#include "datasets/summary.hpp"
#include "models/inspection/explain.hpp"
#include "tools/report/cards.hpp"
#include "tools/report/reports.hpp"
#include "tools/report/results_json.hpp"

namespace hopgrad::report {
namespace {

void add_figures(Page& page, const Dataset& data, const Subset& subset,
                 const ClassifyResult& result, double seconds) {
  const std::vector<Index>& nodes = data.split.*subset.nodes;
  for (const std::string_view name :
       {result.model.objective->get_primary_metric(), {"macro_f1"}, {"auroc"}}) {
    const ClassMetric& metric = find_class_metric(name);
    const std::optional<MeanStd> spread =
        compute_mean_std(result.runs, subset.scores, metric.get_value);
    if (!spread) continue;
    page.add_figure(
        fmt::format("{} {}", subset.title, metric.title), format_percent(spread->mean),
        result.runs.size() > 1
            ? fmt::format("± {:.1f} over {} runs", 100 * spread->deviation, result.runs.size())
            : fmt::format("on {} nodes", nodes.size()));
  }
  page.add_figure("Majority baseline",
                  format_percent(score_majority_baseline(data, nodes).micro_f1()),
                  "always the majority class");
  const RunResult& best = result.runs[result.best_run];
  page.add_figure("Epoch kept", std::to_string(best.best_epoch),
                  fmt::format("of {}", best.epoch_count));
  page.add_figure("Time", fmt::format("{:.1f} s", seconds),
                  fmt::format("{:.2f} ms an epoch", result.epoch_ms));
}

void add_curves(Page& page, const ClassifyResult& result, const Classifier& network) {
  const auto make_curve = [&](std::string name,
                              const std::function<double(const EpochMetrics&)>& get_value) {
    Series series{std::move(name)};
    for (const EpochMetrics& epoch : result.history) {
      series.x.push_back(epoch.index);
      series.y.push_back(get_value(epoch));
    }
    return downsample_series(std::move(series));
  };
  const Marker kept{double(result.runs[result.best_run].best_epoch), "kept"};
  page.add_lines({"Loss", "Training is measured under dropout, and validation without."}, {"Epoch"},
                 {"Cross-entropy"},
                 {make_curve("Training", &EpochMetrics::training_loss),
                  make_curve("Validation", &EpochMetrics::validation_loss)},
                 kept);
  const char* score = result.model.objective->is_multi_label() ? "Micro-F1" : "Accuracy";
  page.add_lines({score, "The validation nodes choose the epoch that is kept."}, {"Epoch"},
                 {score, Axis::Scale::fraction},
                 {make_curve("Training", &EpochMetrics::training_score),
                  make_curve("Validation", &EpochMetrics::validation_score)},
                 kept);
  std::vector<Series> norms;
  for (const NamedParameter& parameter : network.get_named_parameters()) {
    norms.push_back(make_curve(parameter.name, [i = norms.size()](const EpochMetrics& epoch) {
      return epoch.gradient_norms.at(i);
    }));
  }
  page.add_lines({"Gradients by layer", "A layer whose line falls away has stopped learning."},
                 {"Epoch"}, {"Norm", Axis::Scale::log}, norms, kept);
}

void add_confusion(Page& page, const Dataset& data, const Subset& subset,
                   const Predictions& predictions) {
  const std::vector<Index> shown = select_largest_classes(data, 15);
  const std::size_t size = shown.size() + std::size_t(data.classes() > std::ssize(shown));
  std::vector<Row> rows(size, {"All others", std::vector<double>(size)});
  for (std::size_t i = 0; i < shown.size(); ++i) rows[i].name = data.class_names[shown[i]];
  const auto position = [&](Index label) {
    return std::ranges::find(shown, label) - shown.begin();
  };
  for (const Index node : data.split.*subset.nodes) {
    ++rows[position(data.labels.row(node)[0])]
          .values[position(predictions.get_predicted_classes(node)[0])];
  }
  page.add_confusion(
      {"Confusion",
       std::string(subset.title) + " nodes. Rows are labels, and columns predictions." +
           (size > shown.size() ? " The last cell also holds mistakes among the other classes."
                                : "")},
      rows);
}

void add_class_scores(Page& page, const Dataset& data, const Subset& subset,
                      const Predictions& predictions) {
  ConfusionCounts tally(data.classes());
  for (const Index node : data.split.*subset.nodes) {
    tally.add(data.labels.row(node), predictions.get_predicted_classes(node));
  }
  std::vector<Row> rows;
  for (const Index label : sort_classes_by_size(data)) {
    const auto true_positives = double(tally.get_true_positives()[label]);
    const auto actual = double(tally.get_actual_counts()[label]);
    const auto predicted = double(tally.get_predicted_counts()[label]);
    if (actual + predicted == 0) continue;
    rows.push_back({data.class_names[label],
                    {actual, true_positives / predicted, true_positives / actual,
                     2 * true_positives / (actual + predicted)}});
  }
  page.add_table(
      {"Scores by class", std::string(subset.title) + " nodes, the largest class first."},
      {"Class", "Nodes", "Precision", "Recall", "F1"}, rows, 1);
}

void add_routing(Page& page, const Dataset& data, const std::vector<Index>& nodes,
                 const Tensor& routing, const Classifier& network) {
  const std::vector<double> weights = routing.to_vector();
  const Size children = routing.get_column_count();
  std::vector<Row> rows;
  const auto add_mean = [&](const std::string& name, const std::function<bool(Index)>& counts) {
    Row row{name, std::vector<double>(children)};
    const auto count = double(std::ranges::count_if(nodes, counts));
    for (std::size_t i = 0; i < weights.size(); ++i) {
      if (counts(nodes[i / children])) row.values[i % children] += weights[i] / count;
    }
    if (count > 0) rows.push_back(row);
  };
  add_mean("All", [](Index /*node*/) { return true; });
  for (const Index label : select_largest_classes(data, 10)) {
    add_mean(data.class_names[label],
             [&](Index node) { return std::ranges::count(data.labels.row(node), label) > 0; });
  }
  page.add_stacked_bars(
      {"Routing weights", "Where the nodes on the map take their vectors from, by label."},
      network.get_child_names(), rows);
}

}  // namespace

std::string render_training_report(const Dataset& data, const TrainingResult& training_result,
                                   const InferenceSession& model, const Predictions& predictions,
                                   double seconds) {
  const ClassifyResult& result = training_result.training;
  const Subset& subset = select_evaluation_subset(data.split);
  std::string name(kModelNames[std::size_t(model.settings.model)]);
  std::ranges::transform(name, name.begin(), ::toupper);
  Page page(
      "Node classification: " + data.name,
      fmt::format(
          "{} with {} weights{}{}", name, result.parameter_count,
          result.runs.size() > 1 ? ". Charts are of the best run on the validation nodes" : "",
          training_result.interrupted ? ". Training was interrupted" : ""));
  add_figures(page, data, subset, result, seconds);

  const std::vector<Index> nodes = sample_plotted_nodes(data.graph);
  const Activations activations = extract_activations(model, nodes);
  add_embedding_map(page, data, nodes, activations.vectors, [&](Index node) {
    const auto best = std::ranges::max_element(predictions.get_probabilities(node));
    return fmt::format("Predicted: {} ({})",
                       data.class_names[best - predictions.get_probabilities(node).begin()],
                       format_percent(*best));
  });
  if (!result.model.objective->is_multi_label()) add_confusion(page, data, subset, predictions);
  add_class_scores(page, data, subset, predictions);
  add_curves(page, result, *model.network);
  if (activations.routing.defined()) {
    add_routing(page, data, nodes, activations.routing, *model.network);
  }
  add_dataset_table(page, data);
  Json settings = serialise_settings(result.model.hyperparameters);
  settings["seed"] = result.runs[0].seed;
  page.add_key_value_table(
      {"Settings", fmt::format("{}", fmt::join(training_result.diagnostics.get_messages(), ". "))},
      settings);
  return page.render_html();
}

}  // namespace hopgrad::report
