#include "models/training/loop.hpp"

#include <fmt/core.h>

#include <chrono>
#include <cmath>
#include <optional>
#include <ranges>

#include "engine/anomalies.hpp"
#include "engine/captured_step.hpp"
#include "engine/ops.hpp"
#include "nn/calibration.hpp"
#include "nn/early_stopping.hpp"

namespace hopgrad {
namespace {

// Anomaly detection copies every tensor to the host, so it runs only after a non-finite loss, on a
// repeated forward pass.
[[noreturn]] void throw_divergence_error(int epoch, const LabelledNodes& nodes, Noise& noise) {
  std::string_view op_name;
  Tape tape;
  detect_anomalies(tape);
  try {
    nodes.evaluate_loss(noise);
  } catch (const Anomaly& anomaly) {
    op_name = anomaly.op;
  }
  throw DivergenceError(fmt::format(
      "the loss is not finite in epoch {}{}{}; lower `learning_rate` or scale the features", epoch,
      op_name.empty() ? "" : ", first in ", op_name));
}

// Self-distillation: the outputs without dropout are the targets of those with dropout.
struct Consistency {
  double weight, temperature;
  const Objective& objective;

  Tensor sharpen_outputs(const Variable& outputs) const {
    return objective.compute_probabilities(scale(outputs, 1 / temperature)).value();
  }
  Variable compute_loss(const Variable& outputs, const Tensor& targets) const {
    const Variable difference = subtract(objective.compute_probabilities(outputs), targets);
    return scale(mean(row_dots(difference, difference)), weight);
  }
};

constexpr auto kSavedEpochFields = std::to_array<std::pair<const char*, double EpochMetrics::*>>(
    {{"training_loss", &EpochMetrics::training_loss},
     {"validation_loss", &EpochMetrics::validation_loss},
     {"milliseconds", &EpochMetrics::milliseconds},
     {"training_score", &EpochMetrics::training_score},
     {"validation_score", &EpochMetrics::validation_score}});

class TrainingLoop {
 public:
  TrainingLoop(Classifier& model, const LabelledNodes& validation, const TrainingSettings& settings,
               std::uint64_t seed, const TrainingCallbacks& callbacks, const Tensor& prior_logits)
      : model_(model),
        validation_(validation),
        settings_(settings),
        callbacks_(callbacks),
        consistency_{settings.consistency, settings.temperature, validation.get_objective()},
        offsets_(settings.balance ? prior_logits : Tensor()),
        groups_(model.get_parameter_groups(settings.learning_rate, settings.weight_decay)),
        optimiser_(groups_),
        stopping_(model.parameters(), settings.patience),
        noise_(seed, model.type().device) {
    if (settings.epochs < 1) {
      throw Error(fmt::format("train: `epochs` must be at least 1, got {}", settings.epochs));
    }
    if (const auto saved = callbacks.checkpoint.load_state()) restore_state(*saved);
  }

  // The targets of the consistency loss; undefined without that loss.
  Tensor compute_targets(const LabelledNodes& nodes) {
    return consistency_.weight > 0 ? consistency_.sharpen_outputs(nodes.compute_outputs(no_noise_))
                                   : Tensor();
  }

  void train_step(const LabelledNodes& nodes, const Tensor& targets) {
    Tape tape;
    const Variable outputs = nodes.compute_outputs(noise_);
    const Variable logits = nodes.select_logits(outputs);
    const Variable loss = nodes.compute_loss(logits, offsets_);
    tape.backward(targets.defined() ? add(loss, consistency_.compute_loss(outputs, targets))
                                    : loss);
    if (callbacks_.history_level == HistoryLevel::curves) {
      training_logits_ = logits.value();
      gradient_norms_ = model_.compute_gradient_norms();
    }
    optimiser_.step();
    training_loss_ = loss.value();
  }

