#include "tools/python/tables.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "kernels/error.hpp"

namespace hopgrad::python {
namespace {

Column& append_column(Table& table, Column column) {
  if (!table.columns.empty() && column.get_row_count() != table.get_row_count()) {
    throw Error(fmt::format("{:?} must have {} rows, got {}", column.name, table.get_row_count(),
                            column.get_row_count()));
  }
  column.position = std::ssize(table.columns);
  return table.columns.emplace_back(std::move(column));
}

void add_number_column(Table& table, const std::string& name, const InputArray<double>& values,
                       bool is_time) {
  Column& column = append_column(table, {name, to_vector(values)});
  if (is_time) column.type = ValueType::time;
  column.is_verbatim = !is_time && std::ranges::all_of(column.numbers, [](double x) {
    return std::abs(x) < 1e15 ? x == double(Size(x)) : std::isnan(x);
  });
}

// A code of -1 is a missing value, and so is an empty string. `strings` may have duplicates.
void add_string_column(Table& table, const std::string& name, const InputArray<Index>& codes,
                       const std::vector<std::string_view>& strings) {
  if (std::ranges::any_of(strings, [](std::string_view text) { return text.contains('\0'); })) {
    throw Error(fmt::format("a value of {:?} contains a NUL character", name));
  }
  Column column(name);
  const std::vector<Index> new_codes = column.dictionary.add_all_but_blanks(strings);
  column.codes = to_vector(codes);
  for (Index& code : column.codes) code = code < 0 ? Column::kBlank : new_codes.at(code);
  append_column(table, std::move(column));
}

void check_choice(std::string_view option, const std::string& value,
                  std::initializer_list<std::string_view> choices) {
  if (std::ranges::contains(choices, value)) return;
  throw Error(
      fmt::format("`{}` must be '{}', got {:?}", option, fmt::join(choices, "' or '"), value));
}

TableOptions parse_layout(const nlohmann::json& json) {
  TableOptions layout{.encoding = json.value("encoding", "UTF-8")};
  if (json.contains("header")) layout.header = json["header"].get<bool>();
  if (json.contains("delimiter")) {
    const std::string text = json["delimiter"];
    if (text.empty() || text.find_first_of("\"\r\n") != text.npos) {
      throw Error(fmt::format(
          "`delimiter` must not be empty or contain a quote or a line break, got {:?}", text));
    }
    layout.delimiter = text == "tab" ? "\t" : text;
  }
  if (json.contains("decimal")) {
    const std::string text = json["decimal"];
    check_choice("decimal", text, {".", ","});
    layout.decimal = text[0];
  }
  if (json.contains("date_order")) {
    check_choice("date_order", json["date_order"], {"dmy", "mdy"});
    layout.is_day_first = json["date_order"] == "dmy";
  }
  return layout;
}

}  // namespace

GraphFiles parse_read_options(const std::string& text) {
  const auto json = nlohmann::json::parse(text);
  const auto get_string = [&](const char* key) { return json.value(key, ""); };
  GraphFiles options{.nodes = get_string("nodes"),
                     .labels = get_string("labels"),
                     .features = get_string("features"),
                     .split = get_string("split"),
                     .source = get_string("source"),
                     .target = get_string("target"),
                     .weight = get_string("weight"),
                     .edge_type = get_string("edge_type"),
                     .time = get_string("time"),
                     .id = get_string("id"),
                     .label_id = get_string("label_id"),
                     .label = get_string("label"),
                     .ignore = json.value("ignore", std::vector<std::string>()),
                     .unknown_labels = json.value("unknown", std::vector<std::string>()),
                     .default_label = get_string("default_label"),
                     .layout = parse_layout(json),
                     .direction = std::nullopt,
                     .id_namespace = get_string("namespace")};
  const nlohmann::json column_types = json.value("column_type", nlohmann::json::object());
  for (const auto& [name, value] : column_types.items()) {
    const std::string type = value;
    check_choice("column_type", type, {"number", "category", "time", "tags"});
    options.column_types.emplace_back(
        name, ColumnType(std::ranges::find(kColumnTypeNames, type) - kColumnTypeNames.begin()));
  }
  if (json.contains("label_separator")) options.label_separator = get_string("label_separator");
  if (json.contains("task")) {
    check_choice("task", json["task"], {"classification"});
    options.task = Task::classification;
  }
  if (json.contains("directed")) {
    options.direction = json["directed"].get<bool>() ? Direction::directed : Direction::undirected;
  }
  if (json.contains("bipartite")) options.bipartite = json["bipartite"].get<bool>();
  return options;
}

void bind_tables(nb::module_& module) {
  nb::class_<Table>(module, "Table")
      .def(nb::init<>())
      .def_rw("has_header", &Table::has_header)
      .def("add_numbers", add_number_column)
      .def("add_strings", add_string_column);
}

}  // namespace hopgrad::python
