#include "datasets/receptive_field.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "kernels/threads.hpp"

namespace hopgrad {
namespace {

// `out` has an element for each column.
void expand_feature_row(const FeatureMatrix& features, Index node, float* out) {
  const std::span<const float> dense = features.get_dense_row(node);
  if (std::ssize(dense) == features.columns) return void(std::ranges::copy(dense, out));
  std::fill_n(out, features.columns, 0.0F);
  for (std::size_t i = 0; i < dense.size(); ++i) out[features.dense_columns[i]] = dense[i];
  const Csr& sparse = features.sparse;
  for (Index entry = sparse.offsets[node]; entry < sparse.offsets[node + 1]; ++entry) {
    out[sparse.indices[entry]] += sparse.value(entry);
  }
}

// A batch's rows are scattered over a large graph. A sparse row's offset is requested first.
void prefetch_feature_rows(const FeatureMatrix& features, Index next_node, Index later_node) {
  constexpr Index kElementsPerCacheLine = 16;
  const std::span<const float> dense = features.get_dense_row(next_node);
  for (std::size_t i = 0; i < dense.size(); i += kElementsPerCacheLine) {
    __builtin_prefetch(&dense[i]);
  }
  const Csr& sparse = features.sparse;
  if (sparse.indices.empty()) return;
  __builtin_prefetch(&sparse.offsets[later_node]);
  for (Index entry = sparse.offsets[next_node]; entry < sparse.offsets[next_node + 1];
       entry += kElementsPerCacheLine) {
    __builtin_prefetch(&sparse.indices[entry]);
    if (!sparse.values.empty()) __builtin_prefetch(&sparse.values[entry]);
  }
}

}  // namespace

IndexedGraph::IndexedGraph(const Graph& indexed_graph) : graph(indexed_graph) {
  graph.adjacency.check();
  if (graph.adjacency.columns != graph.get_node_count() ||
      graph.features.get_row_count() != graph.get_node_count()) {
    throw Error(fmt::format(
        "graph: expected a square adjacency matrix and a row of features for each node, got [{}, "
        "{}] and {} rows",
        graph.get_node_count(), graph.adjacency.columns, graph.features.get_row_count()));
  }
  graph.features.check();
  feature_nonzero_count = graph.features.get_nonzero_count();
  loop_weights = compute_loop_weights(graph.adjacency);
  degrees = compute_row_sums(graph.adjacency);
  for (Size node = 0; node < graph.get_node_count(); ++node) degrees[node] += loop_weights[node];
}

ReceptiveField::ReceptiveField(std::shared_ptr<const IndexedGraph> graph,
                               std::span<const Index> targets, TensorType type, Fanout fanout)
    : source_(std::move(graph)),
      type_(type),
      fanout_(fanout),
      local_indices_(source_->graph.get_node_count(), std::ssize(targets)) {
  const Size node_count = source_->graph.get_node_count();
  for (const Index node : targets) {
    if (node < 0 || node >= node_count) {
      throw Error(
          fmt::format("ReceptiveField: targets must be in [0, {}), got {}", node_count, node));
    }
    if (const Size next_index = std::ssize(nodes_); get_or_add_local_index(node) != next_index) {
      throw Error(fmt::format("ReceptiveField: targets must be distinct, got {} twice", node));
    }
  }
}

Index ReceptiveField::get_or_add_local_index(Index node) {
  Index& local_index = local_indices_[node];
  if (local_index == NodeMap::kAbsent) {
    local_index = Index(nodes_.size());
    nodes_.push_back(node);
  }
  return local_index;
}

Fanout ReceptiveField::get_fanout(Size row) const {
  if (fanout_.max_count == 0) return fanout_;
  return fanout_.get_at_depth(std::ranges::upper_bound(layer_ends_, row) - layer_ends_.begin());
}

SparseMatrix ReceptiveField::smoothing(ColumnScope scope) {
  const Csr& adjacency = source_->graph.adjacency;
  const std::vector<double>& degrees = source_->degrees;
  layer_ends_.push_back(std::ssize(nodes_));
  Csr pattern;
  std::vector<double> weights;
  for (Index row = 0; row < layer_ends_.back(); ++row) {
    const Index node = nodes_[row];
    pattern.indices.push_back(row);
    weights.push_back(source_->loop_weights[node] / degrees[node]);
    const NeighbourSample sample(adjacency, node, get_fanout(row));
    for (Size i = 0; i < sample.size(); ++i) {
      const Size entry = sample.get_entry(i);
      const Index source = adjacency.indices[entry];
      pattern.indices.push_back(get_or_add_local_index(source));
      weights.push_back(sample.get_stride() * adjacency.value(entry) /
                        std::sqrt(degrees[node] * degrees[source]));
    }
    pattern.end_row();
  }
  if (scope == ColumnScope::all_nodes && fanout_.max_count == 0) {
    for (Index node = 0; node < adjacency.get_row_count(); ++node) get_or_add_local_index(node);
  }
  pattern.columns = std::ssize(nodes_);
  return SparseMatrix::make_constant(pattern,
                                     Tensor::from(weights, {pattern.get_nonzero_count()}, type_));
}

HopPattern ReceptiveField::neighbourhoods(Size hop_count, Size max_nodes_per_hop) {
  layer_ends_.push_back(std::ssize(nodes_));
  if (fanout_.max_count > 0 && max_nodes_per_hop == 0) max_nodes_per_hop = fanout_.max_count;
  Csr hop_lists = build_hop_lists(source_->graph.adjacency, nodes_, hop_count, max_nodes_per_hop,
                                  [&](Size row) { return get_fanout(row); });
  for (Index& node : hop_lists.indices) node = get_or_add_local_index(node);
  hop_lists.columns = std::ssize(nodes_);
  return {hop_lists, hop_count, type_.device};
}

SparseMatrix ReceptiveField::features() const {
  const FeatureMatrix& features = source_->graph.features;
  if (!source_->has_dense_features()) {
    return SparseMatrix::from(features.select_rows(nodes_), type_);
  }
  const Size row_count = std::ssize(nodes_);
  const Tensor values = Tensor::empty({row_count * features.columns});
  constexpr Size kPrefetchDistance = 8;
  const Size chunk_count = get_chunk_count(values.size(), 1 << 16);
  parallel_for(chunk_count, [&](Size chunk) {
    const Size end = row_count * (chunk + 1) / chunk_count;
    for (Size row = row_count * chunk / chunk_count; row < end; ++row) {
      if (row + 2 * kPrefetchDistance < end) {
        prefetch_feature_rows(features, nodes_[row + kPrefetchDistance],
                              nodes_[row + 2 * kPrefetchDistance]);
      }
      expand_feature_row(features, nodes_[row], values.data<float>() + row * features.columns);
    }
  });
  return {SparsePattern::make_dense(row_count, features.columns, type_.device),
          values.convert_to(type_)};
}

Tensor ReceptiveField::build_degree_features() const {
  constexpr double kTypicalDegree = 8;
  std::vector<double> values(2 * nodes_.size(), 1);
  for (std::size_t row = 0; row < nodes_.size(); ++row) {
    const auto degree = double(source_->graph.adjacency.row(nodes_[row]).size());
    values[2 * row + 1] = std::log((degree + 1) / kTypicalDegree);
  }
  return Tensor::from(values, {std::ssize(nodes_), 2}, type_);
}

}  // namespace hopgrad
