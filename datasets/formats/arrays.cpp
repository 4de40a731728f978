#include "datasets/formats/arrays.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "datasets/formats/array_edges.hpp"
#include "datasets/formats/array_labels.hpp"
#include "datasets/formats/array_reader.hpp"
#include "datasets/formats/array_split.hpp"
#include "datasets/formats/matlab.hpp"
#include "datasets/formats/matrix_market.hpp"
#include "datasets/formats/npy.hpp"
#include "datasets/formats/npz.hpp"
#include "datasets/io/files.hpp"
#include "datasets/text/names.hpp"
#include "datasets/text/text.hpp"
#include "datasets/text/unsupported.hpp"

namespace hopgrad {
namespace {

const ArrayAliases kFeatureAliases = {{"node_features", "features", "attr", "attr_matrix",
                                       "attributes", "node_feat", "feat", "fea", "x"},
                                      {"feature", "feats", "node_feats", "node_attr"}};
const ArrayAliases kLabelAliases = {
    {"node_labels", "labels", "node_label", "label", "group", "gnd", "y"}, {}};

MatrixData read_unnamed_matrix(const std::filesystem::path& path) {
  if (get_format_extension(path) == ".mtx") return read_matrix_market(read_text(path, "latin1"));
  std::string bytes = read_file(path, kMaxMatrixBytes);
  if (!bytes.starts_with("\x93NUMPY")) reject_unsupported_format(bytes, path);
  return read_npy(std::move(bytes));
}

// The array with a usual name, or else the only one.
NamedMatrix read_required_matrix(ArrayReader& reader, const ArrayAliases& aliases,
                                 std::string_view role) {
  const StoredMatrix* stored = reader.find_by_alias(aliases);
  if (!stored) stored = reader.find_only_matrix();
  if (!stored) {
    throw Error(fmt::format(
        "expected one array, or one with a name such as {}, found {}; `ignore` leaves arrays out",
        format_name_list(aliases.since_version_1, 20), reader.format_unused_names()));
  }
  return reader.read_matrix(*stored, role);
}

struct NodeNames {
  std::string array_name;
  StringIndex ids;
};

// From the array that `id` names, or else from "node_names".
std::optional<NodeNames> read_node_names(ArrayReader& reader) {
  const GraphFiles& options = reader.get_options();
  const StoredMatrix* requested =
      reader.is_version_1()
          ? nullptr
          : reader.find_by_name(options.id.empty() && options.like ? options.like->id : options.id);
  std::optional<NamedMatrix> matrix =
      requested ? reader.read_matrix(*requested, "id")
                : reader.read_optional_matrix(reader.find_by_alias({{"node_names"}, {}}), "id");
  if (!matrix) return {};
  const Array array = convert_to_array(std::move(matrix->data));
  NodeNames names{matrix->name, {}};
  for (Size i = 0; i < array.size(); ++i) {
    const std::string name = array.get_string(i);
    if (!name.empty() && names.ids.add(name) == i) continue;
    throw Error(fmt::format(
        "array {:?} cannot name the nodes: element {}, {:?}, is blank or repeated; `ignore` leaves "
        "an array out",
        matrix->name, i, name));
  }
  return names;
}

void apply_node_names(ArrayReader& reader, std::optional<NodeNames> names) {
  if (!names) return;
  reader.set_node_count(names->ids.size(), names->array_name);
  reader.contents.ids = std::move(names->ids);
}

// Transposes `matrix` if only its columns fit the node count, as is common in MATLAB.
NamedMatrix orient_node_rows(ArrayReader& reader, NamedMatrix matrix) {
  if (get_row_count(matrix.data) != reader.get_node_count() &&
      get_column_count(matrix.data) == reader.get_node_count()) {
    transpose_matrix(matrix.data);
  }
  return matrix;
}

void add_array_features(ArrayReader& reader, NamedMatrix matrix) {
  reader.contents.matrix = convert_to_csr(std::move(matrix.data));
  reader.set_node_count(reader.contents.matrix->get_row_count(), matrix.name);
}

// A vector that `label` names becomes a column, which the join turns into labels.
void add_label_column(ArrayReader& reader, NamedMatrix matrix) {
  const Array array = convert_to_array(std::move(matrix.data));
  reader.set_node_count(array.is_vector() ? array.size() : array.get_row_count(), matrix.name);
  if (!array.is_vector()) {
    throw Error(fmt::format("`label` must name a vector, but {:?} has {} columns", matrix.name,
                            array.get_column_count()));
  }
  Column& column = reader.contents.columns.emplace_back(reader.get_options().label);
  for (Size node = 0; node < array.size(); ++node) column.set(node, array.get_string(node));
}

// PyG's "num_nodes", or OGB's "num_nodes_list" with an element for each graph.
void read_declared_node_count(ArrayReader& reader) {
  std::optional<NamedMatrix> matrix = reader.read_optional_matrix(
      reader.find_by_alias({{}, {"num_nodes", "num_nodes_list"}}), "node count");
  if (!matrix) return;
  const Array counts = convert_to_array(std::move(matrix->data));
  if (counts.size() != 1) {
    throw Error(
        fmt::format("array {:?} describes {} graphs, expected 1", matrix->name, counts.size()));
  }
  if (!reader.get_node_count()) check_claimed_rows(counts.get_index(0), 0);
  reader.set_node_count(counts.get_index(0), matrix->name);
}

// The length of a vector of labels, or else the row count of the features or of the labels.
std::optional<Size> infer_node_count(const std::optional<NamedMatrix>& features,
                                     const std::optional<NamedMatrix>& labels) {
  if (labels && get_row_count(labels->data) == 1) return get_column_count(labels->data);
  if (labels && (get_column_count(labels->data) == 1 || !features)) {
    return get_row_count(labels->data);
  }
  return features ? std::optional(get_row_count(features->data)) : std::nullopt;
}

// Validates the shape first, since the node count determines an allocation.
void set_node_count_from_shape(ArrayReader& reader, const NamedMatrix& matrix, Size count) {
  const auto* sparse = std::get_if<SparseEntries>(&matrix.data);
  if (!reader.get_node_count()) {
    check_claimed_rows(count,
                       sparse ? std::ssize(sparse->values) : std::get<Array>(matrix.data).size());
  }
  reader.set_node_count(count, matrix.name);
}

}  // namespace

bool is_array_file(const std::filesystem::path& path) {
  const std::string format = get_format_extension(path);
  return format == ".npy" || format == ".npz" || format == ".mat" || format == ".mtx";
}

StoredMatrices read_arrays(const std::filesystem::path& path) {
  const std::string format = get_format_extension(path);
  if (format == ".npz") return read_npz(path);
  if (format == ".mat") return read_matlab(path);
  return {{"", [=] { return read_unnamed_matrix(path); }}};
}

ParsedFile read_graph_arrays(const StoredMatrices& matrices, const GraphFiles& options) {
  ArrayReader reader(matrices, options);
  std::optional<NodeNames> names = read_node_names(reader);
  std::optional<EdgeArrays> edges = read_named_edge_arrays(reader);
  const StoredMatrix* label_column = options.labels.empty() && !reader.is_version_1()
                                         ? reader.find_by_name(options.label)
                                         : nullptr;
  std::optional<NamedMatrix> labels =
      label_column ? reader.read_matrix(*label_column, "")
                   : reader.read_optional_matrix(reader.find_by_alias(kLabelAliases), "label");
  std::optional<NamedMatrix> features =
      reader.read_optional_matrix(reader.find_by_alias(kFeatureAliases), "features");
  const SplitArrays split = read_subset_arrays(reader);
  const std::optional<Size> node_count = infer_node_count(features, labels);
  if (!edges) edges = read_square_matrices(reader, node_count);

  if (edges->layout == EdgeArrays::Layout::adjacency) {
    for (const NamedMatrix& matrix : edges->matrices) {
      set_node_count_from_shape(reader, matrix, get_row_count(matrix.data));
    }
  }
  // Version 1 numbered the nodes of a list of pairs as they first appeared, despite these arrays.
  if (names && !reader.is_version_1()) reader.set_node_count(names->ids.size(), names->array_name);
  if (node_count && !reader.get_node_count()) {
    set_node_count_from_shape(reader, features ? *features : *labels, *node_count);
  }
  if (!reader.is_version_1()) set_node_count_from_masks(reader, split);
  read_declared_node_count(reader);

  if (features) add_array_features(reader, orient_node_rows(reader, std::move(*features)));
  if (labels) {
    (label_column ? add_label_column : add_array_labels)(
        reader, orient_node_rows(reader, std::move(*labels)));
  }
  add_array_edges(reader, std::move(*edges),
                  names && !reader.is_version_1() ? &names->ids : nullptr);
  if (reader.is_version_1()) reader.set_node_count(reader.contents.ids.size(), "");
  apply_node_names(reader, std::move(names));
  add_array_split(reader, split);
  if (options.split.empty() && options.labels.empty()) {
    remove_classes_outside_split(reader.contents, options);
  }
  return reader.finish_file();
}

ParsedFile read_feature_arrays(const StoredMatrices& matrices, const GraphFiles& options) {
  ArrayReader reader(matrices, options);
  apply_node_names(reader, read_node_names(reader));
  add_array_features(
      reader, orient_node_rows(reader, read_required_matrix(reader, kFeatureAliases, "features")));
  return reader.finish_file();
}

ParsedFile read_label_arrays(const StoredMatrices& matrices, const GraphFiles& options) {
  ArrayReader reader(matrices, options);
  apply_node_names(reader, read_node_names(reader));
  const StoredMatrix* requested = reader.find_by_name(options.label);
  if (!requested && !options.label.empty() && !options.like) {
    throw Error(fmt::format("`label` is {:?}, but it has no array of that name", options.label));
  }
  add_array_labels(
      reader,
      orient_node_rows(reader, requested ? reader.read_matrix(*requested, "label")
                                         : read_required_matrix(reader, kLabelAliases, "label")));
  return reader.finish_file();
}

ParsedFile read_split_arrays(const std::filesystem::path& path, const GraphFiles& options,
                             const std::function<bool(std::string_view)>& is_known_id) {
  const std::string format = get_format_extension(path);
  const StoredMatrices matrices = format == ".npz" || format == ".mat"
                                      ? read_arrays(path)
                                      : name_split_arrays(path, read_unnamed_matrix);
  ArrayReader reader(matrices, options);
  apply_node_names(reader, read_node_names(reader));
  const SplitArrays split = read_subset_arrays(reader);
  align_split_with_graph(reader, split, is_known_id);
  set_node_count_from_masks(reader, split);
  add_array_split(reader, split);
  if (!reader.contents.split) {
    throw Error(fmt::format(
        "expected arrays such as \"train_mask\", \"val_mask\" and \"test_mask\", or \"train_idx\", "
        "found {}",
        reader.format_unused_names()));
  }
  return reader.finish_file();
}

}  // namespace hopgrad
