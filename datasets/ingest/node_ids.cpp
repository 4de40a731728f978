#include "datasets/ingest/node_ids.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "datasets/ingest/endpoint_names.hpp"
#include "datasets/text/names.hpp"
#include "datasets/text/numbers.hpp"
#include "kernels/error.hpp"

namespace hopgrad {
namespace {

// How well a column could hold the ids, from a sample of its rows.
struct IdFit {
  Size column;
  double known_fraction = 0, distinct_fraction = 0;

  IdFit(const Table& table, Size index, const GraphIds& graph) : column(index) {
    constexpr Size kSampleSize = 4096;
    const Column& values = table.columns[index];
    const Size stride = 1 + table.get_row_count() / kSampleSize;
    StringIndex distinct;
    double sample_size = 0;
    for (Size row = 0; row < table.get_row_count(); row += stride, ++sample_size) {
      const std::string id = values.format_value(row);
      known_fraction += double(graph.contains(id));
      distinct.add(id);
    }
    known_fraction /= std::max(sample_size, 1.0);
    distinct_fraction = double(distinct.size()) / std::max(sample_size, 1.0);
  }
};

// Whether the graph's ids are row numbers, and the last is that of the table's last row or, with
// `allows_more_rows`, of an earlier one.
bool fits_row_numbers(const Table& table, const GraphIds& graph, bool allows_more_rows) {
  const StringIndex& ids = graph.files[0].ids;
  double max_id = -1;
  for (Index i = 0; i < ids.size(); ++i) {
    if (!std::ranges::all_of(ids[i], [](char c) { return c >= '0' && c <= '9'; })) return false;
    max_id = std::max(max_id, parse_number(ids[i]).value_or(INFINITY));
  }
  return max_id + 1 == double(table.get_row_count()) ||
         (allows_more_rows && max_id >= 0 && max_id < double(table.get_row_count()) &&
          ids.find("0"));
}

// Returns nothing if the rows are in the order of the nodes.
std::optional<Size> find_id_column(const Table& table, const IdRequest& request,
                                   const GraphFiles& options, const GraphIds& graph) {
  const std::vector<std::string> names = get_names(table.columns);
  if (!request.name.empty()) return require_column(names, request.name);
  const std::string_view model_name = options.like ? options.like->id : options.id;
  std::vector<Size> named;
  for (const std::string_view alias :
       std::array<std::string_view, 6>{model_name, "id", "node", "nodeid", "vertex", "name"}) {
    if (const std::optional<Size> column = find_column(names, {alias})) named.push_back(*column);
  }
  if (graph.files.empty() || graph.files[0].ids.size() == 0) return named.empty() ? 0 : named[0];
  for (const Size column : named) {
    if (IdFit(table, column, graph).known_fraction > 0) return column;
  }
  const auto first = Size(table.has_index_column && !named.empty());
  if (options.uses_first_reader()) {
    return named.empty() || IdFit(table, first, graph).known_fraction > 0 ? first : named[0];
  }

  constexpr Size kMaxCandidateCount = 64;
  const std::vector<ColumnRole>& endpoints = graph.files[0].file.columns;
  const auto is_named_like_an_endpoint = [&](const IdFit& fit) {
    const std::string stem = EndpointName(names[fit.column]).stem;
    return table.has_header && !stem.empty() &&
           std::ranges::any_of(endpoints, [&](const ColumnRole& role) {
             return (role.use == "source" || role.use == "target") &&
                    EndpointName(role.name).stem == stem;
           });
  };
  std::vector<IdFit> likely;  // by position or name
  std::vector<IdFit> others;
  for (Size i = 0; i < std::min(std::ssize(names), kMaxCandidateCount); ++i) {
    const Column& column = table.columns[i];
    if (options.ignores_column(names[i]) || find_column({&names[i], 1}, {options.label}) ||
        (column.type != ValueType::string && !column.is_verbatim && i > 0)) {
      continue;
    }
    const IdFit fit(table, i, graph);
    const bool is_likely =
        i == Size(table.has_index_column) ||
        (table.has_header && (EndpointName(names[i]).is_id || is_named_like_an_endpoint(fit)));
    if (fit.known_fraction == 0 ||
        (fit.distinct_fraction < 0.9 && !(request.allows_repeats && is_likely))) {
      continue;
    }
    (is_likely ? likely : others).push_back(fit);
  }
  const bool is_single_column = names.size() == 1 && request.allows_repeats;
  const bool has_no_ids = std::ranges::none_of(likely, [](const IdFit& fit) {
    return fit.distinct_fraction > 0.5 || fit.known_fraction < 1;
  });
  const bool has_fractions =
      table.columns[0].type == ValueType::number && !table.columns[0].is_verbatim;
  if (named.empty() && !table.has_index_column &&
      (is_single_column || (has_no_ids && (others.empty() || !table.has_header))) &&
      (!request.allows_repeats || names.size() != 2) &&
      fits_row_numbers(table, graph, is_single_column || has_fractions)) {
    return {};
  }
  // Numbers such as ages are ids by coincidence, so they count only if nothing else fits.
  if (table.has_index_column && !others.empty() && others[0].column == 0) {
    std::erase_if(likely,
                  [&](const IdFit& fit) { return fit.known_fraction < others[0].known_fraction; });
    others.erase(others.begin() + 1, others.end());
  }
  std::vector<IdFit>& fits = likely.empty() ? others : likely;
  if (fits.empty()) return named.empty() ? 0 : named[0];
  const double best_fraction = std::ranges::max(fits, {}, &IdFit::known_fraction).known_fraction;
  std::erase_if(fits, [&](const IdFit& fit) { return fit.known_fraction < best_fraction / 2; });
  if (std::ranges::any_of(fits, is_named_like_an_endpoint)) {
    std::erase_if(fits, std::not_fn(is_named_like_an_endpoint));
  }
  if (fits.size() == 1) return fits[0].column;
  throw Error(
      fmt::format("both {:?} and {:?} hold ids of the graph; name the column of ids with `{}`",
                  names[fits[0].column], names[fits[1].column], request.option));
}

// A spreadsheet's last row may sum up the others.
void drop_total_row(Table& table, const GraphIds& graph) {
  const Size row_count = table.get_row_count();
  const std::string_view last = row_count > 1 ? table.columns[0].get_string(row_count - 1) : "";
  if (!is_one_of(ColumnName(last).plain, "total totals grandtotal sum") || graph.contains(last) ||
      table.columns.size() == 1) {
    return;
  }
  table.diagnostics.add_warning(fmt::format("{} is taken for a total, and left out",
                                            table.columns[0].format_location(row_count - 1)));
  const std::vector<Index> rows(std::from_range, view_row_indices(row_count - 1));
  for (Column& column : table.columns) column.select_rows(rows);
}

// A column, such as the one in hopgrad's own output, that gives each row's namespace.
void qualify_ids_by_column(Column& ids, std::vector<Column>& columns, ParsedFile& file,
                           const std::vector<std::string>& namespaces) {
  const std::optional<Size> found =
      find_column(get_names(columns), {"namespace", "nodetype", "type"});
  if (!found || columns[*found].dictionary.size() == 0) return;
  const Column& types = columns[*found];
  if (std::ranges::any_of(view_row_indices(types.get_row_count()), [&](Index row) {
        return !std::ranges::contains(namespaces, types.get_string(row));
      })) {
    return;
  }
  StringIndex qualified;
  for (Size row = 0; row < ids.get_row_count(); ++row) {
    ids.codes[row] = qualified.add(qualify_id(types.get_string(row), ids.get_string(row)));
  }
  ids.dictionary = std::move(qualified);
  file.record_role(take_column(columns, *found), "namespace");
}

}  // namespace

std::pair<ParsedFile, Column> take_id_column(Table table, const IdRequest& request,
                                             const GraphFiles& options, const GraphIds& graph) {
  if (!options.uses_first_reader()) drop_total_row(table, graph);
  const std::optional<Size> found = find_id_column(table, request, options, graph);
  ParsedFile file;
  file.diagnostics = std::move(table.diagnostics);
  file.decimal_separator = table.decimal_separator;
  Column ids("row");
  if (found) {
    ids = take_column(table.columns, *found);
    if (table.has_index_column && *found > 0) take_column(table.columns, 0);
    ids.convert_to_strings();
    file.record_role(ids, "id");
    const auto blank = std::ranges::find(ids.codes, Column::kBlank);
    if (blank != ids.codes.end()) ids.throw_at_row(blank - ids.codes.begin(), "an id is blank");
  } else {
    ids.dictionary = StringIndex(make_sequential_ids(table.get_row_count()));
    ids.codes.assign_range(view_row_indices(table.get_row_count()));
    ids.lines = table.columns[0].lines;
    // A skipped blank line would move all later rows to other nodes.
    const Size last_row = table.get_row_count() - 1;
    if (table.columns.size() == 1 && ids.lines &&
        ids.lines->get_line(last_row) - ids.lines->get_line(0) != last_row) {
      throw Error(
          "it has no ids, so each line must stand for one node, but some are blank; write NA for "
          "an unknown value");
    }
    file.diagnostics.add_information("it has no column of ids, so row i is the node i, from 0");
  }
  file.columns = std::move(table.columns);
  if (!graph.files.empty() && !graph.files[0].namespaces.empty()) {
    qualify_ids_by_column(ids, file.columns, file, graph.files[0].namespaces);
  }
  file.ids = std::move(ids.dictionary);
  assign_namespace(file, table.has_header ? ids.name : "", options, graph);
  return {std::move(file), std::move(ids)};
}

ParsedFile keep_distinct_rows(std::pair<ParsedFile, Column> parts) {
  auto& [file, ids] = parts;
  if (std::ranges::equal(ids.codes, view_row_indices(ids.get_row_count()))) return std::move(file);
  std::vector<Index> first_rows(file.ids.size(), -1);
  std::vector<Index> kept_rows;
  std::vector<std::string_view> kept_ids;
  for (const Index row : view_row_indices(ids.get_row_count())) {
    Index& first_row = first_rows[ids.codes[row]];
    if (first_row < 0) {
      kept_rows.push_back(first_row = row);
      kept_ids.push_back(file.ids[ids.codes[row]]);
    } else if (std::ranges::any_of(file.columns, [&](const Column& column) {
                 return column.format_value(row) != column.format_value(first_row);
               })) {
      throw Error(
          fmt::format("{} and {} both have the id {:?}, with different values; keep one of them "
                      "or, if {:?} is not the column of ids, name that with `id`",
                      ids.format_location(first_row), ids.format_location(row),
                      strip_namespace(file.ids[ids.codes[row]]), ids.name));
    }
  }
  StringIndex ordered;
  ordered.add_all(kept_ids);
  file.ids = std::move(ordered);
  for (Column& column : file.columns) {
    if (std::ssize(kept_rows) < ids.get_row_count()) column.select_rows(kept_rows);
  }
  return std::move(file);
}

bool GraphIds::contains(std::string_view id) const {
  return std::ranges::any_of(files, [&](const ParsedFile& file) {
    return file.ids.find(id) ||
           std::ranges::any_of(files[0].namespaces, [&](const std::string& name) {
             return file.ids.find(qualify_id(name, id)).has_value();
           });
  });
}

void assign_namespace(ParsedFile& file, std::string_view column_name, const GraphFiles& options,
                      const GraphIds& graph) {
  if (graph.files.empty() || file.ids.size() == 0 || file.ids[0].contains('\0')) return;
  const std::vector<std::string>& namespaces = graph.files[0].namespaces;
  if (namespaces.empty()) return;
  const StringIndex& known = graph.files[0].ids;
  std::optional<Size> chosen =
      find_column(namespaces, {EndpointName(column_name).get_namespace("")});
  if (!chosen) chosen = find_column(namespaces, {options.id_namespace});
  const auto find_namespaces = [&](std::string_view id) {
    return std::vector(std::from_range,
                       view_row_indices(std::ssize(namespaces)) | std::views::filter([&](Index i) {
                         return known.find(qualify_id(namespaces[i], id)).has_value();
                       }));
  };
  std::vector<Size> match_counts(namespaces.size());
  std::string_view ambiguous_id;
  for (Index i = 0; i < file.ids.size() && !chosen; ++i) {
    const std::vector<Index> matches = find_namespaces(file.ids[i]);
    for (const Index match : matches) ++match_counts[match];
    if (matches.size() > 1) ambiguous_id = file.ids[i];
  }
  if (!ambiguous_id.empty()) {
    throw Error(
        fmt::format("its id {:?} could belong to {}; name the column of ids after one of them, or "
                    "set `namespace`",
                    ambiguous_id, format_name_list(namespaces)));
  }
  const Size commonest = std::ranges::max_element(match_counts) - match_counts.begin();
  StringIndex qualified;
  for (Index i = 0; i < file.ids.size(); ++i) {
    const std::vector<Index> matches = chosen ? std::vector<Index>() : find_namespaces(file.ids[i]);
    qualified.add(qualify_id(namespaces[matches.empty() ? chosen.value_or(commonest) : matches[0]],
                             file.ids[i]));
  }
  file.ids = std::move(qualified);
}

}  // namespace hopgrad
