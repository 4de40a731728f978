#include "engine/sparse.hpp"

#include <mutex>
#include <numeric>

#include "engine/launch.hpp"
#include "engine/ops/checks.hpp"

namespace hopgrad {
namespace {

Tensor make_index_tensor(const std::vector<Index>& values, Device device) {
  return Tensor::from(values, {std::ssize(values)}, {DType::int32, device});
}

// A counting sort. With h hop lists per node, the entry (i * h + k, j) moves to (j * h + k, i).
SparsePattern::Arrays build_transpose(const Csr& matrix, Size hop_count, Device device) {
  const auto for_each_entry = [&](const auto& visit) {
    for (Size row = 0; row < matrix.get_row_count(); ++row) {
      const Size hop_list = row % hop_count;
      const auto node = Index(row / hop_count);
      for (Index entry = matrix.offsets[row]; entry < matrix.offsets[row + 1]; ++entry) {
        visit(matrix.indices[entry] * hop_count + hop_list, node, entry);
      }
    }
  };
  std::vector<Index> offsets(matrix.columns * hop_count + 1);
  for_each_entry([&](Size new_row, Index, Index) { ++offsets[new_row + 1]; });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());

  std::vector<Index> next = offsets;
  std::vector<Index> indices(matrix.get_nonzero_count());
  // Hop lists have no values to reorder.
  std::vector<Index> order(hop_count == 1 ? matrix.get_nonzero_count() : 0);
  for_each_entry([&](Size new_row, Index node, Index entry) {
    if (!order.empty()) order[next[new_row]] = entry;
    indices[next[new_row]++] = node;
  });
  return {matrix.get_row_count() / hop_count, make_index_tensor(offsets, device),
          make_index_tensor(indices, device), make_index_tensor(order, device)};
}

std::vector<SparsePattern> build_hop_masks(const Csr& hop_lists, Size hops, Device device) {
  std::vector<SparsePattern> masks;
  for (Size hop = 0; hop < hops; ++hop) {
    Csr within{.columns = hop_lists.columns};
    for (Size first = 0; first < hop_lists.get_row_count(); first += hops) {
      within.indices.insert(within.indices.end(),
                            hop_lists.indices.begin() + hop_lists.offsets[first],
                            hop_lists.indices.begin() + hop_lists.offsets[first + hop + 1]);
      within.end_row();
    }
    masks.emplace_back(within, device);
  }
  return masks;
}

}  // namespace

struct SparsePattern::State {
  Size rows = 0, columns = 0, entries = 0;
  Device device = Device::cpu;
  bool is_dense = false;
  Size hop_count = 1;
  Arrays arrays, transposed;
  std::vector<SparsePattern> masks;
  Tensor constant_values, transposed_values;
  std::once_flag arrays_flag, transpose_flag, masks_flag, values_flag;
};

SparsePattern::SparsePattern(const Csr& matrix, Device device) : SparsePattern(matrix, 1, device) {}

SparsePattern::SparsePattern(const Csr& matrix, Size hop_count, Device device)
    : state_(std::make_shared<State>()) {
  matrix.check();
  state_->rows = matrix.get_row_count();
  state_->columns = matrix.columns;
  state_->entries = matrix.get_nonzero_count();
  state_->device = device;
  state_->hop_count = hop_count;
  state_->arrays = {matrix.columns, make_index_tensor(matrix.offsets, device),
                    make_index_tensor(matrix.indices, device)};
}

SparsePattern SparsePattern::make_dense(Size rows, Size columns, Device device) {
  SparsePattern pattern;
  State& state = *(pattern.state_ = std::make_shared<State>());
  state.rows = rows;
  state.columns = columns;
  state.entries = Shape{rows, columns}.size();
  state.device = device;
  state.is_dense = true;
  return pattern;
}

bool SparsePattern::is_dense() const { return state_->is_dense; }
Size SparsePattern::get_row_count() const { return state_->rows; }
Size SparsePattern::columns() const { return state_->columns; }
Size SparsePattern::get_nonzero_count() const { return state_->entries; }
Device SparsePattern::device() const { return state_->device; }

const SparsePattern::Arrays& SparsePattern::get_arrays() const {
  if (!is_dense()) return state_->arrays;
  std::call_once(state_->arrays_flag, [&] {
    Csr all{.columns = columns()};
    for (Size row = 0; row < get_row_count(); ++row) {
      for (Index column = 0; column < columns(); ++column) all.indices.push_back(column);
      all.end_row();
    }
    state_->arrays = SparsePattern(all, device()).get_arrays();
  });
  return state_->arrays;
}

const SparsePattern::Arrays& SparsePattern::get_transpose() const {
  std::call_once(state_->transpose_flag, [&] {
    state_->transposed = build_transpose(to_host(), state_->hop_count, device());
  });
  return state_->transposed;
}

Tensor SparsePattern::get_transposed_values(const Tensor& values) const {
  if (!state_->constant_values.defined() ||
      values.get_address() != state_->constant_values.get_address()) {
    return {};
  }
  std::call_once(state_->values_flag, [&] {
    state_->transposed_values = make_empty_like(values);
    HOPGRAD_LAUNCH(Reorder, values.type(), .count = get_nonzero_count(),
                   .order = get_transpose().order.data(), .values = values.data(),
                   .out = state_->transposed_values.data());
  });
  return state_->transposed_values;
}

Csr SparsePattern::to_host() const {
  return {columns(), get_arrays().offsets.to_vector<Index>(),
          get_arrays().indices.to_vector<Index>()};
}

SparseMatrix SparseMatrix::from(const Csr& matrix, TensorType type) {
  const Shape shape{matrix.get_nonzero_count()};
  return {SparsePattern(matrix, type.device), matrix.values.empty()
                                                  ? Tensor::full(shape, 1, type)
                                                  : Tensor::from(matrix.values, shape, type)};
}

SparseMatrix SparseMatrix::make_constant(const Csr& pattern, const Tensor& values) {
  SparseMatrix matrix{SparsePattern(pattern, values.device()), values};
  matrix.pattern.state_->constant_values = values;
  return matrix;
}

SparseMatrix SparseMatrix::make_row_selector(std::span<const Index> rows, Size source_row_count,
                                             TensorType type) {
  Csr selector{.columns = source_row_count};
  for (const Index row : rows) {
    require_index("gather_rows", "rows", row, source_row_count);
    selector.indices.push_back(row);
    selector.end_row();
  }
  return from(selector, type);
}

HopPattern::HopPattern(const Csr& hop_lists, Size hops, Device device)
    : hop_lists_(hop_lists, hops, device) {
  require(hops >= 1 && hop_lists.get_row_count() % hops == 0 && get_row_count() <= columns(),
          "hop pattern", "hop_lists must have {} rows for each of at most {} nodes, got {} rows",
          hops, hop_lists.columns, hop_lists.get_row_count());
}

Size HopPattern::get_hop_count() const { return hop_lists_.state_->hop_count; }

const SparsePattern& HopPattern::mask(Size hop) const {
  require_index("hop pattern", "hop", hop, get_hop_count());
  SparsePattern::State& state = *hop_lists_.state_;
  std::call_once(state.masks_flag, [&] {
    state.masks = build_hop_masks(hop_lists_.to_host(), get_hop_count(), device());
  });
  return state.masks[hop];
}

}  // namespace hopgrad
