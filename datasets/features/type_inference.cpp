#include "datasets/features/type_inference.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "datasets/text/names.hpp"
#include "datasets/text/numbers.hpp"
#include "datasets/text/text.hpp"
#include "datasets/text/times.hpp"

namespace hopgrad {
namespace {

constexpr std::size_t kKeyDigitCount = 15;

bool is_binary(double value) { return value == 0 || value == 1 || std::isnan(value); }

// The distinct strings of a column, and the number of rows of each.
struct StringCounts {
  const StringIndex& strings;
  std::vector<Size> counts;
  Size row_count = std::reduce(counts.begin(), counts.end());

  bool is_free_text() const { return 2 * std::ranges::count(counts, 1) > row_count; }
};

// Whether all strings parse, or nearly all of many different ones. Sizes such as "1", "2" and "3+"
// are categories.
template <class Parse>
bool are_mostly_parsed(const StringCounts& values, const Parse& parse) {
  Size parsed_count = 0;
  Size text_count = 0;
  for (Index code = 0; code < values.strings.size(); ++code) {
    const std::string_view text = values.strings[code];
    if (is_missing_value(text) || text == "NaT" || text.starts_with("0000-00-00")) continue;
    (parse(text) ? parsed_count : text_count) += values.counts[code];
    if (9 * text_count - 5 > values.row_count) return false;
  }
  return text_count == 0 ||
         (parsed_count >= 9 * text_count - 5 &&
          values.strings.size() > std::min(kFewCategories, parsed_count / 2 + 1));
}

// Integers with leading zeros, or that all have many digits.
bool are_written_as_codes(const StringIndex& strings) {
  bool is_padded = false;
  bool are_all_long = true;
  for (Index code = 0; code < strings.size(); ++code) {
    const std::string_view text = strings[code];
    const std::optional<double> value = parse_number(text);
    if (!value || std::isnan(*value)) continue;
    if (*value != std::floor(*value)) return false;
    const bool has_only_digits = text.find_first_not_of("0123456789") == text.npos;
    is_padded = is_padded || (has_only_digits && text.size() > 1 && text[0] == '0');
    are_all_long = are_all_long && has_only_digits && text.size() >= kKeyDigitCount;
  }
  return is_padded || are_all_long;
}

// Integers whose size means nothing: keys, postcodes, or a count of the rows.
bool are_codes(const Column& column) {
  const std::vector<double>& values = column.numbers;
  if (std::ranges::all_of(values, is_binary)) return false;
  const bool counts_rows = values[0] <= 1 && std::ssize(values) > kFewCategories &&
                           std::ranges::adjacent_find(values, [](double a, double b) {
                             return b != a + 1;
                           }) == values.end();
  const std::string plain = ColumnName(column.name).plain;
  const bool is_suspect = counts_rows || is_named_like_an_id(column.name) ||
                          plain.ends_with("code") || is_one_of(plain, "zip mcc") ||
                          std::ranges::none_of(values, [](double x) { return x < 1e14; });
  return is_suspect && std::ranges::none_of(values, [](double x) { return x - std::floor(x) > 0; });
}

// An e-mail address, a long number, or letters with a serial number.
bool looks_like_a_key(std::string_view value) {
  const auto digit_count =
      std::size_t(std::ranges::count_if(value, [](char c) { return c >= '0' && c <= '9'; }));
  return value.contains('@') || digit_count >= kKeyDigitCount ||
         (digit_count > 0 && !parse_number(value));
}

// Ids that repeat, such as each account's customer or referrer.
bool are_repeated_ids(const std::string& name, const StringCounts& values,
                      const std::function<bool(std::string_view)>& is_node_id) {
  const Size value_count = values.strings.size();
  Size key_count = 0;
  Size node_id_count = 0;
  for (Index i = 0; i < value_count; ++i) {
    const std::string_view value = values.strings[i];
    if (looks_like_a_key(value)) key_count += values.counts[i];
    // Small numbers and single letters are both node ids and category codes by coincidence.
    node_id_count += Size(value.size() > 1 && !parse_number(value) && is_node_id(value));
  }
  // A category has more nodes than there are categories.
  const bool is_fine_grained =
      value_count > kFewCategories && value_count * value_count > values.row_count;
  return 2 * node_id_count > value_count ||
         (is_fine_grained && (is_named_like_an_id(name) || 2 * key_count > values.row_count));
}

// A model file names its categories. A value that few nodes have identifies them, and is too rare
// to learn from.
std::vector<std::string> select_categories(const std::string& name, const StringCounts& values) {
  constexpr Size kMinCountAmongMany = 5;
  const bool may_identify = values.strings.size() > kFewCategories || is_named_like_an_id(name);
  const Size min_count = values.row_count <= kFewCategories ? 1
                         : may_identify                     ? kMinCountAmongMany
                                                            : 2;
  std::vector<std::string> categories;
  for (Index i = 0; i < values.strings.size(); ++i) {
    if (values.counts[i] >= min_count) categories.emplace_back(values.strings[i]);
  }
  std::ranges::sort(categories);
  return categories;
}

// Fields are lists if they are marked or named as such, or if their lengths vary and splitting them
// gives fewer values. That tells "news;sport" from "Paris, France".
std::optional<FeatureColumn> infer_tags(const Column& column, const StringCounts& values,
                                        bool is_requested,
                                        const std::function<bool(std::string_view)>& is_node_id) {
  constexpr Size kMaxPlainWordCount = 64;
  const ColumnName name(column.name);
  const bool is_named = is_requested || name.type == "tokenseq" ||
                        is_one_of(name.plain, "tags genres keywords topics interests");
  const bool is_declared =
      is_named || (values.strings[0].starts_with('[') && values.strings[0].ends_with(']'));
  for (const char separator : {';', '|', ',', ' '}) {
    Size list_count = 0;
    for (Index code = 0; code < values.strings.size(); ++code) {
      list_count += Size(values.strings[code].contains(separator));
    }
    if (list_count == 0 && !(is_declared && separator == ' ')) continue;
    // Spaces and commas are also those of prose.
    const bool may_be_prose = !is_declared && (separator == ' ' || separator == ',');
    StringIndex tags;
    std::vector<Size> counts;
    std::size_t min_length = SIZE_MAX;
    std::size_t max_length = 0;
    for (Index code = 0; code < values.strings.size() &&
                         !(may_be_prose && separator == ' ' && tags.size() > kMaxPlainWordCount);
         ++code) {
      const std::vector<std::string_view> items = split_list(values.strings[code], {&separator, 1});
      min_length = std::min(min_length, items.size());
      max_length = std::max(max_length, items.size());
      for (const Index tag : tags.add_all(items)) {
        counts.resize(tags.size());
        counts[tag] += values.counts[code];
      }
    }
    const bool has_few_tags = tags.size() * (may_be_prose ? 2 : 1) <= values.strings.size() &&
                              (separator != ' ' || tags.size() <= kMaxPlainWordCount);
    if (!is_declared && !(has_few_tags && (min_length < max_length || !may_be_prose))) continue;
    const StringCounts tag_counts{tags, counts, values.row_count};
    if (!is_named && are_repeated_ids(column.name, tag_counts, is_node_id)) continue;
    return FeatureColumn{.name = column.name,
                         .kind = ColumnType::tags,
                         .categories = select_categories(column.name, tag_counts),
                         .tag_separator = separator};
  }
  return {};
}

// The values of the given ranks. A histogram of the leading bits leaves few values to select among.
std::vector<double> select_quantiles(std::span<const double> values,
                                     std::initializer_list<double> fractions) {
  const unsigned bit_count = values.size() < 1U << 16U ? 1 : 16;
  const auto get_bucket = [&](double value) {  // rises with `value`
    const auto bits = std::bit_cast<std::int64_t>(value);
    return (std::uint64_t(bits) ^ (std::uint64_t(bits >> 63U) | std::uint64_t{1} << 63U)) >>
           (64 - bit_count);
  };
  std::vector<Index> ends(1U << bit_count);
  for (const double value : values) ends[get_bucket(value)] += Index(!std::isnan(value));
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  const auto get_rank = [&](double fraction) {
    return Index(std::llround(fraction * (ends.back() - 1)));
  };
  const auto find_bucket = [&](Index rank) {
    return std::ranges::upper_bound(ends, rank) - ends.begin();
  };
  std::vector<std::uint8_t> slots(ends.size());  // of a bucket among `members`, or 0
  std::vector<std::vector<double>> members(fractions.size() + 1);
  for (std::uint8_t slot = 0; const double fraction : fractions) {
    slots[find_bucket(get_rank(fraction))] = ++slot;
  }
  for (const double value : values) {
    if (const std::uint8_t slot = slots[get_bucket(value)]; slot != 0 && !std::isnan(value)) {
      members[slot].push_back(value);
    }
  }
  std::vector<double> quantiles;
  for (const double fraction : fractions) {
    const Size bucket = find_bucket(get_rank(fraction));
    std::vector<double>& candidates = members[slots[bucket]];
    const auto position = candidates.end() - (ends[bucket] - get_rank(fraction));
    std::nth_element(candidates.begin(), position, candidates.end());
    quantiles.push_back(std::clamp(*position, -1e300, 1e300));
  }
  return quantiles;
}

}  // namespace

std::optional<bool> infer_value_type(Column& column, std::optional<ColumnType> requested,
                                     std::optional<bool> is_day_first) {
  const bool has_time_name = is_named_like_a_time(column.name);
  if (!requested && column.type == ValueType::string) {
    const StringCounts values{column.dictionary, column.count_strings()};
    if (are_mostly_parsed(values, [](std::string_view text) { return parse_number(text); })) {
      const bool is_unix_time =
          has_time_name && values.row_count > 0 &&
          convert_number_to_time(parse_number(column.dictionary[0]).value_or(0));
      if (is_unix_time || !are_written_as_codes(column.dictionary)) column.convert_to_numbers();
    } else if (are_mostly_parsed(values, is_time_text)) {
      requested = ColumnType::time;
    }
  }
  if (requested == ColumnType::time ||
      (!requested && has_time_name && column.type == ValueType::number)) {
    return column.convert_to_times(is_day_first);
  }
  if (requested == ColumnType::category || requested == ColumnType::tags ||
      (requested && column.type == ValueType::time)) {
    column.convert_to_strings();
  }
  if (requested == ColumnType::number || requested == ColumnType::word) column.convert_to_numbers();
  return {};
}

std::vector<Column> expand_vector_column(const Column& column) {
  const StringIndex& strings = column.dictionary;
  Index first = 0;
  while (first < strings.size() && is_missing_value(strings[first])) ++first;
  if (first == strings.size() || parse_number(strings[first]) ||
      ColumnName(column.name).type == "tokenseq") {
    return {};
  }
  const std::size_t found = strings[first].find_first_of(";|");
  const std::string_view separator = found != std::string_view::npos
                                         ? strings[first].substr(found, 1)
                                     : strings[first].contains(',') ? ","
                                                                    : " ";
  const std::size_t length = split_list(strings[first], separator).size();
  if (length < 2) return {};
  std::vector<double> values;  // `length` for each string
  for (Index code = 0; code < strings.size(); ++code) {
    for (const std::string_view item : split_list(strings[code], separator)) {
      const std::optional<double> value = parse_number(item);
      if (!value && !is_missing_value(item)) return {};
      values.push_back(value.value_or(NAN));
    }
    if (is_missing_value(strings[code])) values.resize((code + 1) * length, NAN);
    if (values.size() != (code + 1) * length) return {};
  }
  std::vector<Column> elements;
  for (std::size_t i = 0; i < length; ++i) {
    Column& element = elements.emplace_back(fmt::format("{}[{}]", column.name, i));
    element.type = ValueType::number;
    element.position = column.position;
    element.numbers.reserve(column.codes.size());
    for (const Index code : column.codes) {
      element.numbers.push_back(code == Column::kBlank ? NAN : values[code * length + i]);
    }
  }
  return elements;
}

bool is_free_text(const Column& column) {
  return StringCounts{column.dictionary, column.count_strings()}.is_free_text();
}

std::optional<FeatureColumn> infer_feature(
    Column& column, std::optional<ColumnType> requested,
    const std::function<bool(std::string_view)>& is_node_id) {
  const Size row_count = column.get_row_count();
  Size blank_count = std::ranges::count(column.codes, Column::kBlank);
  Size zero_count = std::ranges::count(column.digits, 0);
  for (const double value : column.numbers) {
    blank_count += Size(std::isnan(value));
    zero_count += Size(value == 0);
  }
  if (blank_count == row_count) return {};
  if (column.type == ValueType::number && !requested && are_codes(column)) {
    column.convert_to_strings();
  }
  std::optional<FeatureColumn> feature;
  if (column.type == ValueType::string) {
    const StringCounts values{column.dictionary, column.count_strings()};
    if (requested != ColumnType::category) {
      feature = infer_tags(column, values, requested.has_value(), is_node_id);
    }
    if (!feature && !requested &&
        (values.is_free_text() || are_repeated_ids(column.name, values, is_node_id))) {
      return {};
    }
    if (!feature) {
      feature = {.name = column.name,
                 .kind = ColumnType::category,
                 .categories = select_categories(column.name, values)};
    }
    if (feature->categories.empty()) return {};
  } else {
    const bool is_sparse = 2 * (zero_count + blank_count) > row_count ||
                           (std::ranges::all_of(column.numbers, is_binary) &&
                            std::ranges::all_of(column.digits, is_binary));
    const ColumnType kind = column.type == ValueType::time ? ColumnType::time
                            : is_sparse && !requested      ? ColumnType::word
                                                           : ColumnType::number;
    feature = {.name = column.name, .kind = kind, .has_missing_indicator = blank_count > 0};
  }
  feature->known_fraction = 1 - double(blank_count) / double(row_count);
  return feature;
}

RobustScaler fit_robust_scaler(std::span<const double> values) {
  if (std::ranges::all_of(values, is_binary)) return {};
  constexpr double kQuartilesOfNormal = 1.349;
  const std::vector<double> quartiles = select_quantiles(values, {0.25, 0.5, 0.75});
  const double centre = quartiles[1];
  const double spread = (quartiles[2] - quartiles[0]) / kQuartilesOfNormal;
  if (spread > 0) return {centre, spread};
  // Most values are the same, so the others set the scale.
  std::vector<double> deviations;
  for (const double value : values) {
    const double deviation = std::abs(std::clamp(value, -1e300, 1e300) - centre);
    if (deviation > 0) deviations.push_back(deviation);
  }
  return {centre, deviations.empty() ? std::max(std::abs(centre), 1.0)
                                     : select_quantiles(deviations, {0.5})[0]};
}

bool is_bag_of_words(const Csr& matrix) {
  return matrix.columns >= kMinSparseColumnCount &&
         (2 * matrix.get_nonzero_count() < matrix.get_row_count() * matrix.columns ||
          std::ranges::all_of(matrix.values, is_binary));
}

}  // namespace hopgrad
