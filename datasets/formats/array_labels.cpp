#include "datasets/formats/array_labels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "datasets/split.hpp"
#include "datasets/text/names.hpp"
#include "kernels/error.hpp"

namespace hopgrad {
namespace {

// 1 if `labels` are in [1, class_count] and reach class_count, as MATLAB and R number classes.
Index infer_first_class(const Array& labels, Size class_count) {
  double max_label = 0;
  for (Size i = 0; i < labels.size(); ++i) {
    if (labels.get_number(i) == 0) return 0;
    max_label = std::max(max_label, labels.get_number(i));
  }
  return Index(class_count > 0 && max_label == double(class_count));
}

}  // namespace

void add_array_labels(ArrayReader& reader, NamedMatrix matrix) {
  std::optional<Array> class_names;
  if (std::optional<NamedMatrix> names = reader.read_optional_matrix(
          reader.find_by_alias({{"class_names"}, {"label_names"}}), "class names")) {
    class_names = convert_to_array(std::move(names->data));
  }
  const auto get_class_name = [&](Index index, Index first_class) {
    return class_names && index - first_class < class_names->size()
               ? class_names->get_string(index - first_class)
               : std::to_string(index);
  };
  LabelList& labels = reader.contents.labels.emplace();
  labels.is_array = true;
  if (std::min(get_row_count(matrix.data), get_column_count(matrix.data)) == 1) {
    const Array array = convert_to_array(std::move(matrix.data));
    reader.set_node_count(array.size(), matrix.name);
    const bool has_indices = class_names && !array.has_strings();
    const Index first_class =
        has_indices && !reader.is_version_1() ? infer_first_class(array, class_names->size()) : 0;
    for (Index node = 0; node < array.size(); ++node) {
      labels.add(node, has_indices && array.get_number(node) >= 0
                           ? get_class_name(array.get_index(node), first_class)
                           : array.get_string(node));
    }
    return;
  }
  const Csr indicators = convert_to_csr(std::move(matrix.data));
  reader.set_node_count(indicators.get_row_count(), matrix.name);
  bool has_fractions = false;
  for (Index node = 0; node < indicators.get_row_count(); ++node) {
    if (indicators.row(node).empty()) labels.empty_label_sets.push_back(node);
    for (Index entry = indicators.offsets[node]; entry < indicators.offsets[node + 1]; ++entry) {
      const float value = indicators.values[entry];
      // A fraction is a degree of membership only beside zeros; a row without any may be a
      // probability distribution or several regression targets.
      const bool is_membership =
          value > 0 && value < 1 && std::ssize(indicators.row(node)) < indicators.columns;
      has_fractions = has_fractions || is_membership;
      if (std::abs(value) != 1 && !std::isnan(value) && !is_membership && !reader.is_version_1()) {
        throw Error(fmt::format(
            "the labels have {} columns, so each column must mark a class with 0 and 1, but row {} "
            "has {}; give `labels` a vector with one label for each node",
            indicators.columns, node, value));
      }
      if (value > 0) labels.add(node, get_class_name(indicators.indices[entry], 0));
    }
  }
  if (has_fractions) {
    reader.contents.diagnostics.add_warning(
        "the label matrix has fractions; a node has every class whose value is positive");
  }
}

void remove_classes_outside_split(ParsedFile& contents, const GraphFiles& options) {
  constexpr Size kMaxClassCount = 20;  // more distinct labels may be a regression target
  if (!contents.labels || !contents.split || contents.split->test.empty()) return;
  LabelList& labels = *contents.labels;
  if (labels.names.size() > kMaxClassCount) return;
  std::vector<bool> is_in_split(contents.ids.size());
  for (const auto subset : kSplitSubsets) {
    for (const Index node : (*contents.split).*subset) is_in_split[node] = true;
  }
  std::vector<bool> is_kept(labels.names.size());
  Index previous_node = -1;
  for (const auto [label, node] : labels.members) {
    if (std::exchange(previous_node, node) == node) return;  // multi-label
    if (is_in_split[node]) is_kept[label] = true;
  }
  if (std::ranges::count(is_kept, true) < 2) return;
  std::vector<std::string> removed_names;
  for (Index label = 0; label < labels.names.size(); ++label) {
    const std::string name(labels.names[label]);
    // Negative labels and NaN are left to the rule for unknown labels, and fractions to regression.
    is_kept[label] = is_kept[label] || name.starts_with('-') || name == "nan" ||
                     name.contains('.') ||
                     (options.like && std::ranges::contains(options.like->classes, name));
    if (!is_kept[label]) removed_names.push_back(name);
  }
  if (removed_names.empty()) return;
  const LabelList all = std::exchange(labels, {});
  labels.is_array = true;
  labels.empty_label_sets = all.empty_label_sets;
  for (const auto [label, node] : all.members) {
    if (is_kept[label]) labels.add(node, all.names[label]);
  }
  contents.diagnostics.add_information(fmt::format(
      "the split has no node of the classes {}, so their {} nodes are unlabelled; to predict "
      "them, leave the split's arrays out with `ignore`",
      format_name_list(removed_names), all.members.size() - labels.members.size()));
}

}  // namespace hopgrad
