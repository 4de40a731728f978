#include "models/embedding/embed.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "engine/tape.hpp"
#include "models/dlegr.hpp"
#include "models/embedding/fusion.hpp"
#include "nn/rbm.hpp"

namespace hopgrad {
namespace {

int get_step_count(const EmbedSettings& settings, int order) {
  return settings.steps[std::min<std::size_t>(order, settings.steps.size()) - 1];
}

// Rescales the table to its initial standard deviation, to which the learning rate is suited.
void set_embedding_table(const Dlegr& network, const Variable& table) {
  const double deviation =
      std::sqrt(mean(row_dots(table, table)).value().item() / double(table.get_column_count()));
  if (deviation > 1e-6 / std::sqrt(double(table.size()))) {
    network.get_embedding_table().copy_from(
        scale(table, Dlegr::kTableDeviation / deviation).value());
  }
}

void pretrain_network(const Dlegr& network, const Csr& adjacency, const EmbedJob& job) {
  std::vector<BeliefLayer> layers = {{network.get_embedding_table(), 0.03}};
  for (const Tensor& weight : network.get_encoder_weights()) layers.push_back({weight, 0.001});
  Random random(job.seed, Stream::data);
  Noise noise(job.seed, job.device);
  train_belief_network(
      build_negative_sampled_adjacency(adjacency, random, network.get_embedding_table().type()),
      layers, job.settings.pretrain_steps, noise);
  set_embedding_table(network, centre_columns(network.get_embedding_table()));
  network.mirror_encoder();
}

// The loss is lowest near the walk's leading eigenvectors, which two sparse products and a
// whitening approach far more cheaply than a step of Adam does.
void run_spectral_step(const Dlegr& network, const RandomWalk& walk) {
  const Variable propagated =
      unit_rows(centre_columns(propagate_features(walk, 2, network.get_embedding_table())));
  const Pca axes(propagated);
  const Size width = propagated.get_column_count();
  // Rotating back from the principal axes keeps the columns that the encoder was trained on.
  set_embedding_table(network, matmul(propagated, matmul(axes.get_basis(width, -0.5),
                                                         transpose(axes.get_basis(width, 0)))));
}

// The networks of orders 1, 2, ..., one after the other.
class DlegrTrainer {
 public:
  DlegrTrainer(const Csr& adjacency, const EmbedJob& job, const StageProgress& progress)
      : adjacency_(adjacency),
        job_(job),
        settings_(job.settings),
        progress_(progress),
        init_(job.seed, {.device = job.device}),
        walk_(adjacency, init_.type()),
        saved_(job.checkpoint.load_state()) {
    for (int order = 1; order <= settings_.orders; ++order) {
      total_work_ += get_step_count(settings_, order);
    }
  }

  Tensor train_all_orders() {
    if (saved_ && saved_->tensors.contains("embeddings")) {
      job_.checkpoint.mark_complete(*saved_);
      return saved_->tensors.at("embeddings").convert_to(init_.type());
    }
    begin_stage(kFixedStageWork, "starting");
    // Steps that the checkpoint covers are skipped, but draw the same random numbers.
    const auto saved_step_count = saved_ ? saved_->values.at("loss").size() : 0;
    for (int order = 1; order <= settings_.orders; ++order) {
      if (order == 1 || !settings_.warm_start) start_network(order, !saved_);
      Adam optimiser(network_->get_parameter_groups(settings_.learning_rate));
      for (int step = 1; step <= get_step_count(settings_, order); ++step) {
        begin_stage(1, fmt::format("order {}, step {}", order, step));
        if (++step_count_ > saved_step_count) train_step(order, step, optimiser);
        if (step_count_ == saved_step_count) restore_state(optimiser);
      }
      encodings_.push_back(
          saved_ ? Tensor::empty({adjacency_.get_row_count(), settings_.get_encoding_width()},
                                 init_.type())
                 : network_->compute_encoding(walk_, order).value());
    }
    if (job_.on_trained) job_.on_trained(*network_);
    network_.reset();
    release_cached_buffers();
    begin_stage(kFixedStageWork, "fusing the encodings");
    Tensor vectors = fuse_embeddings(std::move(encodings_), walk_, settings_, init_);
    release_cached_buffers();
    job_.checkpoint.mark_complete({{{"embeddings", vectors}}, {}});
    return vectors;
  }

