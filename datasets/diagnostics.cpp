#include "datasets/diagnostics.hpp"

#include <algorithm>

namespace hopgrad {
namespace {

// The length of the double-quoted string that `text` starts with, or 1 if there is none.
std::size_t measure_token(std::string_view text) {
  for (std::size_t i = 1; text.starts_with('"') && i < text.size(); i += text[i] == '\\' ? 2 : 1) {
    if (text[i] == '"') return i + 1;
  }
  return 1;
}

// The length of the backticked phrase that `text` starts with, or 0 if there is none.
std::size_t measure_phrase(std::string_view text) {
  for (std::size_t i = 1; text.starts_with('`') && i < text.size();) {
    if (text[i] == '`') return i + 1;
    i += measure_token(text.substr(i));
  }
  return 0;
}

bool is_option_name(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '_';
  });
}

}  // namespace

std::string render_options(std::string_view message, OptionFormatter format_option) {
  std::string rendered;
  while (!message.empty()) {
    const std::size_t phrase_length = measure_phrase(message);
    const std::string_view token =
        message.substr(0, phrase_length > 0 ? phrase_length : measure_token(message));
    const std::string_view phrase = phrase_length > 0 ? token.substr(1, phrase_length - 2) : "";
    const std::string_view name = phrase.substr(0, phrase.find('='));
    const std::string_view value = phrase.substr(std::min(name.size() + 1, phrase.size()));
    rendered += is_option_name(name) ? format_option(name, value) : token;
    message.remove_prefix(token.size());
  }
  return rendered;
}

}  // namespace hopgrad
