#include "datasets/ingest/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "datasets/formats/delimited.hpp"
#include "datasets/ingest/delimiter.hpp"
#include "datasets/ingest/endpoint_names.hpp"
#include "datasets/text/names.hpp"
#include "datasets/text/numbers.hpp"
#include "datasets/text/times.hpp"
#include "kernels/error.hpp"

namespace hopgrad {
namespace {

using FieldList = std::span<const std::string_view>;

bool is_measurement(std::string_view text) { return is_numeric_field(text) || is_time_text(text); }

bool is_usual_id_name(std::string_view name) {
  const ColumnName parsed(name);
  return parsed.type == "id" || is_one_of(parsed.plain, "id node nodeid vertex name");
}

// Whether the first word of some line of several is a known id, and no such line is one as a whole.
bool has_known_first_word(std::string_view text, const KnownId& is_known_id) {
  bool is_found = false;
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    if (!line.contains(' ')) continue;
    if (is_known_id(line)) return false;
    is_found = is_found || is_known_id(line.substr(0, line.find(' '))) ||
               is_numeric_field(line.substr(0, line.find(' ')));
  }
  return is_found;
}

// "user17" and "user203" both become "user0".
std::string compute_pattern(std::string_view id) {
  std::string pattern;
  for (const char c : id) {
    const bool is_digit = c >= '0' && c <= '9';
    if (!is_digit || !pattern.ends_with('0')) pattern += is_digit ? '0' : c;
  }
  return pattern;
}

class LayoutInference {
 public:
  LayoutInference(Text text, const GraphFiles& options, const LayoutHints& hints)
      : options_(options), hints_(hints), text_(std::move(text)), reading_(infer_delimiter()) {}

  Table read_table() {
    if (reading_.width > kMaxTableColumnCount) {
      throw Error(fmt::format("its rows have {} fields; the limit is {}", reading_.width,
                              kMaxTableColumnCount));
    }
    for (Size column = 1; column <= reading_.width; ++column) {
      names_.push_back(std::to_string(column));
    }
    skip_titles();
    if (first_row_ == reading_.head.size() && !has_header_) throw Error("it has no rows");
    check_widths();
    if (!has_header_ && options_.layout.header != false) infer_header();

    Table table = read_delimited_table(make_layout());
    // Spreadsheets save columns that were only formatted.
    while (std::ssize(table.columns) > hints_.id_column_count &&
           is_unnamed_and_blank(table.columns.back())) {
      table.columns.pop_back();
    }
    table.has_header = has_header_;
    table.has_index_column = has_index_column_;
    if (!title_lines_.empty()) {
      table.diagnostics.add_warning(
          fmt::format("lines taken for a title: {}", fmt::join(title_lines_, ", ")));
    }
    return table;
  }

 private:
  Reading infer_delimiter() {
    std::optional<std::string> given = options_.layout.delimiter;
    if (!given) {  // MovieLens
      std::string_view rest = text_.get_view();
      const std::string_view line = take_line(rest);
      const std::size_t end = line.find("::");
      if (end != line.npos && is_numeric_field(line.substr(0, end)) &&
          (rest.empty() || take_line(rest).contains("::"))) {
        given = "::";
      }
    }
    if (given && given->size() > 1) text_ = replace_delimiter(text_, *given);
    const std::string_view text = text_.get_view();
    if (given) return {text, given->size() == 1 ? given->front() : kUnitSeparator};

    std::optional<Reading> best;
    std::exception_ptr open_quote;
    for (const char candidate : {'\t', ';', ',', '|', ' '}) {
      try {
        Reading reading(text, candidate);
        if (reading.splits_most_rows()) {
          best = best ? choose_reading(std::move(*best), std::move(reading)) : std::move(reading);
        }
      } catch (const OpenQuoteError&) {
        open_quote = std::current_exception();
      }
    }
    if (!best && open_quote) std::rethrow_exception(open_quote);
    // In a bare list of ids, spaces may belong to the ids.
    if (best && best->delimiter == ' ' && hints_.id_column_count == 1 && hints_.is_known_id &&
        !has_known_first_word(text, hints_.is_known_id) &&
        (best->head.width(0) == 1 || !contains_role_names(best->head.get_fields(0)))) {
      best.reset();
    }
    return best ? std::move(*best) : Reading(text, ',');
  }