 private:
  static constexpr double kFixedStageWork = 3;  // the cost of initialisation or fusion, in steps

  void begin_stage(double steps, const std::string& stage) {
    if (progress_) progress_(started_work_ / total_work_, stage);
    started_work_ += steps;
  }

  void start_network(int order, bool should_initialise) {
    network_.reset();
    network_ = create_network(adjacency_.get_row_count(), settings_, init_);
    if (!should_initialise) return;
    if (order == 1 && settings_.pretrain_steps > 0) pretrain_network(*network_, adjacency_, job_);
    release_cached_buffers();
    for (int step = 0; step < settings_.spectral_steps; ++step) run_spectral_step(*network_, walk_);
  }

  void train_step(int order, int step, Adam& optimiser) {
    Tape tape;
    const Variable loss = network_->compute_loss(walk_, order);
    tape.backward(loss);
    if (!std::isfinite(loss.value().item())) {
      throw Error(
          fmt::format("embed: the loss is not finite in step {} of order {}; lower `learning_rate`",
                      step, order));
    }
    history_["order"].push_back(order);
    history_["loss"].push_back(loss.value().item());
    if (job_.on_step) {
      history_["gradient_norms"].append_range(network_->compute_gradient_norms().to_vector());
      emit_step(step_count_ - 1);
    }
    optimiser.step();
    if (job_.checkpoint.should_save()) {
      job_.checkpoint.save_state({collect_state_tensors(optimiser), history_});
    }
  }

  void emit_step(std::size_t index) const {
    EmbedStep step{
        index == 0, int(history_.at("order").at(index)), history_.at("loss").at(index), {}};
    std::size_t norm_index = index * network_->get_named_parameters().size();
    for (const NamedParameter& parameter : network_->get_named_parameters()) {
      step.gradient_norms.emplace_back(parameter.name,
                                       history_.at("gradient_norms").at(norm_index++));
    }
    job_.on_step(step);
  }

  NamedTensors collect_state_tensors(const Adam& optimiser) const {
    NamedTensors tensors = collect_training_tensors(
        network_->get_parameter_groups(settings_.learning_rate), optimiser);
    for (std::size_t i = 0; i < encodings_.size(); ++i) {
      tensors[fmt::format("encoding.{}", i + 1)] = encodings_[i];
    }
    return tensors;
  }

  void restore_state(const Adam& optimiser) {
    saved_->restore_tensors(collect_state_tensors(optimiser));
    history_ = std::move(saved_->values);
    saved_.reset();
    for (std::size_t index = 0; job_.on_step && index < step_count_; ++index) emit_step(index);
  }

  const Csr& adjacency_;
  const EmbedJob& job_;
  const EmbedSettings& settings_;
  const StageProgress& progress_;
  Initialiser init_;
  RandomWalk walk_;
  std::optional<SavedState> saved_;
  std::optional<Dlegr> network_;
  std::vector<Tensor> encodings_;
  std::map<std::string, std::vector<double>> history_;  // of each step
  std::size_t step_count_ = 0;
  double total_work_ = 2 * kFixedStageWork, started_work_ = 0;
};

}  // namespace

Dlegr create_network(Size nodes, const EmbedSettings& settings, Initialiser& init) {
  return {nodes, settings.get_network_width(), settings.get_encoding_width(), settings.depth, init};
}

Tensor embed_nodes(const Csr& adjacency, const EmbedJob& job, const StageProgress& progress) {
  job.settings.check();
  if (job.device == Device::cpu) require_memory_to_embed(adjacency, job.settings);
  return DlegrTrainer(adjacency, job, progress).train_all_orders();
}

}  // namespace hopgrad
