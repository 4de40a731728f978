#include "datasets/ingest/node_lookup.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "datasets/formats/embedding_io.hpp"
#include "datasets/formats/parsed_file.hpp"
#include "datasets/text/names.hpp"
#include "kernels/error.hpp"

namespace hopgrad {

NodeLookup::NodeLookup(const Dataset& data)
    : namespaces_(data.schema.namespaces), ids_(get_qualified_ids(data)) {}

std::optional<Index> NodeLookup::find_node(std::string_view id, std::string_view id_namespace,
                                           std::string_view advice) const {
  if (namespaces_.empty()) return ids_.find(id);
  if (!id_namespace.empty()) {
    const std::optional<Size> index = find_column(namespaces_, id_namespace);
    return index ? ids_.find(qualify_id(namespaces_[*index], id)) : std::nullopt;
  }
  std::optional<Index> node;
  std::vector<std::string> matches;
  for (const std::string& name : namespaces_) {
    if (const std::optional<Index> found = ids_.find(qualify_id(name, id))) {
      node = found;
      matches.push_back(name);
    }
  }
  if (matches.size() < 2) return node;
  throw Error(fmt::format("the id {:?} occurs in the namespaces {}; {}", id,
                          format_name_list(matches), advice));
}

bool NodeLookup::contains_id(std::string_view id) const {
  return ids_.find(id) || std::ranges::any_of(namespaces_, [&](const std::string& name) {
           return ids_.find(qualify_id(name, id)).has_value();
         });
}

std::string format_node_id(const Dataset& data, Index node) {
  return data.namespace_ends.empty()
             ? data.ids[node]
             : fmt::format("{} ({})", data.ids[node], data.get_namespace(node));
}

}  // namespace hopgrad
