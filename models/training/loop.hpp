// The one training loop, for any Classifier.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "models/config/hyperparameters.hpp"
#include "models/training/checkpoint.hpp"
#include "models/training/neighbour_loader.hpp"

namespace hopgrad {

// The quality of logits, independent of their scale.
struct ValidationResult {
  // 1 - AUROC with two classes. Otherwise the error rate plus a multiple of the calibrated loss,
  // which has a lower variance.
  double selection_metric = 0;
  double inverse_temperature = 1;  // calibrates the logits
};

ValidationResult evaluate_validation(const LabelledNodes& nodes, const Tensor& logits,
                                     const Tensor& offsets = {},
                                     double initial_inverse_temperature = 1);

enum class HistoryLevel { losses, curves };

struct EpochMetrics {
  int index;  // from 1
  double training_loss;
  double validation_loss;
  double milliseconds;  // one training step and one validation pass
  int best_index;       // so far

  // Only with HistoryLevel::curves. Scores are micro-F1, which equals the accuracy for single-label
  // data.
  double training_score = 0;  // under dropout
  double validation_score = 0;
  std::vector<double> gradient_norms = {};  // of each parameter
};

struct History {
  std::vector<EpochMetrics> epochs;
  int best_epoch;
  ValidationResult validation;  // of that epoch, on the validation nodes
};

class DivergenceError : public Error {
 public:
  using Error::Error;
};

struct TrainingCallbacks {
  std::function<void(const EpochMetrics&)> on_epoch = {};  // may throw to cancel
  std::function<bool()> should_stop = {};
  HistoryLevel history_level = HistoryLevel::losses;
  Checkpoint checkpoint = {};  // training resumes from what it holds
};

// Full-batch Adam. The model ends with the weights of its best epoch, by default that of the lowest
// validation loss. A non-finite loss throws DivergenceError, which names the first op
// at fault.
History train(Classifier& model, const LabelledNodes& training, const LabelledNodes& validation,
              const TrainingSettings& settings, std::uint64_t seed,
              const TrainingCallbacks& callbacks = {});

// The same with a step for each batch.
History train(Classifier& model, NeighbourLoader training, const LabelledNodes& validation,
              const TrainingSettings& settings, std::uint64_t seed,
              const TrainingCallbacks& callbacks = {});

}  // namespace hopgrad
