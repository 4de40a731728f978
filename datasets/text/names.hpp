// Finding columns by their names.
#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "kernels/functor.hpp"

namespace hopgrad {

// A header field such as "Country:string" (Neptune), "key:ID(Person)" (Neo4j) or "tags:token_seq"
// (RecBole).
struct ColumnName {
  explicit ColumnName(std::string_view header);

  std::string_view untyped;  // as written
  std::string plain;         // in lower case and without punctuation: "~From_Id" is "fromid"
  std::string type;          // likewise: "string", "id" or "tokenseq"
  std::string_view group;    // "Person"

  bool has_key_type() const;  // Neo4j's ID, START_ID, END_ID, LABEL or TYPE
};

// An exact match, else one by the plain name or the key type.
std::optional<Size> find_column(std::span<const std::string> names, std::string_view requested);

// The match of the first alias that has one.
std::optional<Size> find_column(std::span<const std::string> names,
                                std::initializer_list<std::string_view> aliases);

// Like find_column(), but throws with the names that there are.
Size require_column(std::span<const std::string> names, std::string_view requested);

// Whether `word` is one of the space-separated `words`.
bool is_one_of(std::string_view word, std::string_view words);

// "id", "user_id" and "userId", but not "paid".
bool is_named_like_an_id(std::string_view name);

// "time", "last_login_date" and "createdAt".
bool is_named_like_a_time(std::string_view header);

// The first few, in quotes: "\"a\", \"b\" and 7 more".
std::string format_name_list(std::span<const std::string> names, Size max_count = 6);

}  // namespace hopgrad
