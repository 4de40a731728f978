#include "datasets/formats/edge_lists.hpp"

#include <algorithm>

#include "datasets/text/records.hpp"
#include "datasets/text/text.hpp"

namespace hopgrad {
namespace {

bool is_blank_or_comment(std::string_view line) { return line.empty() || line.starts_with('#'); }

// Removes and returns the text up to the first `separator` outside Python's quotes and brackets.
std::string_view take_python_item(std::string_view& text, char separator) {
  std::size_t end = 0;
  char quote = 0;
  for (int depth = 0; end < text.size() && (quote != 0 || depth > 0 || text[end] != separator);
       ++end) {
    const char c = text[end];
    if (quote != 0) {
      end += std::size_t(c == '\\');
      if (c == quote) quote = 0;
    } else if (c == '\'' || c == '"') {
      quote = c;
    } else {
      depth += int(std::string_view("([{").contains(c)) - int(std::string_view(")]}").contains(c));
    }
  }
  std::string_view item = trim_whitespace(text.substr(0, end));
  text.remove_prefix(std::min(end + 1, text.size()));
  if (item.starts_with("np.") && item.ends_with(')')) {  // NumPy 2 prints np.float64(0.5)
    item = item.substr(0, item.size() - 1).substr(item.find('(') + 1);
  }
  if (item == "None") return "";
  const bool is_quoted =
      item.size() > 1 && (item[0] == '\'' || item[0] == '"') && item.back() == item[0];
  return is_quoted ? item.substr(1, item.size() - 2) : item;
}

}  // namespace

bool has_attribute_dictionaries(std::string_view text) {
  std::string_view line;
  while (!text.empty() && is_blank_or_comment(line)) line = trim_whitespace(take_line(text));
  const std::size_t brace = line.find('{');
  return line.ends_with('}') && brace != line.npos && brace >= 4 &&
         std::string_view(" \t,;|").contains(line[brace - 1]) &&
         split_list(line.substr(0, brace), line.substr(brace - 1, 1)).size() == 2;
}

ParsedFile read_networkx_edges(std::string_view text) {
  constexpr Size kMaxAttributeCount = 256;
  ParsedFile file;
  StringIndex names;
  std::vector<Column> columns;
  std::vector<Size> lines;
  for (Size line_number = 1; !text.empty(); ++line_number) {
    const std::string_view line = trim_whitespace(take_line(text));
    if (is_blank_or_comment(line)) continue;
    if (!has_attribute_dictionaries(line)) {
      throw_at_line(line_number, "expected two ids and a dictionary, as on the first line");
    }
    const std::size_t brace = line.find('{');
    const std::vector<Index> ends =
        file.ids.add_all(split_list(line.substr(0, brace), line.substr(brace - 1, 1)));
    for (std::string_view items = line.substr(brace + 1, line.size() - brace - 2);
         !trim_whitespace(items).empty();) {
      const std::string_view name = take_python_item(items, ':');
      const Index column = names.add(name);
      if (column == kMaxAttributeCount) {
        throw_at_line(line_number, "the edges have more attributes than the limit of 256");
      }
      if (column == std::ssize(columns)) columns.emplace_back(std::string(name));
      columns[column].set(std::ssize(lines), take_python_item(items, ','));
    }
    file.edges.push_back({ends[0], ends[1]});
    lines.push_back(line_number);
  }
  file.set_edge_columns(std::move(columns), lines);
  return file;
}

ParsedFile read_sif(std::string_view text) {
  ParsedFile file;
  Column relations("type");
  std::vector<Size> lines;
  // Tabs anywhere make spaces part of the ids.
  for_each_block({text, text.contains('\t') ? '\t' : ' '}, [&](const Records& rows) {
    for (Size row = 0; row < rows.size(); ++row) {
      std::vector<std::string_view> fields(std::from_range, rows.get_fields(row));
      while (fields.back().empty()) fields.pop_back();
      if (fields.size() == 2 || std::ranges::contains(fields, "")) {
        throw_at_line(rows.line(row), "expected a source, a relation and a target");
      }
      const Index source = file.ids.add(fields[0]);
      for (std::size_t i = 2; i < fields.size(); ++i) {
        relations.set(std::ssize(lines), fields[1]);
        file.edges.push_back({source, file.ids.add(fields[i])});
        lines.push_back(rows.line(row));
      }
    }
    return true;
  });
  file.set_edge_columns({std::move(relations)}, lines);
  return file;
}

}  // namespace hopgrad
