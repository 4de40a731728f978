#include "datasets/text/numbers.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string>

#include "datasets/text/text.hpp"

namespace hopgrad {
namespace {

constexpr std::string_view kDigits = "0123456789";

std::optional<double> parse_plain_number(std::string_view text) {
  double value = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && stop == text.data() + text.size() ? std::optional(value)
                                                                   : std::nullopt;
}

std::size_t count_digits(std::string_view text, std::size_t start) {
  return std::min(text.find_first_not_of(kDigits, start), text.size()) - start;
}

std::optional<char> find_unambiguous_separator(std::string_view text) {
  const std::size_t last = text.find_last_of(".,");
  if (last == std::string_view::npos) return {};
  const char separator = text[last];
  if (text.find(separator) != last) return separator == '.' ? ',' : '.';
  const std::size_t first = text.find_first_of(kDigits);
  const bool could_group = first < last && last - first <= 3 && text[first] != '0' &&
                           count_digits(text, last + 1) == 3 &&
                           text.find_first_of("eE", last) == std::string_view::npos;
  return could_group ? std::nullopt : std::optional(separator);
}

bool strip_front(std::string_view& text, std::initializer_list<std::string_view> signs) {
  return std::ranges::any_of(signs, [&](std::string_view sign) {
    return text.starts_with(sign) && (text.remove_prefix(sign.size()), true);
  });
}

bool strip_back(std::string_view& text, std::initializer_list<std::string_view> signs) {
  return std::ranges::any_of(signs, [&](std::string_view sign) {
    return text.ends_with(sign) && (text.remove_suffix(sign.size()), true);
  });
}

}  // namespace

std::optional<double> parse_number(std::string_view text, char decimal_separator) {
  if (decimal_separator == '.') {
    if (const std::optional<double> value = parse_plain_number(text)) return value;
  }
  if (text.find_first_of(kDigits) == text.npos) return parse_plain_number(text);
  double factor = 1;
  if (text.ends_with(')') && strip_front(text, {"("}) && strip_back(text, {")"})) factor = -1;
  if (strip_front(text, {"-", "\u2212"})) factor = -factor;
  strip_front(text, {"+", "$", "€", "£", "¥"});
  strip_back(text, {"€", "$", "£"});
  if (strip_back(text, {"%"})) factor /= 100;
  strip_front(text, {" ", "\u00A0"});
  strip_back(text, {" ", "\u00A0", "\u202F"});

  const char separator = find_unambiguous_separator(text).value_or(decimal_separator);
  std::string plain;
  while (!text.empty()) {
    if (strip_front(text, {separator == '.' ? "," : ".", " ", "'", "\u00A0", "\u202F", "\u2019"})) {
      if (plain.empty() || plain.contains('.') || count_digits(text, 0) != 3) return {};
    } else {
      plain += text[0] == separator ? '.' : text[0];
      text.remove_prefix(1);
    }
  }
  const std::optional<double> value = parse_plain_number(plain);
  return value ? std::optional(factor * *value) : std::nullopt;
}

std::optional<char> find_decimal_separator(std::string_view text) {
  const std::optional<char> separator = find_unambiguous_separator(text);
  return separator && parse_number(text) ? separator : std::nullopt;
}

void append_number(std::string& text, float value) {
  std::array<char, 32> digits{};
  text.append(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), value));
}

std::string canonicalise_value(std::string_view text) {
  const std::optional<double> number = parse_number(trim_whitespace(text));
  // Longer numbers that differ may round to the same double.
  return number && std::abs(*number) < 1e15 ? fmt::format("{}", *number)
                                            : to_lower_case(trim_whitespace(text));
}

bool is_missing_value(std::string_view text) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n", "-", "--", "?", "."});
  return text.size() <= 4 && std::ranges::count(kWords, to_lower_case(text)) > 0;
}

}  // namespace hopgrad