  FieldList get_row(Size row) const { return reading_.head.get_fields(row); }
  auto get_rows_below(Size row) const {
    return std::views::iota(std::min(row + 1, reading_.head.size()), reading_.head.size());
  }

  std::string_view get_text_from_line(Size line) const {
    std::string_view rest = text_.get_view();
    for (Size skipped = 1; skipped < line; ++skipped) take_line(rest);
    return rest;
  }

  // A number may stand for a column's position, and so says nothing about a header.
  bool contains_role_names(FieldList fields) const {
    const std::vector<std::string> names(fields.begin(), fields.end());
    if (std::ranges::any_of(hints_.given_names, [&](const std::string& name) {
          return !is_numeric_field(name) && find_column(names, {std::string_view(name)});
        })) {
      return true;
    }
    const std::string_view model_name = !options_.like ? ""
                                        : hints_.id_column_count == 2
                                            ? options_.like->source.c_str()
                                            : options_.like->id.c_str();
    if (!is_numeric_field(model_name) && find_column(names, {model_name})) return true;
    return hints_.id_column_count == 2 ? contains_endpoint_names(fields)
                                       : std::ranges::any_of(fields, is_usual_id_name);
  }

  // A title is words above the table, in fewer fields or, where spaces separate them, in more.
  void skip_titles() {
    for (; first_row_ < reading_.head.size(); ++first_row_) {
      const FieldList fields = get_row(first_row_);
      const Size filled_count = std::ssize(fields) - std::ranges::count(fields, "");
      if (is_numeric_field(fields[0]) || fields[0].empty() || take_short_header()) return;
      const bool is_above_header =
          first_row_ + 1 < reading_.head.size() && contains_role_names(get_row(first_row_ + 1));
      const bool is_misfit =
          std::ssize(fields) != reading_.width && (reading_.delimiter == ' ' || is_above_header);
      const bool is_caption =
          is_above_header && filled_count < reading_.width && !contains_role_names(fields);
      if (!(filled_count == 1 && reading_.width > 1) && !is_misfit && !is_caption) return;
      title_lines_.push_back(reading_.head.line(first_row_));
    }
  }

  // R omits the name of its row names, and some logs give one name to all their last columns.
  bool take_short_header() {
    const FieldList fields = get_row(first_row_);
    const Size missing_count = reading_.width - std::ssize(fields);
    const auto rows = get_rows_below(first_row_);
    if (missing_count < 1 || fields.size() < 2 || rows.empty() || options_.layout.header == false ||
        std::ranges::any_of(fields, is_numeric_field) || std::ranges::contains(fields, "") ||
        contains_role_names(get_row(rows[0])) ||
        std::ranges::any_of(
            rows, [&](Size row) { return std::ssize(get_row(row)) != reading_.width; })) {
      return false;
    }
    const bool is_quoted = get_text_from_line(reading_.head.line(first_row_)).starts_with('"');
    if (!contains_role_names(fields) && !(is_quoted && missing_count == 1)) return false;
    std::set<std::string_view> first_values;
    for (const Size row : rows) first_values.insert(get_row(row)[0]);
    has_index_column_ = missing_count == 1 && first_values.size() == rows.size();
    if (std::ranges::all_of(rows, [&](Size row) { return get_row(row).back().empty(); })) {
      has_index_column_ = false;  // every row ends in a delimiter
    } else if (!has_index_column_) {
      for (Size i = 0; i <= missing_count; ++i) {
        names_[fields.size() - 1 + i] = fmt::format("{}[{}]", fields.back(), i);
      }
      return take_header(fields.first(fields.size() - 1)), true;
    }
    return take_header(fields, Size(has_index_column_)), true;
  }

