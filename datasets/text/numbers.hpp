// Numbers as people and spreadsheets write them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace hopgrad {

// Accepts decimal commas, grouped digits, currency signs and percentages. `decimal_separator`
// decides only a number such as "1,234" or "1.234", which has two readings.
std::optional<double> parse_number(std::string_view text, char decimal_separator = '.');

// The decimal separator, if `text` is a number that shows which one it is.
std::optional<char> find_decimal_separator(std::string_view text);

// The shortest text that reads back as the same float.
void append_number(std::string& text, float value);

// The same for "7", "007" and "7.0", and for "Ann" and "ann".
std::string canonicalise_value(std::string_view text);

// "", "NA", "null" and the like.
bool is_missing_value(std::string_view text);

}  // namespace hopgrad
