// The entry points of the jobs that use DLEGR: embedding nodes, and predicting links.
#pragma once

#include "models/inference/trained_model.hpp"
#include "models/links/link.hpp"
#include "models/tasks/job.hpp"

namespace hopgrad {

enum class EmbeddingPreset { paper, fast };
inline constexpr std::array<std::string_view, 2> kEmbeddingPresetNames = {"paper", "fast"};

struct EmbeddingRequest {
  JobRequest job = {};
  std::optional<EmbeddingPreset> preset = {};
  OptionValues overrides = {};  // of get_embedding_options(), on top of the preset
  bool keeps_network = false;
  LinkFeatures link_features = LinkFeatures::combined;
};

// In each result, `checkpoint` is to be removed once the results are saved.
struct EmbeddingResult {
  EmbedSettings settings;
  Tensor vectors;
  std::vector<EmbedStep> history;
  DlegrNetwork network;  // the last one, if it was requested
  Checkpoint checkpoint;
};
EmbeddingResult run_embedding(const Dataset& data, const EmbeddingRequest& request,
                              const JobCallbacks& callbacks = {});

// On held-out edges. It keeps no checkpoint.
struct LinkEvaluationResult {
  EmbedSettings settings;
  LinkFeatures features;
  LinkEvaluation evaluation;
  std::vector<EmbedStep> history;  // of the last embedding
};
LinkEvaluationResult run_link_evaluation(const Dataset& data, const EmbeddingRequest& request,
                                         const JobCallbacks& callbacks = {});

// On all edges. The data must outlive the result.
struct LinkTrainingResult {
  EmbedSettings settings;
  LinkPredictor predictor;
  Checkpoint checkpoint;
};
LinkTrainingResult run_link_training(const Dataset& data, const EmbeddingRequest& request,
                                     const JobCallbacks& callbacks = {});

}  // namespace hopgrad
