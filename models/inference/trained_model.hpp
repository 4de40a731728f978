// A classifier after training, with the schema to apply it to other files.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "models/config/hyperparameters.hpp"
#include "models/embedding/embed.hpp"
#include "models/training/loop.hpp"
#include "nn/predictions.hpp"

namespace hopgrad {

struct TrainedModel {
  Hyperparameters hyperparameters;
  Schema schema;
  std::vector<std::string> classes;
  const Objective* objective = &get_single_label_objective();
  std::map<std::string, Tensor> weights;  // on the CPU

  // The embeddings of a graph without features. They are transductive, so the graph's fingerprint
  // is stored.
  Tensor vectors;
  std::uint64_t fingerprint = 0;

  double logit_factor = 1;  // that calibrates the probabilities

  Size get_feature_count() const {
    return vectors.defined() ? vectors.get_column_count() : schema.features.width();
  }
};

// One of DLEGR's networks. It has a row of weights for each node, and so is transductive.
struct DlegrNetwork {
  std::map<std::string, Tensor> weights;
  int order = 1;
  std::uint64_t fingerprint = 0;
  int reader_version = 2;  // by which its graph was read
};

// A model without its weights. Nodes without features get DLEGR vectors.
TrainedModel prepare_model(const Dataset& data, const Hyperparameters& hyperparameters,
                           const EmbedJob& embedding, const DiagnosticCallback& on_diagnostic = {},
                           const StageProgress& on_embedding = {});

// Of the ids, edges and weights.
std::uint64_t compute_fingerprint(const Dataset& data);

// Of the features, labels and split.
std::uint64_t compute_node_fingerprint(const Dataset& data);

// The graph with the features that the model reads, ready for any number of receptive fields. It
// may refer to `data`, which must outlive it. Throws if the data cannot supply those features.
std::shared_ptr<const IndexedGraph> build_model_input(const TrainedModel& model,
                                                      const Dataset& data);

// Samples MAGCN's hops if they are too many to list. Returns a diagnostic if they are sampled.
std::optional<Diagnostic> limit_hop_pairs(ModelSettings& settings, const Csr& adjacency);

// Throws unless the weights are exactly those that the settings require.
std::unique_ptr<Classifier> instantiate_network(const TrainedModel& model,
                                                Device device = Device::cpu);

// A trained model, ready to run on one graph. The data must outlive it.
struct InferenceSession {
  // A batch size of 0 is the whole graph, if that fits.
  InferenceSession(const TrainedModel& model, const Dataset& data, Device device = Device::cpu,
                   Size requested_batch_size = 0)
      : InferenceSession(model, build_model_input(model, data), device, requested_batch_size) {}
  InferenceSession(const TrainedModel& model, std::shared_ptr<const IndexedGraph> prepared,
                   Device device, Size requested_batch_size = 0);

  // Calibrated, and without dropout.
  Variable compute_logits(std::span<const Index> nodes) const;
  Predictions predict() const { return {compute_logits(all_nodes(input->graph)), *objective}; }

  std::shared_ptr<const IndexedGraph> input;
  ModelSettings settings;
  std::optional<Diagnostic> diagnostic;  // see limit_hop_pairs()
  Size class_count, batch_size;
  std::shared_ptr<Classifier> network;
  double logit_factor;
  const Objective* objective;
};

// A row for each node. Read the data with GraphFiles::like set to the model's schema.
Predictions predict(const TrainedModel& model, const Dataset& data, Device device = Device::cpu);

}  // namespace hopgrad
