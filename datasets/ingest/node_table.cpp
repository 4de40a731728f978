#include "datasets/ingest/node_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "datasets/ingest/node_ids.hpp"
#include "datasets/split.hpp"
#include "datasets/text/names.hpp"
#include "datasets/text/numbers.hpp"
#include "kernels/error.hpp"

namespace hopgrad {
namespace {

// True for "1", "true" or "yes", and false for their opposites.
std::optional<bool> parse_boolean(std::string_view text) {
  const std::string value = canonicalise_value(text);
  if (is_one_of(value, "1 true yes t y")) return true;
  return is_one_of(value, "0 false no f n") ? std::optional(false) : std::nullopt;
}

bool has_indicator_columns(const std::vector<Column>& columns) {
  const auto is_indicator = [](const Column& column) {
    return std::ranges::all_of(view_row_indices(std::min<Size>(column.get_row_count(), 512)),
                               [&](Index row) {
                                 const std::string value = column.format_value(row);
                                 return is_missing_value(value) || parse_boolean(value);
                               });
  };
  return columns.size() > 1 && std::ranges::all_of(columns, is_indicator);
}

LabelList convert_indicator_columns(std::vector<Column>& columns, const Column& ids) {
  LabelList labels;
  std::vector<Size> zero_counts(ids.get_row_count());
  for (Column& column : columns) {
    column.convert_to_strings();
    std::vector<std::optional<bool>> values;
    values.reserve(column.dictionary.size());
    for (Index code = 0; code < column.dictionary.size(); ++code) {
      values.push_back(parse_boolean(column.dictionary[code]));
    }
    for (const Index row : view_row_indices(ids.get_row_count())) {
      const std::optional<bool> value =
          column.is_blank(row) ? std::nullopt : values[column.codes[row]];
      if (value == true) labels.add(ids.codes[row], column.name);
      zero_counts[row] += Size(value == false);
      if (!value && !is_missing_value(column.get_string(row))) {
        column.throw_at_row(row, fmt::format("{:?} is neither 0 nor 1", column.get_string(row)));
      }
    }
  }
  for (const Index row : view_row_indices(ids.get_row_count())) {
    if (zero_counts[row] == std::ssize(columns)) labels.empty_label_sets.push_back(ids.codes[row]);
  }
  return labels;
}

// An id with both "0" and "1" comes from two periods or sources; it does not have two labels.
void check_contradictions(const LabelList& labels, const Column& ids, const StringIndex& names) {
  std::vector<std::optional<bool>> values;
  for (Index code = 0; code < labels.names.size(); ++code) {
    values.push_back(labels.names[code] == "-1" ? std::nullopt : parse_boolean(labels.names[code]));
    if (!values.back() && labels.names[code] != "-1" && !is_missing_value(labels.names[code])) {
      return;
    }
  }
  std::vector<const NodeLabel*> first_members(names.size());
  for (const NodeLabel& member : labels.members) {
    const NodeLabel*& first = first_members[ids.codes[member.node]];
    if (!values[member.label]) continue;
    if (!first) first = &member;
    if (values[first->label] == values[member.label]) continue;
    throw Error(fmt::format(
        "{} and {} give the id {:?} the opposite labels {:?} and {:?}; keep one row for each id",
        ids.format_location(first->node), ids.format_location(member.node),
        strip_namespace(names[ids.codes[member.node]]), labels.names[first->label],
        labels.names[member.label]));
  }
}

// Returns the first row that names no subset, or nothing if `split` is complete.
std::optional<Size> parse_split_column(Column column, Split& split) {
  column.convert_to_strings();
  for (const Index row : view_row_indices(column.get_row_count())) {
    if (!add_to_split(split, row, column.get_string(row))) return row;
  }
  return {};
}

bool take_mask_columns(ParsedFile& file) {
  const std::vector<std::string> names = get_names(file.columns);
  const std::array masks = {find_column(names, {"trainmask", "trainingmask", "istrain"}),
                            find_column(names, {"valmask", "validmask", "validationmask", "isval",
                                                "isvalid", "isvalidation"}),
                            find_column(names, {"testmask", "istest"})};
  if (!masks[0] || (!masks[1] && !masks[2] && ColumnName(names[*masks[0]]).plain == "istrain")) {
    return false;
  }
  Split& split = file.split.emplace();
  std::vector<bool> is_taken(file.columns[0].get_row_count());
  for (std::size_t subset = 0; subset < masks.size(); ++subset) {
    if (!masks[subset]) continue;
    const Column& column = file.columns[masks[subset].value_or(0)];
    file.record_role(column, "split");
    for (const Index row : view_row_indices(column.get_row_count())) {
      const std::string text = column.format_value(row);
      const std::optional<bool> value = parse_boolean(text);
      if (!value && !is_missing_value(text)) {
        column.throw_at_row(
            row, fmt::format("{:?} in {:?} is neither true nor false", text, column.name));
      }
      if (value != true) continue;
      if (is_taken[row]) {
        column.throw_at_row(row, fmt::format("{:?} and another mask are both true", column.name));
      }
      is_taken[row] = true;
      (split.*kSplitSubsets[subset]).push_back(row);
    }
  }
  for (Size i = std::ssize(names); i-- > 0;) {
    if (std::ranges::contains(masks, i)) take_column(file.columns, i);
  }
  return true;
}

}  // namespace

ParsedFile convert_node_table(Table table, const GraphFiles& options, const GraphIds& graph) {
  return keep_distinct_rows(
      take_id_column(std::move(table), {options.id, "id", false}, options, graph));
}

ParsedFile convert_label_table(Table table, const GraphFiles& options, const GraphIds& graph) {
  const bool has_id_column = find_column(get_names(table.columns), {options.id}).has_value();
  const IdRequest request{options.label_id.empty() && (has_id_column || options.nodes.empty())
                              ? options.id
                              : options.label_id,
                          "label_id", true};
  auto [file, ids] = take_id_column(std::move(table), request, options, graph);
  std::vector<Column> columns = std::exchange(file.columns, {});
  file.drop_ignored_columns(columns, options);
  if (columns.empty() && !options.default_label.empty()) {  // a list of the positive nodes
    LabelList& labels = file.labels.emplace();
    for (const Index node : ids.codes) labels.add(node, options.default_label == "1" ? "0" : "1");
    return std::move(file);
  }
  if (columns.empty()) {
    throw Error(
        "it needs a column of ids and one of labels; for a list of the positive nodes, set "
        "`default_label=0`");
  }
  const std::vector<std::string> names = get_names(columns);
  const std::optional<Size> named =
      options.label.empty() ? find_column(names, {"label", "class", "labels", "category", "group"})
                            : require_column(names, options.label);
  if (!named && has_indicator_columns(columns)) {
    for (const Column& column : columns) file.record_role(column, "label");
    file.labels = convert_indicator_columns(columns, ids);
    return std::move(file);
  }
  if (!named && columns.size() > 1) {
    file.diagnostics.add_warning(
        fmt::format("only {:?} is taken for the label, since not all columns hold only 0 and 1; "
                    "name the column with `label`",
                    names[0]));
  }
  for (Size i = 0; i < std::ssize(columns); ++i) {
    file.record_role(columns[i], i == named.value_or(0) ? "label" : "not used");
  }
  LabelList labels = LabelList::from_column(std::move(columns[named.value_or(0)]));
  if (parse_number(labels.column)) labels.column.clear();
  if (!options.uses_first_reader()) check_contradictions(labels, ids, file.ids);
  for (NodeLabel& member : labels.members) member.node = ids.codes[member.node];
  file.labels = std::move(labels);
  return std::move(file);
}

ParsedFile convert_split_table(Table table, const GraphFiles& options, const GraphIds& graph) {
  // The split that hopgrad writes calls its column "id", whatever `options.id` says.
  const std::string inferred;
  ParsedFile file =
      keep_distinct_rows(take_id_column(std::move(table), {inferred, "id", false}, options, graph));
  if (!take_mask_columns(file)) {
    if (file.columns.empty()) {
      throw Error("it needs a column of ids and one of train, validation or test");
    }
    const Column& column = file.columns[find_column(get_names(file.columns), "split").value_or(0)];
    file.record_role(column, "split");
    if (const std::optional<Size> row = parse_split_column(column, file.split.emplace())) {
      column.throw_at_row(
          *row, fmt::format("{:?} is not train, validation or test", column.format_value(*row)));
    }
  }
  file.columns.clear();
  return file;
}

bool take_split_columns(ParsedFile& file) {
  const std::optional<Size> found = find_column(get_names(file.columns), "split");
  Split split;
  if (!found || parse_split_column(file.columns[*found], split)) return take_mask_columns(file);
  file.split = std::move(split);
  file.record_role(take_column(file.columns, *found), "split");
  return true;
}

}  // namespace hopgrad
