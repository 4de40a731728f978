#include "datasets/graph/random_walk.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numeric>
#include <utility>

#include "datasets/graph/edges.hpp"

namespace hopgrad {
namespace {

Csr build_looped_adjacency(const Csr& adjacency) {
  adjacency.check();
  if (adjacency.get_row_count() == 0 || adjacency.get_row_count() != adjacency.columns) {
    throw Error(fmt::format(
        "walk: the adjacency matrix must be square, with at least one node, got [{}, {}]",
        adjacency.get_row_count(), adjacency.columns));
  }
  return add_self_loops(adjacency);
}

SparseMatrix build_transition_matrix(const Csr& looped, TensorType type) {
  const std::vector<double> degrees = compute_row_sums(looped);
  std::vector<double> probabilities(looped.get_nonzero_count());
  for (Size node = 0; node < looped.get_row_count(); ++node) {
    for (Index entry = looped.offsets[node]; entry < looped.offsets[node + 1]; ++entry) {
      probabilities[entry] = looped.value(entry) / degrees[node];
    }
  }
  return SparseMatrix::make_constant(
      looped, Tensor::from(probabilities, {looped.get_nonzero_count()}, type));
}

}  // namespace

RandomWalk::RandomWalk(const Csr& adjacency, TensorType type)
    : RandomWalk(type, build_looped_adjacency(adjacency)) {}

RandomWalk::RandomWalk(TensorType type, const Csr& looped)
    : step(build_transition_matrix(looped, type)) {
  const Size node_count = looped.get_row_count();
  std::vector<double> fractions = compute_row_sums(looped);
  const double total = std::accumulate(fractions.begin(), fractions.end(), 0.0);
  std::vector<double> roots(node_count);
  std::vector<double> counts(node_count);
  for (Size node = 0; node < node_count; ++node) {
    roots[node] = std::sqrt(fractions[node] /= total);
    counts[node] = double(looped.row(node).size());
  }
  stationary = Tensor::from(fractions, {1, node_count}, type);
  root_stationary = Tensor::from(roots, {node_count, 1}, type);
  neighbour_counts = Tensor::from(counts, {node_count, 1}, type);
}

SparseMatrix build_negative_sampled_adjacency(const Csr& adjacency, Random& random,
                                              TensorType type) {
  Csr rows{.columns = adjacency.columns};
  std::vector<Index> last_rows(adjacency.columns, -1);
  for (Index node = 0; node < adjacency.get_row_count(); ++node) {
    const auto add_entry = [&](Index column, float value) {
      if (std::exchange(last_rows[column], node) == node) return;
      rows.indices.push_back(column);
      rows.values.push_back(value);
    };
    add_entry(node, 1);
    for (const Index neighbour : adjacency.row(node)) add_entry(neighbour, 1);
    for (std::size_t i = 0; i <= adjacency.row(node).size(); ++i) {
      add_entry(Index(random.draw_integer(adjacency.columns)), 0);
    }
    rows.end_row();
  }
  return SparseMatrix::from(rows, type);
}

}  // namespace hopgrad
