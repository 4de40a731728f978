#pragma once

#include <memory>
#include <span>
#include <vector>

#include "datasets/dataset.hpp"
#include "datasets/graph/hops.hpp"
#include "datasets/graph/node_map.hpp"
#include "engine/sparse.hpp"

namespace hopgrad {

enum class ColumnScope { neighbours, all_nodes };

// The per-graph data that all receptive fields share. The graph must outlive it.
struct IndexedGraph {
  explicit IndexedGraph(const Graph& indexed_graph);

  const Graph& graph;
  std::vector<float> loop_weights;  // see compute_loop_weights()
  std::vector<double> degrees;      // the row sums of A + I
  Size feature_nonzero_count;

  // Whether so many features are nonzero that a dense product is the faster one.
  bool has_dense_features() const {
    return 2 * feature_nonzero_count > graph.get_node_count() * graph.features.columns;
  }
};

// The part of a graph that a model's outputs for some nodes depend on.
//
// Request each layer's matrix from the last layer to the first. A matrix has a row for each node
// in the field so far; the nodes that those rows read then join the field, and the whole field is
// its columns. So a layer computes only the rows that the next one uses.
class ReceptiveField {
 public:
  // The targets must be distinct. The graph must outlive the field.
  ReceptiveField(const Graph& graph, std::span<const Index> targets, TensorType type = {})
      : ReceptiveField(std::make_shared<IndexedGraph>(graph), targets, type) {}

  // With a fanout, a target reads a sample of at most that many neighbours, each of those half as
  // many, and so on. The field then has a bounded size, however large the graph is.
  ReceptiveField(std::shared_ptr<const IndexedGraph> graph, std::span<const Index> targets,
                 TensorType type, Fanout fanout = {});

  // D^-1/2 (A + I) D^-1/2, with D the whole graph's row sums of A + I. A sampled neighbour also
  // stands for those that were left out. Without a fanout, ColumnScope::all_nodes brings the rest
  // of the graph into the field too, as empty columns.
  SparseMatrix smoothing(ColumnScope scope = ColumnScope::neighbours);

  // The nodes within 1, 2, ... hops, each node itself included. See build_hop_lists() for
  // `max_nodes_per_hop`.
  HopPattern neighbourhoods(Size hop_count, Size max_nodes_per_hop = 0);

  // One row for each node in the field.
  SparseMatrix features() const;
  Tensor build_degree_features() const;

  // The field's nodes by their indices in the graph, the targets first.
  const std::vector<Index>& nodes() const { return nodes_; }

 private:
  Index get_or_add_local_index(Index node);  // adds the node if it is new
  Fanout get_fanout(Size row) const;

  std::shared_ptr<const IndexedGraph> source_;
  TensorType type_;
  Fanout fanout_;
  std::vector<Index> nodes_;
  NodeMap local_indices_;         // the inverse of nodes_
  std::vector<Size> layer_ends_;  // how many nodes the field had before each matrix
};

}  // namespace hopgrad
