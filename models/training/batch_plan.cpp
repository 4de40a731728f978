#include "models/training/batch_plan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "datasets/io/memory.hpp"
#include "engine/buffer_pool.hpp"
#include "models/make_classifier.hpp"

namespace hopgrad {
namespace {

constexpr double kMebibyte = 1 << 20;

struct FieldSize {
  double row_count;     // nodes that gather from others
  double column_count;  // nodes whose features are read
  double pair_count;
};

// The nodes beyond the first hop, for each row.
double estimate_distant_node_count(const ModelDimensions& model, double node_count, Size fanout) {
  const Size limit = model.max_nodes_per_hop > 0 ? model.max_nodes_per_hop : fanout;
  if (limit > 0) return std::min(double((model.hop_count - 1) * limit), node_count);
  return model.hop_count > 1 ? std::min(kMaxPairCount / node_count, node_count) : 0;
}

FieldSize estimate_field_size(const ModelDimensions& model, const Graph& graph, Size batch_size,
                              Size fanout) {
  const auto node_count = double(graph.get_node_count());
  const double degree = double(graph.adjacency.get_nonzero_count()) / node_count;
  const auto layer_count = double(model.graph_layer_count);
  if (batch_size == 0) {
    return {node_count, node_count,
            node_count *
                (layer_count * (degree + 1) + estimate_distant_node_count(model, node_count, 0))};
  }
  double row_count = 0;
  auto frontier_size = double(batch_size);
  double pair_count = 0;
  for (Size depth = 0; depth < model.graph_layer_count; ++depth) {
    row_count = std::min(row_count + frontier_size, node_count);
    // A neighbour has a higher degree than the average node.
    frontier_size *= std::min(double(Fanout{fanout}.get_at_depth(depth).max_count),
                              depth > 0 ? 4 * degree : degree);
    frontier_size = std::min(frontier_size, node_count * degree);
    pair_count += (layer_count - double(depth)) * frontier_size;
  }
  const double distant_count = row_count * estimate_distant_node_count(model, node_count, fanout);
  const double column_count = std::min(row_count + frontier_size + distant_count, node_count);
  return {model.graph_layer_count > 0 ? row_count : column_count, column_count,
          pair_count + distant_count};
}

// In bytes, beyond the graph. The factors count the tensors that are alive at once, and were
// checked against measured peaks.
double estimate_memory(bool is_training, const ModelDimensions& model, const IndexedGraph& input,
                       double class_count, Size batch_size) {
  // In training, the validation nodes' field is the largest, and is about that of two batches.
  const auto [rows, columns, pairs] =
      estimate_field_size(model, input.graph, is_training ? 2 * batch_size : batch_size,
                          is_training ? kTrainingFanout : kPredictionFanout);
  const auto node_count = double(input.graph.get_node_count());
  const auto hidden = double(model.hidden_width);
  const auto children = double(model.child_count);
  const auto width = double(input.graph.features.columns);
  const double features = input.has_dense_features() ? width * (is_training ? 4 : 1)
                                                     : double(input.feature_nonzero_count) /
                                                           node_count * (is_training ? 14 : 4);
  const double weights =
      hidden * (width + 2 * class_count + double(model.hidden_matrix_count) * hidden);
  const double element_count =
      is_training ? rows * (hidden * 9 * children + 8 * class_count) +
                        columns * (features + 8 * hidden) + 8 * pairs + 10 * weights
                  : rows * (hidden * 3 * children + 3 * class_count) +
                        columns * (features + 3 * hidden) + 4 * pairs + 4 * weights;
  return sizeof(float) * (element_count + node_count * (3 * class_count + 12));
}

}  // namespace

Size choose_batch_size(Pass pass, const ModelSettings& model, const IndexedGraph& input,
                       Size class_count, Size requested) {
  constexpr Size kMaxBatchSize = 512;
  constexpr Size kMinBatchSize = 16;
  const bool is_training = pass == Pass::training;
  const auto estimate_bytes = [&](Size batch_size) {
    return estimate_memory(is_training, get_model_dimensions(model), input, double(class_count),
                           batch_size);
  };
  const auto is_within = [&](Size batch_size, double budget) {
    const double bytes = estimate_bytes(batch_size);
    if (bytes > budget) return false;
    if (bytes > get_available_memory()) release_cached_buffers();
    return bytes <= get_available_memory();
  };
  // The budgets are fixed, so that machines with enough memory all give the same result.
  if (requested == 0 && is_within(0, (is_training ? 2048 : 4096) * kMebibyte)) return 0;
  Size feasible = requested > 0 ? requested : kMaxBatchSize;
  const double budget =
      requested > 0 ? get_available_memory() : estimate_bytes(1) + 1024 * kMebibyte;
  while (feasible > kMinBatchSize && !is_within(feasible, budget)) feasible /= 2;
  const Size batch_size = requested > 0 ? requested : feasible;
  require_memory(estimate_bytes(batch_size), is_training ? "training" : "prediction",
                 is_within(feasible, budget) ? fmt::format("`batch_size={}` would fit", feasible)
                 : is_training
                     ? "lower `width`, `heads`, `hops` or `smoothing`, or `ignore` some columns"
                     : "train a smaller model, with a lower `width` or `hops`");
  return batch_size;
}

}  // namespace hopgrad
