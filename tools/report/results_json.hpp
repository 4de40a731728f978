// The jobs' results as JSON, for the command line and for Python. docs/commands.md lists the keys.
#pragma once

#include <nlohmann/json.hpp>

#include "models/inspection/explain.hpp"
#include "models/tasks/embed_nodes.hpp"
#include "models/tasks/evaluate.hpp"
#include "models/tasks/predict.hpp"
#include "models/tasks/train.hpp"

namespace hopgrad::report {

using Json = nlohmann::ordered_json;

// Indented, with any invalid UTF-8 replaced.
std::string serialise_json(const Json& json);

Json serialise_dataset(const Dataset& data);
Json serialise_training(const Dataset& data, const TrainingRequest& request,
                        const TrainingResult& result, double seconds);
Json serialise_comparison(const Dataset& data, const ComparisonResult& result, double seconds);
Json serialise_prediction(const Dataset& data, const TrainedModel& model,
                          const PredictionResult& result);
Json serialise_explanation(const Dataset& data, const TrainedModel& model, Index node,
                           const Explanation& explanation);
Json serialise_evaluation(const Dataset& data, const EvaluationResult& result, double seconds);
Json serialise_link_metrics(const LinkEvaluation& evaluation);
Json serialise_settings(const Hyperparameters& hyperparameters);
Json serialise_settings(const EmbedSettings& settings);

}  // namespace hopgrad::report