  void check_widths() const {
    const Size needed_count = hints_.id_column_count;
    if (reading_.width < needed_count) {
      throw Error(fmt::format(
          "expected at least {} columns, found {} with the delimiter {:?}; set `delimiter`",
          needed_count, reading_.width, reading_.delimiter));
    }
    for (Size row = first_row_; row < reading_.head.size(); ++row) {
      if (reading_.head.width(row) == reading_.width) continue;
      const bool is_ragged = needed_count == 2 &&
                             3 * reading_.misfit_count > reading_.head.size() &&
                             reading_.misfit_count > 2;
      throw Error(fmt::format(
          "line {} has {} fields, but most lines have {}{}", reading_.head.line(row),
          reading_.head.width(row), reading_.width,
          is_ragged ? "; if it is an adjacency list, rename it to end in .adjlist" : ""));
    }
  }

  void take_header(FieldList fields, Size first_column = 0) {
    for (Size i = 0; i < std::ssize(fields); ++i) {
      if (!fields[i].empty()) names_[first_column + i] = fields[i];
    }
    has_header_ = true;
    // Files that were concatenated repeat it.
    std::string_view rest = get_text_from_line(reading_.head.line(first_row_++));
    if (reading_.width > 1) repeated_header_ = take_line(rest);
  }

  void infer_header() {
    const FieldList first = get_row(first_row_);
    has_index_column_ = reading_.width > hints_.id_column_count && starts_with_index_name(first);
    if (!has_index_column_ && !contains_role_names(first) && take_header_from_comment()) return;
    const auto is_name = [](const std::string& name) {
      return !name.empty() && !is_numeric_field(name);
    };
    if (options_.layout.header || has_index_column_ || contains_role_names(first) ||
        std::ranges::any_of(hints_.given_names, is_name) || differs_from_other_rows()) {
      take_header(first);
    }
  }

  // An empty name, and then names or, as pandas writes them, the numbers from 0.
  static bool starts_with_index_name(FieldList fields) {
    for (std::size_t column = 1; column < fields.size(); ++column) {
      if (is_numeric_field(fields[column]) && fields[column] != std::to_string(column - 1)) {
        return false;
      }
    }
    return fields[0].empty() || fields[0] == "Unnamed: 0";
  }

  // SNAP and NumPy write the header as the last comment.
  bool take_header_from_comment() {
    const Size line = reading_.head.line(first_row_);
    std::string_view rest = get_text_from_line(line - 1);
    const std::string_view above = take_line(rest);
    if (line == 1 || !above.starts_with("# ") || above.contains('"')) return false;
    const Records comment = read_first_records({above.substr(2), reading_.delimiter});
    if (comment.size() != 1 || comment.width(0) != reading_.width ||
        !contains_role_names(comment.get_fields(0))) {
      return false;
    }
    names_.assign(comment.get_fields(0).begin(), comment.get_fields(0).end());
    return has_header_ = true;
  }

