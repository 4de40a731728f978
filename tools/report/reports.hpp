// The HTML reports of the jobs. Each job's request must have had keeps_history.
#pragma once

#include "models/tasks/embed_nodes.hpp"
#include "models/tasks/train.hpp"

namespace hopgrad::report {

// `model` is the result's model on `data`, and `predictions` are that model's.
std::string render_training_report(const Dataset& data, const TrainingResult& training_result,
                                   const InferenceSession& model, const Predictions& predictions,
                                   double seconds);

std::string render_embedding_report(const Dataset& data, const EmbeddingResult& result,
                                    double seconds);

std::string render_link_report(const Dataset& data, const LinkEvaluationResult& result,
                               double seconds);

}  // namespace hopgrad::report
