#include "models/inference/trained_model.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <cmath>

#include "datasets/graph/hops.hpp"
#include "datasets/io/memory.hpp"
#include "datasets/split.hpp"
#include "engine/ops/elementwise.hpp"
#include "models/make_classifier.hpp"
#include "models/training/batch_plan.hpp"

namespace hopgrad {
namespace {

std::uint64_t update_checksum(std::uint64_t sum, const auto& items) {
  if (items.empty()) return sum;
  return crc32_z(sum, reinterpret_cast<const Bytef*>(items.data()), items.size() * sizeof items[0]);
}

std::uint64_t update_checksum(std::uint64_t sum, const Csr& matrix) {
  return update_checksum(update_checksum(update_checksum(sum, matrix.offsets), matrix.indices),
                         matrix.values);
}

bool has_distinct_rows(const FeatureMatrix& features) {
  const Csr& sparse = features.sparse;
  for (Size row = 1; row < features.get_row_count(); ++row) {
    if (!std::ranges::equal(features.get_dense_row(row), features.get_dense_row(0)) ||
        !std::ranges::equal(sparse.row(row), sparse.row(0)) ||
        (!sparse.values.empty() &&
         !std::ranges::equal(sparse.get_row_values(row), sparse.get_row_values(0)))) {
      return true;
    }
  }
  return false;
}

std::shared_ptr<const IndexedGraph> make_owning_indexed_graph(Graph graph) {
  struct Owner {
    Graph graph;
    IndexedGraph indexed{graph};
  };
  const auto owner = std::make_shared<Owner>(std::move(graph));
  return {owner, &owner->indexed};
}

}  // namespace

TrainedModel prepare_model(const Dataset& data, const Hyperparameters& hyperparameters,
                           const EmbedJob& embedding, const DiagnosticCallback& on_diagnostic,
                           const StageProgress& on_embedding) {
  TrainedModel model{
      hyperparameters, data.schema, data.class_names, &make_supervision(data).objective, {}, {}};
  model.schema.classes = model.classes;
  model.schema.multi_label = model.objective->is_multi_label();
  FeatureEncoding& encoding = model.schema.features;
  if (!has_distinct_rows(data.graph.features)) {
    if (on_diagnostic) {
      on_diagnostic({Severity::warning,
                     "The nodes have identical features or none, so they get DLEGR vectors. The "
                     "model is transductive: it applies only to this graph"});
    }
    const Tensor vectors =
        embed_nodes(symmetrise_adjacency(data.graph.adjacency), embedding, on_embedding);
    // Like a table's columns, each element has a magnitude of about 1.
    model.vectors = Tensor::from(
        scale(vectors, std::sqrt(double(vectors.get_column_count()))).value().to_vector<float>(),
        vectors.shape());
    model.fingerprint = compute_fingerprint(data);
    encoding = {};
  } else if (encoding.width() == 0) {
    encoding.sparse_column_count = data.graph.features.columns;  // the data set was built by hand
  }
  return model;
}

std::uint64_t compute_fingerprint(const Dataset& data) {
  std::uint64_t id_checksum = 0;
  for (const std::string& id : data.ids) id_checksum = update_checksum(id_checksum, id + '\0');
  return id_checksum << 32U | update_checksum(0, data.graph.adjacency);
}

std::uint64_t compute_node_fingerprint(const Dataset& data) {
  std::uint64_t label_checksum = update_checksum(0, data.labels);
  for (const auto subset : kSplitSubsets) {
    label_checksum = update_checksum(label_checksum ^ 1U, data.split.*subset);
  }
  return label_checksum << 32U |
         update_checksum(update_checksum(0, data.graph.features.sparse), data.graph.features.dense);
}

std::shared_ptr<const IndexedGraph> build_model_input(const TrainedModel& model,
                                                      const Dataset& data) {
  const Graph& graph = data.graph;
  const auto check_memory = [&] {
    require_memory(8 * double(graph.adjacency.get_nonzero_count() +
                              (model.vectors.defined() ? model.vectors.size()
                                                       : graph.features.sparse.get_nonzero_count() +
                                                             std::ssize(graph.features.dense) / 2)),
                   "the model's copy of the graph", "`ignore` some columns, or give fewer nodes");
  };
  const auto copy_adjacency = [&] {
    return model.schema.gathers_both_ways ? symmetrise_adjacency(graph.adjacency) : graph.adjacency;
  };
  if (model.vectors.defined()) {
    if (compute_fingerprint(data) != model.fingerprint ||
        model.vectors.get_row_count() != graph.get_node_count()) {
      throw Error(
          "the model was trained without features, on DLEGR vectors that apply only to the "
          "training graph, and these nodes or edges differ; train again on this graph, or give it "
          "features");
    }
    check_memory();
    return make_owning_indexed_graph(
        {copy_adjacency(),
         FeatureMatrix::make_dense(model.vectors.to_vector<float>(), graph.get_node_count(),
                                   model.get_feature_count())});
  }
  const bool has_no_schema = data.schema.features.width() == 0;
  if (graph.features.columns != model.get_feature_count() ||
      (!has_no_schema && data.schema.features != model.schema.features)) {
    throw Error("predict: the features were not read as the model's were; see GraphFiles::like");
  }
  const Size sparse_offset = model.schema.features.get_sparse_offset();
  const bool is_normalised = model.hyperparameters.scaling != RowNormalisation::none &&
                             sparse_offset < graph.features.columns;
  if (!is_normalised && !model.schema.gathers_both_ways) {
    return std::make_shared<IndexedGraph>(graph);
  }
  check_memory();
  graph.features.check();
  Graph normalised{copy_adjacency(), graph.features};
  Csr& sparse = normalised.features.sparse;
  sparse = normalise_features(std::move(sparse), model.hyperparameters.scaling, sparse_offset);
  return make_owning_indexed_graph(std::move(normalised));
}

std::optional<Diagnostic> limit_hop_pairs(ModelSettings& settings, const Csr& adjacency) {
  constexpr Size kAutomaticSampleSize = 32;
  if (get_model_dimensions(settings).hop_count == 1) return {};
  const bool exceeds_limit =
      settings.max_nodes_per_hop == 0 && !is_within_pair_limit(adjacency, settings.hops);
  if (exceeds_limit) settings.max_nodes_per_hop = kAutomaticSampleSize;
  const Size sample_size = settings.max_nodes_per_hop;
  if (sample_size == 0 || sample_size == kDefaultSampleSize ||
      sample_size == kLargeDefaultSampleSize) {
    return {};
  }
  return Diagnostic{
      exceeds_limit ? Severity::warning : Severity::information,
      fmt::format(
          "{}eyond its neighbours, a node attends to a sample of at most {} at each distance",
          exceeds_limit ? "The hops are too large to list. B" : "B", sample_size)};
}

std::unique_ptr<Classifier> instantiate_network(const TrainedModel& model, Device device) {
  Size element_count = 0;
  for (const auto& [name, weight] : model.weights) element_count += weight.size();
  auto network = make_classifier(model.get_feature_count(), std::ssize(model.classes),
                                 model.hyperparameters.model,
                                 Initialiser(0, {.device = device}, element_count));
  network->load_state_dict(model.weights);
  return network;
}

InferenceSession::InferenceSession(const TrainedModel& model,
                                   std::shared_ptr<const IndexedGraph> prepared, Device device,
                                   Size requested_batch_size)
    : input(std::move(prepared)),
      settings(model.hyperparameters.model),
      diagnostic(limit_hop_pairs(settings, input->graph.adjacency)),
      class_count(std::ssize(model.classes)),
      batch_size(
          choose_batch_size(Pass::prediction, settings, *input, class_count, requested_batch_size)),
      logit_factor(model.logit_factor),
      objective(model.objective) {
  TrainedModel limited = model;
  limited.hyperparameters.model = settings;
  network = instantiate_network(limited, device);
}

Variable InferenceSession::compute_logits(std::span<const Index> nodes) const {
  return scale(hopgrad::compute_logits(*network, input, nodes, batch_size), logit_factor);
}

Predictions predict(const TrainedModel& model, const Dataset& data, Device device) {
  return InferenceSession(model, data, device).predict();
}

}  // namespace hopgrad
