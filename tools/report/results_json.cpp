#include "tools/report/results_json.hpp"

#include <fmt/core.h>

#include <cmath>

#include "datasets/summary.hpp"
#include "kernels/cpu/cpu.hpp"

namespace hopgrad::report {
namespace {

// The mean and standard deviation over the runs, or null.
void add_metric(Json& json, const std::vector<RunResult>& runs, const Subset& subset,
                const ClassMetric& metric) {
  const std::optional<MeanStd> spread = compute_mean_std(runs, subset.scores, metric.get_value);
  const std::string key = fmt::format("{}_{}", subset.name, metric.name);
  json[key] = spread ? Json(spread->mean) : Json();
  json[key + "_std"] = spread ? Json(spread->deviation) : Json();
}

Json serialise_run(const RunResult& run) {
  Json json = {{"seed", run.seed},
               {"epochs", run.epoch_count},
               {"best_epoch", run.best_epoch},
               {"validation_loss", run.validation_loss}};
  for (const Subset& subset : kSubsets) {
    json[fmt::format("{}_accuracy", subset.name)] =
        run.*subset.scores ? Json((run.*subset.scores)->tally.accuracy()) : Json();
  }
  return json;
}

// "settings" can be given to another run. "chosen" has the values that this run chose itself.
void add_settings(Json& json, const ClassifyResult& result) {
  const Json requested = serialise_settings(result.requested);
  const Json effective = serialise_settings(result.model.hyperparameters);
  json.update({{"settings", requested}, {"chosen", Json::object()}});
  for (const auto& [name, value] : effective.items()) {
    if (value != requested.at(name)) json["chosen"][name] = value;
  }
}

Json serialise_ranking(const RankingMetrics& scores) {
  return {{"auroc", scores.auroc},
          {"average_precision", scores.average_precision},
          {"f_score", scores.f_score}};
}

}  // namespace

std::string serialise_json(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

Json serialise_dataset(const Dataset& data) {
  const Summary summary = summarise_dataset(data);
  const Graph& graph = data.graph;
  const Split& split = data.split;
  Json json = {{"dataset", data.name},
               {"nodes", graph.get_node_count()},
               {"edges", data.edge_counts.distinct},
               {"features", graph.features.columns},
               {"classes", data.classes()},
               {"merged_edges", data.edge_counts.merged},
               {"self_loops", data.edge_counts.self_loops},
               {"zero_weight_edges", data.edge_counts.zero_weights},
               {"directed", data.schema.direction == Direction::directed},
               {"weighted", data.schema.weighted},
               {"isolated_nodes", summary.isolated_nodes},
               {"components", summary.components},
               {"largest_component", summary.largest_component},
               {"largest_degree", summary.largest_degree},
               {"stored_features", graph.features.get_nonzero_count()},
               {"nodes_without_features", summary.nodes_without_features},
               {"class_names", data.class_names},
               {"multi_label", is_multi_label(data.labels)},
               {"class_sizes", summary.class_sizes},
               {"unlabelled_nodes", summary.unlabelled_nodes},
               {"notes", data.diagnostics.get_messages()},
               {"split",
                {{"train", split.train.size()},
                 {"validation", split.validation.size()},
                 {"test", split.test.size()}}}};
  const EdgeTable& table = data.edge_table;
  json["edge_rows"] = table.rows.size();
  json["edge_types"] = table.type_column ? table.columns[*table.type_column].dictionary.size() : 1;
  json["namespaces"] = Json::object();
  for (std::size_t i = 0; i < data.namespace_ends.size(); ++i) {
    json["namespaces"][data.schema.namespaces[i]] =
        data.namespace_ends[i] - (i > 0 ? data.namespace_ends[i - 1] : 0);
  }
  for (const SourceFile& file : data.files) {
    Json columns = Json::array();
    for (const ColumnRole& column : file.columns) {
      columns.push_back({{"name", column.name}, {"use", column.use}, {"type", column.type}});
    }
    json["files"].push_back({{"path", file.path.string()}, {"columns", columns}});
  }
  return json;
}

Json serialise_training(const Dataset& data, const TrainingRequest& request,
                        const TrainingResult& result, double seconds) {
  const ClassifyResult& training = result.training;
  const TrainedModel& model = training.model;
  Json json = {{"dataset", data.name},
               {"model", kModelNames[std::size_t(model.hyperparameters.model.model)]}};
  for (const Subset& subset : kSubsets) {
    for (const ClassMetric& metric : kClassMetrics) add_metric(json, training.runs, subset, metric);
  }
  json["majority_baseline"] =
      score_majority_baseline(data, data.split.*select_evaluation_subset(data.split).nodes)
          .micro_f1();
  const ConfusionCounts& counts = get_evaluation_counts(data, training);
  for (Index label = 0; label < data.classes(); ++label) {
    json["by_class"].push_back(
        {{"class", data.class_names[label]},
         {"nodes", counts.get_actual_counts()[label]},
         {"predicted", counts.get_predicted_counts()[label]},
         {"recall",
          counts.get_actual_counts()[label] > 0 ? Json(counts.get_recall(label)) : Json()}});
  }
  json["predicts_one_class"] = find_only_prediction(data, training).has_value();
  for (const RunResult& run : training.runs) json["runs"].push_back(serialise_run(run));
  json.update({{"best_run", training.best_run},
               {"epochs", std::lround(training.mean_epoch_count)},
               {"epoch_ms", training.epoch_ms},
               {"seconds", seconds},
               {"parameters", training.parameter_count},
               {"multi_label", model.objective->is_multi_label()},
               {"trained_on_vectors", model.vectors.defined()}});
  add_settings(json, training);
  json.update({{"seed", request.job.seed},
               {"all_rows", request.all_rows},
               {"device", get_name(request.job.device)},
               {"threads", cpu::get_thread_count()},
               {"instruction_set", cpu::get_instruction_set()},
               {"blas_kernel", cpu::get_blas_kernel_name()},
               {"interrupted", result.interrupted},
               {"notes", result.diagnostics.get_messages()},
               {"data", serialise_dataset(data)}});
  return json;
}

Json serialise_comparison(const Dataset& data, const ComparisonResult& result, double seconds) {
  Json json = {
      {"dataset", data.name}, {"runs", result.models[0].runs.size()}, {"seconds", seconds}};
  const auto add_model = [&](std::string_view name, const std::vector<RunResult>& runs) -> Json& {
    Json& row = json["models"].emplace_back(Json{{"model", name}});
    for (const ClassMetric& metric : kClassMetrics) {
      add_metric(row, runs, select_evaluation_subset(data.split), metric);
    }
    return row;
  };
  add_model("majority", result.majority);
  for (const ClassifyResult& compared : result.models) {
    add_settings(add_model(kModelNames[std::size_t(compared.requested.model.model)], compared.runs),
                 compared);
  }
  json.update({{"graph_helped", result.gain.is_significant()},
               {"graph_gain", result.gain.gain},
               {"graph_gain_standard_error", result.gain.standard_error}});
  return json;
}

Json serialise_prediction(const Dataset& data, const TrainedModel& model,
                          const PredictionResult& result) {
  Json json = {{"dataset", data.name},
               {"nodes", result.predictions.get_row_count()},
               {"classes", model.classes},
               {"predicted", result.all_nodes.get_predicted_counts()},
               {"notes", data.diagnostics.get_messages()}};
  if (const auto& counts = result.labelled_nodes) {
    json.update({{"labelled_nodes", counts->get_row_count()},
                 {"accuracy", counts->accuracy()},
                 {"macro_f1", counts->macro_f1()}});
  }
  return json;
}

Json serialise_explanation(const Dataset& data, const TrainedModel& model, Index node,
                           const Explanation& explanation) {
  const auto serialise_id = [&](const char* key, Index index) {
    Json object = {{key, data.ids[index]}};
    if (!data.namespace_ends.empty()) object["namespace"] = data.get_namespace(index);
    return object;
  };
  Json json = serialise_id("node", node);
  json.update({{"prediction", model.classes[explanation.prediction]},
               {"confidence", explanation.probabilities[explanation.prediction]},
               {"hops", Json::array()},
               {"neighbours", Json::array()},
               {"features", Json::array()}});
  for (const std::string& name : explanation.child_names) {
    json["hops"].push_back({{"hop", name}, {"weight", explanation.routing[json["hops"].size()]}});
  }
  for (const auto& [other, distance, weight] : explanation.neighbours) {
    json["neighbours"]
        .emplace_back(serialise_id("id", other))
        .update({{"distance", distance}, {"weight", weight}});
  }
  for (const auto& [feature, gradient, product] : explanation.features) {
    json["features"].push_back({{"feature", get_feature_name(model, feature)},
                                {"gradient", gradient},
                                {"gradient_times_value", product}});
  }
  return json;
}

Json serialise_evaluation(const Dataset& data, const EvaluationResult& result, double seconds) {
  Json json = {{"dataset", data.name},
               {"nodes", result.node_count},
               {"labelled_without_vector", result.skipped_node_count},
               {"runs", result.run_count},
               {"seconds", seconds}};
  for (const auto& [fraction, top_k, thresholded] : result.metrics) {
    Json& row = json["scores"].emplace_back(Json{{"share", fraction}});
    for (const auto& [key, score] : {std::pair("micro_f1", top_k.micro),
                                     {"macro_f1", top_k.macro},
                                     {"thresholded_micro_f1", thresholded.micro},
                                     {"thresholded_macro_f1", thresholded.macro}}) {
      row.update({{key, score.mean}, {fmt::format("{}_std", key), score.deviation}});
    }
  }
  return json;
}

Json serialise_link_metrics(const LinkEvaluation& evaluation) {
  Json json = serialise_ranking(evaluation.scores);
  for (const auto& [name, scores] : evaluation.baselines) {
    json["others"][std::string(name)] = serialise_ranking(scores);
  }
  json.update(
      {{"held_out_edges", evaluation.edge_count}, {"non_edges", evaluation.non_edge_count}});
  return json;
}

Json serialise_settings(const Hyperparameters& hyperparameters) {
  return Json::parse(serialise_hyperparameters(hyperparameters));
}

Json serialise_settings(const EmbedSettings& settings) {
  return Json::parse(get_embedding_options().serialise_json(settings));
}

}  // namespace hopgrad::report
