#include "datasets/text/names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "datasets/text/text.hpp"
#include "kernels/error.hpp"

namespace hopgrad {
namespace {

constexpr std::string_view kKeyTypes = "id startid endid label type";

std::string normalise_name(std::string_view name) {
  std::string plain = to_lower_case(name);
  std::erase_if(plain, [](unsigned char c) { return c < 128 && std::isalnum(c) == 0; });
  return plain;
}

// Whether `word`, which is in lower case, follows punctuation or a change of case.
bool ends_with_word(std::string_view name, std::string_view word) {
  if (!to_lower_case(name).ends_with(word)) return false;
  if (name.size() == word.size()) return true;
  const auto before = std::uint8_t(name[name.size() - word.size() - 1]);
  const auto first = std::uint8_t(name[name.size() - word.size()]);
  return std::isalpha(before) == 0 || (std::islower(before) != 0 && std::isupper(first) != 0);
}

}  // namespace

ColumnName::ColumnName(std::string_view header) : untyped(header) {
  constexpr std::string_view kValueTypes =
      "string int long short byte float double bool boolean char date datetime token tokenseq "
      "floatseq";
  if (const std::size_t colon = header.find(':'); colon != header.npos) {
    const std::size_t bracket = std::min(header.find('(', colon), header.size());
    std::string suffix = normalise_name(header.substr(colon, bracket - colon));
    if (is_one_of(suffix, kValueTypes) || is_one_of(suffix, kKeyTypes)) {
      untyped = header.substr(0, colon);
      type = std::move(suffix);
      group = trim_whitespace(header.substr(bracket), "()");
    }
  }
  plain = normalise_name(untyped);
}

bool ColumnName::has_key_type() const { return is_one_of(type, kKeyTypes); }

std::optional<Size> find_column(std::span<const std::string> names, std::string_view requested) {
  auto found = std::ranges::find(names, requested);
  const std::string plain = ColumnName(requested).plain;
  if (found == names.end() && !plain.empty()) {
    found = std::ranges::find_if(names, [&](const std::string& header) {
      const ColumnName name(header);
      return name.plain == plain || (name.type == plain && name.has_key_type());
    });
  }
  return found == names.end() ? std::nullopt : std::optional(found - names.begin());
}

std::optional<Size> find_column(std::span<const std::string> names,
                                std::initializer_list<std::string_view> aliases) {
  for (const std::string_view alias : aliases) {
    if (alias.empty()) continue;
    if (const std::optional<Size> column = find_column(names, alias)) return column;
  }
  return {};
}

Size require_column(std::span<const std::string> names, std::string_view requested) {
  if (const std::optional<Size> column = find_column(names, requested)) return *column;
  throw Error(fmt::format("it has no column named {:?}{}", requested,
                          names.empty() ? "" : ", only " + format_name_list(names, 20)));
}

bool is_one_of(std::string_view word, std::string_view words) {
  if (word.empty()) return false;
  for (std::size_t i = 0; (i = words.find(word, i)) != words.npos; ++i) {
    const std::size_t end = i + word.size();
    if ((i == 0 || words[i - 1] == ' ') && (end == words.size() || words[end] == ' ')) {
      return !word.contains(' ');
    }
  }
  return false;
}

bool is_named_like_an_id(std::string_view name) {
  return ends_with_word(name.substr(0, name.find(':')), "id");
}

bool is_named_like_a_time(std::string_view header) {
  const ColumnName name(header);
  const auto is_at_either_end = [&](std::string_view word) {
    return name.plain.starts_with(word) || name.plain.ends_with(word);
  };
  const bool has_date = is_at_either_end("date") && !name.plain.ends_with("idate") &&
                        !name.plain.ends_with("mandate");
  return has_date || is_at_either_end("time") || name.plain.contains("timestamp") ||
         name.type.starts_with("date") ||
         is_one_of(name.plain, "t created updated modified epoch") ||
         ends_with_word(name.untyped, "at") || ends_with_word(name.untyped, "ts") ||
         ends_with_word(name.untyped, "utc");
}

std::string format_name_list(std::span<const std::string> names, Size max_count) {
  const Size omitted_count = std::ssize(names) - max_count;
  if (omitted_count <= 1) return fmt::format("{:?}", fmt::join(names, ", "));
  return fmt::format("{:?} and {} more", fmt::join(names.first(max_count), ", "), omitted_count);
}

}  // namespace hopgrad
