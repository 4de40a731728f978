#include "datasets/ingest/delimiter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>

namespace hopgrad {

Reading::Reading(std::string_view text, char candidate)
    : delimiter(candidate), head(read_first_records({text, candidate})) {
  std::map<Size, Size> row_counts;
  for (Size row = 0; row < head.size(); ++row) ++row_counts[head.width(row)];
  for (Size max_count = 0; const auto& [field_count, row_count] : row_counts) {
    if (row_count < max_count) continue;
    max_count = row_count;
    width = field_count;
    misfit_count = head.size() - row_count;
  }
}

bool Reading::splits_most_rows() const {
  const auto is_split = [&](Size row) { return head.width(row) > 1; };
  return 2 * std::ranges::count_if(std::views::iota(Size{0}, head.size()), is_split) > head.size();
}

void Reading::count_field_kinds() {
  for (Size row = 0; row < head.size(); ++row) {
    for (const std::string_view field : head.get_fields(row)) {
      ++(is_numeric_field(field) ? number_count : text_field_count);
      // A comma before a space is prose.
      const std::size_t other = field.find_first_of(";,|");
      mixed_field_count += Size(other != field.npos && !field.substr(other + 1).starts_with(' ') &&
                                !is_numeric_field(field));
    }
  }
}

Reading choose_reading(Reading first, Reading second) {
  // An unquoted tab is never text.
  if (first.delimiter == '\t' && second.delimiter != ' ') return first;
  if (first.misfit_count != second.misfit_count && second.delimiter != ' ') {
    return std::move(second.misfit_count < first.misfit_count ? second : first);
  }
  for (Reading* reading : {&first, &second}) {
    if (reading->number_count + reading->text_field_count == 0) reading->count_field_kinds();
  }
  if (second.delimiter == ' ') {  // ids and titles contain spaces, so it must reveal numbers
    const bool is_better = second.misfit_count <= first.misfit_count &&
                           second.text_field_count < first.text_field_count;
    return std::move(is_better ? second : first);
  }
  const auto get_score = [](const Reading& reading) {
    return std::pair(-reading.mixed_field_count, reading.number_count);
  };
  if (get_score(first) == get_score(second) && first.mixed_field_count > 0) {
    throw Error(fmt::format("both {:?} and {:?} could separate its fields; set `delimiter`",
                            first.delimiter, second.delimiter));
  }
  return std::move(get_score(second) > get_score(first) ? second : first);
}

Text replace_delimiter(const Text& text, std::string_view delimiter) {
  std::string replaced;
  std::string_view rest = text.get_view();
  replaced.reserve(rest.size());
  for (std::size_t end = 0; (end = rest.find(delimiter)) != rest.npos;
       rest.remove_prefix(end + delimiter.size())) {
    replaced.append(rest.substr(0, end)) += kUnitSeparator;
  }
  return Text(std::move(replaced += rest));
}

}  // namespace hopgrad
