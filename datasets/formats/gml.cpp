// The one C library for GML, igraph, would bring an XML parser, ICU and a second BLAS with it.
#include "datasets/formats/gml.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <utility>

#include "datasets/formats/graph_attributes.hpp"
#include "datasets/text/names.hpp"
#include "datasets/text/text.hpp"
#include "kernels/error.hpp"

namespace hopgrad {
namespace {

[[noreturn]] void throw_gml_error(Size line, std::string_view reason) {
  throw Error(fmt::format("on line {}, {}", line, reason));
}

// GML escapes non-ASCII characters as HTML entities.
std::string unescape_text(std::string_view text) {
  static const std::map<std::string_view, char> kEntities = {
      {"amp", '&'}, {"quot", '"'}, {"lt", '<'}, {"gt", '>'}, {"apos", '\''}};
  std::string unescaped;
  for (; !text.empty(); text.remove_prefix(1)) {
    const std::size_t end = text[0] == '&' ? text.substr(0, 12).find(';') : std::string_view::npos;
    const std::string_view name = end == std::string_view::npos ? "" : text.substr(1, end - 1);
    std::uint32_t code = kEntities.contains(name) ? kEntities.at(name) : 0;
    if (name.starts_with('#')) {
      const bool is_hex = name.starts_with("#x");
      std::from_chars(name.data() + 1 + int(is_hex), name.data() + name.size(), code,
                      is_hex ? 16 : 10);
    }
    const std::string character = encode_utf8(code);
    unescaped += character.empty() ? text.substr(0, 1) : character;
    if (!character.empty()) text.remove_prefix(end);
  }
  return unescaped;
}

class GmlTokeniser {
 public:
  explicit GmlTokeniser(std::string_view text) : rest_(text) {}

  Size get_line() const { return line_; }

  // A key, a number, a bracket, or a string with its quotes. Empty at the end.
  std::string_view read_token() {
    constexpr std::string_view kSpace = " \t\n";
    consume_bytes(rest_.find_first_not_of(kSpace));
    while (rest_.starts_with('#')) {
      consume_bytes(rest_.find('\n'));
      consume_bytes(rest_.find_first_not_of(kSpace));
    }
    if (!rest_.starts_with('"')) {
      return consume_bytes(std::max<std::size_t>(rest_.find_first_of(" \t\n[]"), 1));
    }
    const std::size_t close = rest_.find('"', 1);
    if (close == std::string_view::npos) throw_gml_error(line_, "a string has no closing quote");
    return consume_bytes(close + 1);
  }

  // Calls visit(key, value) up to the end of the open list. Where the value is "[", visit reads or
  // skips that list.
  template <class Visit>
  void read_list(std::string_view end, const Visit& visit) {
    for (std::string_view key; (key = read_token()) != end;) {
      const std::string_view value = read_token();
      if (value.empty() || value == "]" || key == "[" || key == "]") {
        throw_gml_error(line_, "it is truncated, or is not GML");
      }
      visit(key, value);
    }
  }

  void skip_value(std::string_view value) {
    for (Size depth = Size(value == "["); depth > 0;) {
      value = read_token();
      if (value.empty()) throw_gml_error(line_, "it is truncated");
      depth += Size(value == "[") - Size(value == "]");
    }
  }

 private:
  std::string_view consume_bytes(std::size_t count) {
    const std::string_view consumed = rest_.substr(0, count);
    rest_.remove_prefix(consumed.size());
    line_ += std::ranges::count(consumed, '\n');
    return consumed;
  }

  std::string_view rest_;
  Size line_ = 1;
};

// Appends `element` to a field of the form "[a, b, c]". An element with a separator is quoted.
void append_list_element(std::string& list, std::string_view element) {
  list.pop_back();
  if (list.size() > 1) list += ", ";
  const char* quote = element.find_first_of(",[]") == std::string_view::npos ? ""
                      : element.contains('"')                                ? "'"
                                                                             : "\"";
  list.append(quote).append(element).append(quote).append("]");
}

// The attributes of the nodes, or of the edges.
class GmlElements {
 public:
  // Reader version 1 kept only the first value of a repeated key.
  explicit GmlElements(bool reads_lists) : reads_lists_(reads_lists) {}

  const std::vector<Size>& get_lines() const { return lines_; }

  // Reads one element, and adds the keys of its nested lists to `nested_keys`.
  void read_element(GmlTokeniser& tokens, StringIndex& nested_keys) {
    constexpr Size kMaxKeyCount = 10'000;
    lines_.push_back(tokens.get_line());
    std::map<Index, std::vector<std::string>> values_by_column;
    tokens.read_list("]", [&](std::string_view key, std::string_view value) {
      if (value == "[") {
        nested_keys.add(key);
        return tokens.skip_value(value);
      }
      const Index column = keys_.add(key);
      if (column == kMaxKeyCount) throw Error("it has more than the limit of 10,000 attributes");
      if (column == std::ssize(columns_)) {
        columns_.emplace_back(std::string(key));
        list_rows_.emplace_back();
      }
      values_by_column[column].push_back(unescape_text(trim_whitespace(value, "\"")));
    });
    const Size row = std::ssize(lines_) - 1;
    for (const auto& [column, values] : values_by_column) {
      // NetworkX writes this marker before the only element of a list.
      const bool has_marker = values[0] == "_networkx_list_start";
      if (!reads_lists_ || (values.size() == 1 && !has_marker)) {
        columns_[column].set(row, values[0]);
        continue;
      }
      std::string list = "[]";
      for (std::size_t i = has_marker; i < values.size(); ++i) append_list_element(list, values[i]);
      columns_[column].set(row, list);
      list_rows_[column].push_back(row);
    }
  }