  // The same pass can renew the targets, if all rows are computed.
  void run_validation(const Tensor& targets = {}) {
    const Variable outputs = validation_.compute_outputs(no_noise_);
    if (targets.defined()) targets.copy_from(consistency_.sharpen_outputs(outputs));
    validation_logits_ = validation_.select_logits(outputs).value();
    validation_loss_ = validation_.compute_loss(validation_logits_, offsets_).value();
  }

  // `run_epoch` steps, validates, and returns the nodes of its last step.
  History run_epochs(const std::function<const LabelledNodes*(int index)>& run_epoch) {
    bool stopped = false;
    while (!finished_ && !stopped) {
      const auto start = std::chrono::steady_clock::now();
      const int index = int(epochs_.size()) + 1;
      record_epoch(index, *run_epoch(index), start);
      finished_ = index == settings_.epochs || stopping_.should_stop();
      if (callbacks_.on_epoch) callbacks_.on_epoch(epochs_.back());
      stopped = !finished_ && callbacks_.should_stop && callbacks_.should_stop();
      if (stopped || callbacks_.checkpoint.should_save()) {
        callbacks_.checkpoint.save_state(capture_state());
      }
    }
    stopping_.restore_best();
    if (finished_) callbacks_.checkpoint.mark_complete(capture_state());
    return {epochs_, stopping_.get_best_epoch(),
            evaluate_validation(validation_, validation_.logits().value(), offsets_)};
  }

 private:
  void record_epoch(int index, const LabelledNodes& training,
                    std::chrono::steady_clock::time_point start) {
    EpochMetrics epoch{index, training_loss_.item(), validation_loss_.item(), 0, 0};
    if (!std::isfinite(epoch.training_loss)) throw_divergence_error(index, training, noise_);
    if (!std::isfinite(epoch.validation_loss)) {
      throw_divergence_error(index, validation_, no_noise_);
    }
    if (settings_.calibrate) {
      latest_ = evaluate_validation(validation_, validation_logits_, offsets_,
                                    latest_.inverse_temperature);
    }
    selection_metrics_.push_back(settings_.calibrate ? latest_.selection_metric
                                                     : epoch.validation_loss);
    stopping_.observe(selection_metrics_.back());
    epoch.best_index = stopping_.get_best_epoch();
    epoch.milliseconds =
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    if (callbacks_.history_level == HistoryLevel::curves) {
      epoch.training_score = training.scores_of(training_logits_).tally.micro_f1();
      epoch.validation_score = validation_.scores_of(validation_logits_).tally.micro_f1();
      epoch.gradient_norms = gradient_norms_.to_vector();
    }
    epochs_.push_back(std::move(epoch));
  }

  NamedTensors collect_state_tensors() const {
    NamedTensors tensors =
        finished_ ? NamedTensors() : collect_training_tensors(groups_, optimiser_);
    for (const auto& [parameter, best] :
         std::views::zip(model_.get_named_parameters(), stopping_.get_best_weights())) {
      tensors["best." + parameter.name] = best;
    }
    return tensors;
  }

  SavedState capture_state() const {
    SavedState state{collect_state_tensors(),
                     {{"finished", {double(finished_)}},
                      {"noise_offset", {double(noise_.get_offset())}},
                      {"inverse_temperature", {latest_.inverse_temperature}},
                      {"selection_metric", selection_metrics_},
                      {"gradient_norms", {}}}};
    for (const EpochMetrics& epoch : epochs_) {
      for (const auto& [name, field] : kSavedEpochFields) {
        state.values[name].push_back(epoch.*field);
      }
      for (const double norm : epoch.gradient_norms) {
        state.values["gradient_norms"].push_back(std::fmin(norm, 1e300));
      }
    }
    return state;
  }

