// What the names of two columns say about the edges between them.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace hopgrad {

struct EndpointName {
  enum class Side { none, source, target };

  explicit EndpointName(std::string_view header);

  Side side = Side::none;
  bool is_role = false;  // "sender" says that edges have a direction, and "source" does not
  bool is_id = false;    // the name ends in "id" or the like
  std::string ordinal;   // "1" of "user1", or "a" of "protein_a"
  std::string stem;      // what remains: "user" of "from_user_id"
  std::string group;     // Neo4j's id group

  // The name of the column's id namespace, if it has one of its own.
  std::string get_namespace(std::string_view fallback) const;
};

// How strongly the names suggest the endpoints of an edge, from 0 for "source" and "target" up.
// Nothing if they do not.
std::optional<int> rank_endpoint_names(const EndpointName& first, const EndpointName& second);

// Whether `second` names the source and `first` the target.
bool are_reversed(const EndpointName& first, const EndpointName& second);

// True for "user" and "item", false for "user1" and "user2" or for roles, and else nothing.
std::optional<bool> name_different_kinds(const EndpointName& first, const EndpointName& second);

// Whether two of the fields are names of endpoints, which makes their row a header.
bool contains_endpoint_names(std::span<const std::string_view> fields);

}  // namespace hopgrad