  // Removes the column `key`, and returns its fields, which are blank if there is no such column.
  std::vector<std::string> extract_fields(std::string_view key) {
    const std::optional<Index> column = keys_.find(key);
    if (!column) return std::vector<std::string>(lines_.size());
    if (!list_rows_[*column].empty()) {
      throw_gml_error(lines_[list_rows_[*column][0]], fmt::format("the key {:?} is repeated", key));
    }
    extracted_columns_.push_back(*column);
    const std::vector<std::string_view> fields = columns_[*column].get_fields(std::ssize(lines_));
    return {fields.begin(), fields.end()};
  }

  // Removes the column `key`, and returns the index of each of its fields in `ids`.
  std::vector<Index> extract_ids(std::string_view key, StringIndex& ids) {
    std::vector<Index> indices;
    for (const std::string& id : extract_fields(key)) {
      if (id.empty()) {
        throw_gml_error(lines_[indices.size()], fmt::format("the {} is missing", key));
      }
      indices.push_back(ids.add(id));
    }
    return indices;
  }

  // In a column with lists, a single value becomes a list of one element.
  std::vector<Column> release_columns() {
    std::vector<Column> columns;
    for (Index i = 0; i < std::ssize(columns_); ++i) {
      if (std::ranges::contains(extracted_columns_, i)) continue;
      if (list_rows_[i].empty()) {
        columns.push_back(std::move(columns_[i]));
        continue;
      }
      Column& lists = columns.emplace_back(columns_[i].name);
      const std::vector<std::string_view> fields = columns_[i].get_fields(std::ssize(lines_));
      for (Size row = 0; row < std::ssize(fields); ++row) {
        std::string list = "[]";
        if (fields[row].empty() || std::ranges::binary_search(list_rows_[i], row)) {
          list = fields[row];
        } else if (fields[row] != "[]" && fields[row] != "()") {  // NetworkX's empty lists
          append_list_element(list, fields[row]);
        }
        lists.set(row, list);
      }
    }
    return columns;
  }

 private:
  bool reads_lists_;
  StringIndex keys_;
  std::vector<Column> columns_;
  std::vector<std::vector<Size>> list_rows_;  // for each column
  std::vector<Index> extracted_columns_;
  std::vector<Size> lines_;
};

Direction parse_gml_direction(std::string_view value) {
  return value == "0" ? Direction::undirected : Direction::directed;
}

}  // namespace

ParsedFile read_gml(std::string_view text, const GraphFiles& options) {
  GmlTokeniser tokens(text);
  const bool reads_lists = !options.like || options.like->reader_version > 1;
  GmlElements nodes(reads_lists);
  GmlElements edges(reads_lists);
  StringIndex nested_keys;
  Direction direction = Direction::undirected;  // GML's default, on which NetworkX relies
  bool is_multigraph = false;
  Size graph_count = 0;
  tokens.read_list("", [&](std::string_view outer_key, std::string_view outer_value) {
    if (outer_key != "graph" || outer_value != "[") return tokens.skip_value(outer_value);
    ++graph_count;
    tokens.read_list("]", [&](std::string_view key, std::string_view value) {
      if (key == "directed") direction = parse_gml_direction(value);
      if (key == "multigraph") is_multigraph = value != "0";
      if (value != "[" || (key != "node" && key != "edge")) return tokens.skip_value(value);
      (key == "node" ? nodes : edges).read_element(tokens, nested_keys);
    });
  });
  if (graph_count != 1) throw Error(fmt::format("expected 1 GML graph, found {}", graph_count));

  ParsedFile contents;
  contents.lines = nodes.get_lines();
  const std::vector<Index> indices = nodes.extract_ids("id", contents.ids);
  for (Index i = 0; i < std::ssize(indices); ++i) {
    if (indices[i] == i) continue;
    throw Error(fmt::format("lines {} and {} both have the node {:?}", contents.lines[indices[i]],
                            contents.lines[i], contents.ids[indices[i]]));
  }
  const std::vector<Index> sources = edges.extract_ids("source", contents.ids);
  const std::vector<Index> targets = edges.extract_ids("target", contents.ids);
  EdgeAttributes attributes{{}, edges.get_lines(), {}};
  for (const std::string& is_directed : edges.extract_fields("directed")) {
    contents.edges.push_back({sources[contents.edges.size()], targets[contents.edges.size()]});
    attributes.directions.emplace_back(is_directed.empty() ? direction
                                                           : parse_gml_direction(is_directed));
  }
  // NetworkX numbers parallel edges with "key".
  if (is_multigraph && !is_column_requested("key", options)) edges.extract_fields("key");
  attributes.columns = edges.release_columns();
  contents.columns = nodes.release_columns();
  set_edge_attributes(contents, std::move(attributes), direction, options);
  if (nested_keys.size() > 0) {
    std::vector<std::string> names(nested_keys.size());
    for (Index i = 0; i < nested_keys.size(); ++i) names[i] = nested_keys[i];
    contents.diagnostics.add_information("nested attributes are left out: " +
                                         format_name_list(names));
  }
  if (!apply_id_option(contents, options) && options.id.empty() && contents.rename_nodes("label")) {
    contents.diagnostics.add_information(
        "the nodes' labels are their ids; `id=id` would keep the integer ids");
  }
  return contents;
}

}  // namespace hopgrad
