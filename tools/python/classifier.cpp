// Training, comparison, prediction and explanation. Metrics go to Python as JSON.
#include <nanobind/stl/tuple.h>

#include "datasets/io/files.hpp"
#include "datasets/split.hpp"
#include "models/tasks/model_file.hpp"
#include "tools/python/core.hpp"
#include "tools/report/reports.hpp"
#include "tools/report/results_json.hpp"

namespace hopgrad::python {
namespace {

struct FinishedTraining {
  const Dataset& data;
  TrainingRequest request;
  TrainingResult result;
  double seconds;

  std::string serialise_metrics() const {
    return report::serialise_json(report::serialise_training(data, request, result, seconds));
  }

  void write_report(const std::string& path) const {
    const nb::gil_scoped_release released;
    const InferenceSession model(result.training.model, result.training.input, request.job.device);
    write_file(path, report::render_training_report(data, result, model, model.predict(), seconds));
  }
};

// Also completes the split, and logs what was inferred. The warnings were issued by the reader.
ClassifyProgress prepare_training(Dataset& data, const std::vector<double>& fractions,
                                  std::uint64_t seed, GilReleasedProgress& progress) {
  ensure_split(data,
               fractions.empty() ? std::nullopt
                                 : std::optional(SplitFractions{fractions.at(0), fractions.at(1),
                                                                fractions.at(2)}),
               seed);
  data.diagnostics.render_messages(format_keyword);
  for (const Diagnostic& diagnostic : data.diagnostics.entries) {
    if (diagnostic.severity == Severity::information) progress.log_diagnostic(diagnostic);
  }
  struct Position {
    double training_count = 1, max_epoch_count = 1, started_count = 0;
  };
  const auto position = std::make_shared<Position>();
  const auto on_epoch = [position, &progress](int /*run*/, const EpochMetrics& epoch) {
    auto& [training_count, max_epoch_count, started_count] = *position;
    started_count += int(epoch.index == 1);
    progress.update((started_count - 1 + epoch.index / max_epoch_count) / training_count,
                    "epoch " + std::to_string(epoch.index));
  };
  const auto on_start = [position](const Dataset& /*data*/, const ClassifyJob& job) {
    *position = {double(job.trial_count + job.run_count - 1),
                 double(job.hyperparameters.training.epochs)};
  };
  return {.on_epoch = on_epoch,
          .on_diagnostic = progress.make_diagnostic_callback(),
          .on_embedding = progress.make_stage_callback(),
          .on_start = on_start};
}

FinishedTraining train_classifier(Dataset& data, const TrainingRequest& request,
                                  const std::vector<double>& fractions, nb::handle listener) {
  const Stopwatch clock;
  GilReleasedProgress progress(listener);
  TrainingResult result =
      run_training(data, request, prepare_training(data, fractions, request.job.seed, progress));
  result.checkpoint.remove_file();
  result.diagnostics.render_messages(format_keyword);
  return {data, request, std::move(result), clock.get_elapsed_seconds()};
}

std::string compare_classifiers(Dataset& data, const TrainingRequest& request,
                                const std::vector<double>& fractions, nb::handle listener) {
  const Stopwatch clock;
  GilReleasedProgress progress(listener);
  const ComparisonResult result =
      run_comparison(data, request, prepare_training(data, fractions, request.job.seed, progress));
  return report::serialise_json(
      report::serialise_comparison(data, result, clock.get_elapsed_seconds()));
}

// The probabilities, and a 1 for each predicted class, each with a row for each node; and metrics.
auto predict_classes(const TrainedModel& model, const Dataset& data, const std::string& device) {
  std::vector<float> probabilities;
  std::vector<std::uint8_t> indicators;
  std::string metrics;
  {
    const nb::gil_scoped_release released;
    const PredictionResult result =
        run_prediction(model, data, {parse_device(device)}, issue_warning);
    const Predictions& predictions = result.predictions;
    indicators.resize(predictions.get_row_count() * predictions.classes());
    for (Size node = 0; node < predictions.get_row_count(); ++node) {
      probabilities.append_range(predictions.get_probabilities(node));
      for (const Index label : predictions.get_predicted_classes(node)) {
        indicators[node * predictions.classes() + label] = 1;
      }
    }
    metrics = report::serialise_json(report::serialise_prediction(data, model, result));
  }
  return std::tuple(to_numpy(std::move(probabilities)), to_numpy(std::move(indicators)), metrics);
}

std::string explain_node(const TrainedModel& model, const Dataset& data, Index node,
                         const std::string& device) {
  const nb::gil_scoped_release released;
  return report::serialise_json(report::serialise_explanation(
      data, model, node, explain_prediction({model, data, parse_device(device)}, node)));
}

}  // namespace

void bind_classifier(nb::module_& module) {
  nb::class_<TrainedModel>(module, "Model")
      .def_ro("classes", &TrainedModel::classes)
      .def_prop_ro("multi_label",
                   [](const TrainedModel& model) { return model.objective->is_multi_label(); })
      .def_prop_ro("namespaces", [](const TrainedModel& model) { return model.schema.namespaces; })
      .def("serialise_settings",
           [](const TrainedModel& model) {
             return serialise_hyperparameters(model.hyperparameters);
           })
      // Messages pass both ways along directed edges only if the direction was inferred.
      .def_prop_ro("directed",
                   [](const TrainedModel& model) -> std::optional<bool> {
                     if (model.schema.gathers_both_ways) return {};
                     return model.schema.direction == Direction::directed;
                   })
      .def("predict", predict_classes)
      .def("explain", explain_node)
      .def("save", [](const TrainedModel& model,
                      const std::string& path) { write_file(path, serialise_model(model)); })
      .def_static("load", [](const std::string& path) { return load_model(model_path(path)); })
      .def("__getstate__",
           [](const TrainedModel& model) {
             const std::string bytes = serialise_model(model);
             return nb::bytes(bytes.data(), bytes.size());
           })
      .def("__setstate__", [](TrainedModel& model, const nb::bytes& bytes) {
        new (&model) TrainedModel(parse_model({bytes.c_str(), bytes.size()}));
      });
  nb::class_<TrainingRequest>(module, "TrainingRequest")
      .def("__init__", [](TrainingRequest* request, const JobRequest& job, bool paper,
                          const std::string& settings, int tuning_trial_count, int run_count) {
        new (request) TrainingRequest{job,
                                      {paper, {}, get_training_options().parse_json(settings)},
                                      tuning_trial_count,
                                      run_count};
      });
  nb::class_<FinishedTraining>(module, "Training")
      .def("get_model",
           [](const FinishedTraining& finished) { return finished.result.training.model; })
      .def("serialise_metrics", &FinishedTraining::serialise_metrics)
      .def("write_report", &FinishedTraining::write_report);
  module.def("train", train_classifier, nb::keep_alive<0, 1>());
  module.def("compare", compare_classifiers);
}

}  // namespace hopgrad::python