  // Whether the first row is a header, by comparison with the rows below.
  bool differs_from_other_rows() const {
    const FieldList first = get_row(first_row_);
    const Size id_count = hints_.id_column_count;
    const KnownId& is_known_id = hints_.is_known_id;
    const auto rows = get_rows_below(first_row_);
    bool has_same_lengths = true;
    bool has_same_pattern = false;
    bool has_digits_only_below = !rows.empty();
    for (Size column = 0; column < id_count; ++column) {
      const std::string_view top = first[column];
      if (top.empty() || is_measurement(top) || (is_known_id && is_known_id(top))) return false;
      for (const Size row : rows) {
        for (const std::string_view id : get_row(row).first(id_count)) {
          if (id == top) return false;
          has_same_lengths = has_same_lengths && id.size() == top.size();
        }
        const std::string pattern = compute_pattern(get_row(row)[column]);
        has_same_pattern = has_same_pattern || pattern == compute_pattern(top);
        has_digits_only_below =
            has_digits_only_below && pattern.contains('0') && !compute_pattern(top).contains('0');
      }
    }
    bool has_number_above_numbers = false;
    for (Size column = 0; column < reading_.width; ++column) {
      const auto is_filled = [&](Size row) { return !is_missing_value(get_row(row)[column]); };
      const auto is_text = [&](Size row) {
        return is_filled(row) && !is_measurement(get_row(row)[column]);
      };
      if (std::ranges::none_of(rows, is_filled) || std::ranges::any_of(rows, is_text)) continue;
      if (is_measurement(first[column])) {
        has_number_above_numbers = true;
      } else if (!is_missing_value(first[column])) {
        return !(has_same_pattern && has_number_above_numbers);
      }
    }
    if (has_number_above_numbers || has_same_pattern) return false;
    if (has_digits_only_below && rows.size() > 2 && !recurs_below(id_count)) return true;
    if (has_same_lengths) return false;
    // An unknown id above known ones is a column's name.
    if (is_known_id && id_count == 1 && reading_.width > 1 &&
        std::ranges::all_of(rows, [&](Size row) { return is_known_id(get_row(row)[0]); }) &&
        !recurs_below(reading_.width)) {
      return true;
    }
    if (recurs_below(id_count)) return false;
    if (id_count == 2 && first[0].ends_with('1') &&
        compute_pattern(first[0]) == compute_pattern(first[1])) {
      return true;
    }
    throw_at_line(
        reading_.head.line(first_row_),
        fmt::format("{:?} could be a column's name or an id; set `header=true` or `header=false`",
                    first[0]));
  }

  // Whether one of the first row's first `column_count` fields is also among those of a later row.
  bool recurs_below(Size column_count) const {
    std::set<std::string_view> tops(std::from_range, get_row(first_row_).first(column_count));
    tops.erase("");
    const Size line = reading_.head.line(first_row_);
    bool recurs = false;
    for_each_block({get_text_from_line(line), reading_.delimiter, line}, [&](const Records& rows) {
      for (Size row = 0; row < rows.size(); ++row) {
        for (const std::string_view field : rows.get_fields(row) | std::views::take(column_count)) {
          recurs = recurs || (rows.line(row) != line && tops.contains(field));
        }
      }
      return !recurs;
    });
    return recurs;
  }

  bool is_unnamed_and_blank(const Column& column) const {
    return column.name == std::to_string(column.position + 1) && column.is_verbatim &&
           std::ranges::all_of(std::views::iota(Size{0}, column.get_row_count()),
                               [&](Size row) { return column.is_blank(row); });
  }

  TableLayout make_layout() const {
    const char delimiter = reading_.delimiter;
    TableLayout layout{
        text_, {"", delimiter, 1, repeated_header_}, names_, options_.layout.decimal};
    if (first_row_ < reading_.head.size()) {
      layout.rows.first_line = reading_.head.line(first_row_);
      layout.rows.text = get_text_from_line(layout.rows.first_line);
    }
    if (delimiter != ',') {
      layout.default_decimal_separator =
          options_.like ? options_.like->decimal_separator : std::nullopt;
    }
    layout.splits_decimals_at_any_separator = options_.uses_first_reader() && delimiter != ',';
    return layout;
  }

  const GraphFiles& options_;
  const LayoutHints& hints_;
  Text text_;
  Reading reading_;
  Size first_row_ = 0;  // of the head
  bool has_header_ = false, has_index_column_ = false;
  std::string_view repeated_header_;
  std::vector<std::string> names_;
  std::vector<Size> title_lines_;
};

}  // namespace

Table read_table(Text text, const GraphFiles& options, const LayoutHints& hints) {
  return LayoutInference(std::move(text), options, hints).read_table();
}

}  // namespace hopgrad
