// Finds a data set's nodes by id and namespace.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "datasets/dataset.hpp"
#include "datasets/text/string_index.hpp"

namespace hopgrad {

class NodeLookup {
 public:
  explicit NodeLookup(const Dataset& data);

  // An empty `id_namespace` matches any, and throws if the id occurs in several; the message then
  // ends with `advice`. If the data set has no namespaces, `id_namespace` is ignored.
  std::optional<Index> find_node(std::string_view id, std::string_view id_namespace = {},
                                 std::string_view advice = "set `namespace`") const;

  bool contains_id(std::string_view id) const;  // in any namespace

 private:
  std::vector<std::string> namespaces_;
  StringIndex ids_;
};

// For display: "7", or "7 (user)" if the data set has namespaces.
std::string format_node_id(const Dataset& data, Index node);

}  // namespace hopgrad