  void restore_state(const SavedState& state) {
    finished_ = state.get_scalar("finished") != 0;
    noise_.set_offset(Size(state.get_scalar("noise_offset")));
    latest_.inverse_temperature = state.get_scalar("inverse_temperature");
    selection_metrics_ = state.values.at("selection_metric");
    const std::span norms(state.values.at("gradient_norms"));  // [epochs, parameters], or empty
    for (std::size_t i = 0; i < selection_metrics_.size(); ++i) {
      stopping_.observe(selection_metrics_[i]);
      EpochMetrics& epoch =
          epochs_.emplace_back(EpochMetrics{int(i) + 1, 0, 0, 0, stopping_.get_best_epoch()});
      for (const auto& [name, field] : kSavedEpochFields) {
        epoch.*field = state.values.at(name).at(i);
      }
      const std::size_t norm_count = norms.size() / selection_metrics_.size();
      epoch.gradient_norms.assign_range(norms.subspan(i * norm_count, norm_count));
    }
    state.restore_tensors(collect_state_tensors());
  }

  Classifier& model_;
  const LabelledNodes& validation_;
  const TrainingSettings& settings_;
  const TrainingCallbacks& callbacks_;
  Consistency consistency_;
  Tensor offsets_;
  std::vector<ParameterGroup> groups_;
  Adam optimiser_;
  EarlyStopping stopping_;
  Noise noise_, no_noise_ = Noise::make_disabled();
  ValidationResult latest_;
  std::vector<EpochMetrics> epochs_;
  std::vector<double> selection_metrics_;  // of each epoch
  bool finished_ = false;

  // The outputs of the latest epoch. See CapturedStep.
  Tensor training_loss_, training_logits_, gradient_norms_, validation_loss_, validation_logits_;
};

}  // namespace

ValidationResult evaluate_validation(const LabelledNodes& nodes, const Tensor& logits,
                                     const Tensor& offsets, double initial_inverse_temperature) {
  constexpr double kLossWeight = 0.3;
  constexpr Size kMinAurocNodeCount = 100;  // with fewer, the AUROC soon saturates at 1
  const ClassificationMetrics scores = nodes.scores_of(logits);
  const Calibration calibration = nodes.get_objective().calibrate_logits(
      logits, nodes.get_labels(), offsets,
      [&](const Variable& x) { return nodes.compute_loss(x, offsets); },
      initial_inverse_temperature);
  if (scores.auroc && logits.get_row_count() >= kMinAurocNodeCount) {
    return {1 - *scores.auroc + 1e-3 * calibration.loss, calibration.factor};
  }
  return {1 - scores.tally.micro_f1() + kLossWeight * calibration.loss, calibration.factor};
}

History train(Classifier& model, const LabelledNodes& training, const LabelledNodes& validation,
              const TrainingSettings& settings, std::uint64_t seed,
              const TrainingCallbacks& callbacks) {
  if (settings.consistency > 0 && !(training.has_all_rows() && validation.has_all_rows())) {
    throw Error("train: `consistency` above 0 requires LabelledNodes with all_rows");
  }
  TrainingLoop loop(model, validation, settings, seed, callbacks, training.get_prior_logits());
  const Tensor targets = loop.compute_targets(validation);
  CapturedStep run_epoch(model.type().device, [&] {
    loop.train_step(training, targets);
    loop.run_validation(targets);
  });
  return loop.run_epochs([&](int /*index*/) {
    run_epoch();
    return &training;
  });
}

History train(Classifier& model, NeighbourLoader training, const LabelledNodes& validation,
              const TrainingSettings& settings, std::uint64_t seed,
              const TrainingCallbacks& callbacks) {
  TrainingLoop loop(model, validation, settings, seed, callbacks, training.get_prior_logits());
  std::optional<LabelledNodes> batch;
  return loop.run_epochs([&](int index) {
    for (Size step = 0; step < training.get_steps_per_epoch(); ++step) {
      batch.reset();
      batch = training.get_batch((index - 1) * training.get_steps_per_epoch() + step);
      loop.train_step(*batch, loop.compute_targets(*batch));
    }
    loop.run_validation();
    return &*batch;
  });
}

}  // namespace hopgrad
