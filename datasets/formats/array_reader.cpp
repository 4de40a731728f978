#include "datasets/formats/array_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "datasets/text/names.hpp"
#include "datasets/text/text.hpp"
#include "kernels/error.hpp"

namespace hopgrad {

ArrayReader::ArrayReader(const StoredMatrices& matrices, const GraphFiles& options)
    : matrices_(matrices), options_(options) {
  std::vector<std::string> names;
  for (const StoredMatrix& stored : matrices) {
    names.push_back(stored.name);
    is_used_.push_back(stored.needs_version_2 && is_version_1());
  }
  for (const std::string& name : options.ignore) {
    if (const std::optional<Size> index = find_column(names, name)) {
      mark_used(matrices[*index], "ignored");
    }
  }
}

const StoredMatrix* ArrayReader::find_by_alias(const ArrayAliases& aliases) const {
  std::vector<std::string> candidates = aliases.since_version_1;
  if (!is_version_1()) candidates.append_range(aliases.since_version_2);
  const std::vector<const StoredMatrix*> unused = list_unused();
  for (const std::string& alias : candidates) {
    const StoredMatrix* found = nullptr;
    for (const StoredMatrix* stored : unused) {
      const std::string name = to_lower_case(stored->name);
      const bool is_field = stored->is_from_matlab && name.ends_with("." + alias);
      if (name != alias && !is_field) continue;
      if (found && !is_version_1()) {
        throw Error(
            fmt::format("both {:?} and {:?} match the array name {:?}; leave one out with `ignore`",
                        found->name, stored->name, alias));
      }
      found = stored;
    }
    if (found) return found;
  }
  return nullptr;
}

const StoredMatrix* ArrayReader::find_by_name(const std::string& name) const {
  if (name.empty()) return nullptr;
  for (const StoredMatrix* stored : list_unused()) {
    if (stored->name == name) return stored;
  }
  return find_by_alias({{}, {to_lower_case(name)}});
}

const StoredMatrix* ArrayReader::find_only_matrix() const {
  std::vector<const StoredMatrix*> unused = list_unused();
  if (unused.size() > 1) {
    std::erase_if(unused, [](const StoredMatrix* stored) { return stored->needs_version_2; });
  }
  return unused.size() == 1 ? unused[0] : nullptr;
}

std::vector<const StoredMatrix*> ArrayReader::list_unused() const {
  std::vector<const StoredMatrix*> unused;
  for (std::size_t i = 0; i < matrices_.size(); ++i) {
    if (!is_used_[i]) unused.push_back(&matrices_[i]);
  }
  return unused;
}

std::string ArrayReader::format_unused_names() const {
  std::vector<std::string> names;
  for (const StoredMatrix* stored : list_unused()) names.push_back(stored->name);
  return names.empty() ? "none" : format_name_list(names, 20);
}

NamedMatrix ArrayReader::read_matrix(const StoredMatrix& stored, std::string_view role) {
  if (stored.name.empty()) {
    mark_used(stored, role);
    return {"", stored.read(), false};
  }
  try {
    NamedMatrix matrix{stored.name, stored.read(), stored.is_from_matlab};
    mark_used(stored, role);
    return matrix;
  } catch (const UnsupportedArrayError& error) {
    throw UnsupportedArrayError(fmt::format("array {:?}: {}", stored.name, error.what()));
  } catch (const Error& error) {
    throw Error(fmt::format("array {:?}: {}", stored.name, error.what()));
  }
}

std::optional<NamedMatrix> ArrayReader::read_optional_matrix(const StoredMatrix* stored,
                                                             std::string_view role) {
  if (!stored) return {};
  try {
    return read_matrix(*stored, role);
  } catch (const UnsupportedArrayError& error) {
    mark_used(*stored, "not used");
    contents.diagnostics.add_warning(fmt::format("left out the {}", error.what()));
    return {};
  }
}

void ArrayReader::mark_used(const StoredMatrix& stored, std::string_view role) {
  is_used_[&stored - matrices_.data()] = true;
  if (stored.name.empty() || role.empty()) return;
  // The join compares these options with the recorded names, and they may omit a field's struct.
  std::string name = stored.name;
  for (const std::string& requested : {options_.id, options_.source, options_.target}) {
    if (name.ends_with("." + requested)) name = requested;
  }
  contents.use(std::move(name), role);
}

void ArrayReader::set_node_count(Size count, std::string_view name) {
  if (!node_count_) {
    if (contents.ids.size() == 0) contents.ids = StringIndex(make_sequential_ids(count));
    node_count_ = contents.ids.size();
  }
  if (count != *node_count_) {
    throw Error(fmt::format(
        "array {:?} has {} rows, but the other arrays have {} nodes; `ignore` leaves an array out",
        name, count, *node_count_));
  }
}

Index ArrayReader::infer_first_index(const NamedMatrix& matrix,
                                     const std::vector<const Array*>& arrays) {
  if (!matrix.is_from_matlab || is_version_1()) return 0;
  Size min_index = kMaxIndex;
  Size max_index = -1;
  for (const Array* array : arrays) {
    for (Size i = 0; i < array->size(); ++i) {
      min_index = std::min<Size>(min_index, array->get_index(i));
      max_index = std::max<Size>(max_index, array->get_index(i));
    }
  }
  if (max_index < 0) return 0;
  if (min_index == 0 || max_index >= *node_count_) first_index_ = Index(min_index > 0);
  if (!first_index_) {
    throw Error(fmt::format(
        "the node indices in {:?} range from {} to {} for {} nodes, so they may start at 0 or at "
        "1; save edges as an adjacency matrix, and a split as masks",
        matrix.name, min_index, max_index, *node_count_));
  }
  return *first_index_;
}

ParsedFile ArrayReader::finish_file() {
  if (!list_unused().empty()) {
    contents.diagnostics.add_warning("arrays that are not used: " + format_unused_names());
  }
  return std::move(contents);
}

}  // namespace hopgrad
