#include "datasets/formats/parsed_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "datasets/text/names.hpp"
#include "kernels/error.hpp"

namespace hopgrad {

LabelList LabelList::from_column(Column column) {
  column.convert_to_strings();
  LabelList labels{.names = std::move(column.dictionary), .members = {}, .column = column.name};
  for (Index row = 0; row < std::ssize(column.codes); ++row) {
    if (column.codes[row] != Column::kBlank) labels.members.push_back({column.codes[row], row});
  }
  return labels;
}

void complete_columns(std::span<Column> columns, Size row_count, std::span<const Size> lines) {
  const auto index = std::make_shared<LineIndex>();
  for (Size row = 0; row < std::ssize(lines); ++row) index->add_row(row, lines[row]);
  for (Size position = 0; Column& column : columns) {
    if (column.lines) continue;
    if (column.type == ValueType::string) column.codes.resize(row_count, Column::kBlank);
    column.lines = index;
    if (column.position == 0) column.position = position++;
  }
}

void ParsedFile::record_role(const Column& column, std::string_view role) {
  constexpr Size kShownRowCount = 3;
  ColumnRole entry{column.name, role, kValueTypeNames[std::size_t(column.type)], column.position};
  for (Size row = 0; row < std::min(kShownRowCount, column.get_row_count()); ++row) {
    entry.first_values.push_back(column.format_value(row));
  }
  file.columns.push_back(std::move(entry));
}

void ParsedFile::drop_ignored_columns(std::vector<Column>& candidates, const GraphFiles& options) {
  std::erase_if(candidates, [&](const Column& column) {
    return options.ignores_column(column.name) && (record_role(column, "ignored"), true);
  });
}

void ParsedFile::set_edge_columns(std::vector<Column> attributes,
                                  const std::vector<Size>& edge_lines) {
  edge_columns = std::move(attributes);
  complete_columns(edge_columns, std::ssize(edge_lines), edge_lines);
  has_optional_weights = true;
}

bool ParsedFile::rename_nodes(std::string_view column) {
  const std::optional<Size> found = find_column(get_names(columns), column);
  if (!found) return false;
  StringIndex renamed;
  renamed.add_all(columns[*found].get_fields(ids.size()));
  if (renamed.size() < ids.size() || renamed.find("")) return false;
  ids = std::move(renamed);
  record_role(take_column(columns, *found), "id");
  return true;
}

bool ParsedFile::take_ids_from(const GraphFiles& options) {
  const std::string& name = options.id.empty() && options.like ? options.like->id : options.id;
  if (name.empty() || !find_column(get_names(columns), name)) return name == "id";
  if (rename_nodes(name)) return true;
  throw Error(
      fmt::format("{:?} cannot be the id, since it is blank or the same for some nodes", name));
}

void check_claimed_rows(Size rows, Size entries) {
  constexpr Size kMaxEmptyRows = 1 << 22;
  if (rows < 0 || rows > std::min(kMaxIndex - 1, kMaxEmptyRows + 2 * entries)) {
    throw Error(
        fmt::format("it claims {} rows or columns, but has only {} entries", rows, entries));
  }
}

}  // namespace hopgrad
