#include "datasets/formats/array_split.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "datasets/io/files.hpp"
#include "datasets/split.hpp"
#include "kernels/error.hpp"

namespace hopgrad {
namespace {

const std::array<std::vector<std::string>, 3> kSubsetStems = {
    {{"train", "training"}, {"val", "valid", "validation", "dev"}, {"test", "testing"}}};

ArrayAliases make_subset_aliases(std::size_t subset) {
  const std::vector<std::string>& stems = kSubsetStems[subset];
  ArrayAliases aliases{{stems[0] + "_masks", stems[0] + "_mask"}, {}};
  for (const char* word : {"masks", "mask", "idx", "index", "indices", "ids", "nodes"}) {
    for (const std::string& stem : stems) {
      aliases.since_version_2.push_back(stem + "_" + word);
      aliases.since_version_2.push_back(stem + word);
      aliases.since_version_2.push_back(word + ("_" + stem));
    }
  }
  aliases.since_version_2.append_range(stems);
  return aliases;
}

// More than two zeros and ones cannot be distinct indices.
bool is_mask(const Array& array, std::optional<Size> node_count) {
  if (array.has_strings() || array.size() == 0) return false;
  if (array.has_booleans()) return true;
  for (Size i = 0; i < array.size(); ++i) {
    if (array.get_number(i) != 0 && array.get_number(i) != 1) return false;
  }
  return array.size() > 2 || array.size() == node_count;
}

std::vector<const Array*> list_index_arrays(const SplitArrays& arrays,
                                            std::optional<Size> node_count) {
  std::vector<const Array*> index_arrays;
  for (const std::optional<NamedMatrix>& matrix : arrays) {
    const Array* array = matrix ? &std::get<Array>(matrix->data) : nullptr;
    if (array && !is_mask(*array, node_count) && !array->has_strings()) {
      index_arrays.push_back(array);
    }
  }
  return index_arrays;
}

std::vector<Index> list_masked_nodes(ArrayReader& reader, const NamedMatrix& matrix) {
  const auto& masks = std::get<Array>(matrix.data);
  const bool is_row_mask =
      masks.get_column_count() == reader.get_node_count() || masks.get_row_count() == 1;
  const Size node_count = is_row_mask ? masks.get_column_count() : masks.get_row_count();
  const Size stride = is_row_mask ? 1 : masks.get_column_count();
  reader.set_node_count(node_count, matrix.name);
  std::vector<Index> nodes;
  for (Index node = 0; node < node_count; ++node) {
    if (masks.get_number(node * stride) != 0) nodes.push_back(node);
  }
  return nodes;
}

std::vector<Index> list_indexed_nodes(ArrayReader& reader, const NamedMatrix& matrix,
                                      Index first_index) {
  const auto& indices = std::get<Array>(matrix.data);
  if (!indices.is_vector()) {
    throw Error(fmt::format(
        "array {:?} is {} by {}, expected a mask or a vector of node indices; `ignore` leaves an "
        "array out",
        matrix.name, indices.get_row_count(), indices.get_column_count()));
  }
  StringIndex& ids = reader.contents.ids;
  std::vector<Index> nodes;
  for (Size i = 0; i < indices.size(); ++i) {
    const std::string id = indices.has_strings()
                               ? indices.get_string(i)
                               : std::to_string(indices.get_index(i) - first_index);
    const std::optional<Index> node = !reader.get_node_count() ? ids.add(id)
                                      : indices.has_strings()
                                          ? ids.find(id)
                                          : std::optional(indices.get_index(i) - first_index);
    if (id.empty() || !node || *node >= ids.size()) {
      throw Error(fmt::format("array {:?} lists {:?}, which is not one of the {} nodes",
                              matrix.name, indices.get_string(i), ids.size()));
    }
    nodes.push_back(*node);
  }
  return nodes;
}

StoredMatrices make_mask_matrices(const std::array<std::string, 3>& masks) {
  StoredMatrices matrices;
  for (std::size_t subset = 0; subset < masks.size(); ++subset) {
    matrices.push_back({kSubsetStems[subset][0], [mask = masks[subset]] {
                          return MatrixData(Array("|b1", std::ssize(mask), 1, false, mask));
                        }});
  }
  return matrices;
}

StoredMatrices convert_subset_names(const Array& names) {
  Split split;
  for (Index node = 0; node < names.size(); ++node) {
    if (add_to_split(split, node, names.get_string(node))) continue;
    throw Error(fmt::format("row {} is {:?}, expected train, validation or test", node,
                            names.get_string(node)));
  }
  std::array<std::string, 3> masks;
  for (std::size_t subset = 0; subset < masks.size(); ++subset) {
    masks[subset].resize(names.size());
    for (const Index node : split.*kSplitSubsets[subset]) masks[subset][node] = 1;
  }
  return make_mask_matrices(masks);
}

}  // namespace

SplitArrays read_subset_arrays(ArrayReader& reader) {
  SplitArrays arrays;
  for (std::size_t subset = 0; subset < arrays.size(); ++subset) {
    const StoredMatrix* stored = reader.find_by_alias(make_subset_aliases(subset));
    if (!stored) continue;
    arrays[subset] = reader.read_matrix(*stored, "split");
    arrays[subset]->data = convert_to_array(std::move(arrays[subset]->data));
  }
  return arrays;
}

void set_node_count_from_masks(ArrayReader& reader, const SplitArrays& arrays) {
  for (const std::optional<NamedMatrix>& matrix : arrays) {
    if (!matrix || reader.get_node_count() || !is_mask(std::get<Array>(matrix->data), {})) continue;
    reader.set_node_count(std::max(get_row_count(matrix->data), get_column_count(matrix->data)),
                          matrix->name);
  }
}

void add_array_split(ArrayReader& reader, const SplitArrays& arrays) {
  const std::optional<Size> node_count = reader.get_node_count();
  const std::vector<const Array*> index_arrays = list_index_arrays(arrays, node_count);
  std::optional<Index> first_index;
  std::vector<const std::string*> listed_by;  // for each node, the name of its array
  for (std::size_t subset = 0; subset < arrays.size(); ++subset) {
    if (!arrays[subset]) continue;
    const NamedMatrix& matrix = *arrays[subset];
    const auto& array = std::get<Array>(matrix.data);
    if (!first_index) first_index = node_count ? reader.infer_first_index(matrix, index_arrays) : 0;
    const std::vector<Index> nodes = is_mask(array, node_count)
                                         ? list_masked_nodes(reader, matrix)
                                         : list_indexed_nodes(reader, matrix, *first_index);
    if (subset == 0 && !array.is_vector()) {
      reader.contents.diagnostics.add_information(fmt::format(
          "{:?} holds {} splits; the first is used", matrix.name, array.size() / *node_count));
    }
    listed_by.resize(reader.contents.ids.size());
    for (const Index node : nodes) {
      if (const std::string* other = std::exchange(listed_by[node], &matrix.name)) {
        throw Error(fmt::format("the split lists node {:?} twice: in {:?} and in {:?}",
                                reader.contents.ids[node], *other, matrix.name));
      }
    }
    if (!reader.contents.split) reader.contents.split.emplace();
    (*reader.contents.split).*kSplitSubsets[subset] = nodes;
  }
}

void align_split_with_graph(ArrayReader& reader, const SplitArrays& arrays,
                            const std::function<bool(std::string_view)>& is_known_id) {
  if (!is_known_id || reader.get_node_count()) return;
  set_node_count_from_masks(reader, arrays);
  if (const std::optional<Size> mask_length = reader.get_node_count()) {
    if (is_known_id("0") || !is_known_id("1") || !is_known_id(std::to_string(*mask_length))) return;
    throw Error(fmt::format(
        "its masks are for the ids 0 to {}, but the graph has the ids 1 to {}; give `split` the "
        "ids of each subset instead",
        *mask_length - 1, *mask_length));
  }
  // Without a node "0", the indices can only be the ids themselves.
  const auto is_from_matlab = [](const auto& matrix) { return matrix && matrix->is_from_matlab; };
  if (!std::ranges::any_of(arrays, is_from_matlab) || !is_known_id("0")) return;
  for (const Array* indices : list_index_arrays(arrays, {})) {
    for (Size i = 0; i < indices->size(); ++i) {
      if (indices->get_index(i) == 0) return;
    }
  }
  Size node_count = 1;
  while (is_known_id(std::to_string(node_count))) ++node_count;
  reader.set_node_count(node_count, "");
}

StoredMatrices name_split_arrays(
    const std::filesystem::path& path,
    const std::function<MatrixData(const std::filesystem::path&)>& read_file_array) {
  Array array = convert_to_array(read_file_array(path));
  const std::string file_name = path.filename().string();
  const std::size_t stem_start = file_name.rfind("train");
  if (stem_start != std::string::npos) {
    StoredMatrices matrices = {{"train", [array] { return MatrixData(array); }}};
    for (const std::vector<std::string>& stems : {kSubsetStems[1], kSubsetStems[2]}) {
      for (const std::string& stem : stems) {
        const auto sibling =
            path.parent_path() / std::string(file_name).replace(stem_start, 5, stem);
        if (!std::filesystem::exists(sibling)) continue;
        matrices.push_back({stem, [=] {
                              return wrap_errors_with_path(
                                  sibling, [&] { return read_file_array(sibling); });
                            }});
      }
    }
    if (matrices.size() > 1) return matrices;
  }
  if (array.has_strings() && array.is_vector()) return convert_subset_names(array);
  if (array.get_column_count() != 3) array.transpose();
  if (array.get_column_count() != 3 || array.get_row_count() <= 3 || !is_mask(array, {})) {
    throw Error(
        "the array does not name its subsets; give `split` the strings train, validation and test "
        "for each node, three masks in that order, a file such as train_idx.npy beside "
        "val_idx.npy and test_idx.npy, or an .npz with train_mask, val_mask and test_mask");
  }
  std::array<std::string, 3> masks;
  for (Size i = 0; i < array.size(); ++i) masks[i % 3] += char(array.get_number(i));
  return make_mask_matrices(masks);
}

}  // namespace hopgrad
