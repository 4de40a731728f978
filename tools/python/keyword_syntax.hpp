#pragma once

#include <fmt/core.h>

#include <string>

namespace hopgrad::python {

// True, 512, 'gcn', or {'zip': 'category'} for "zip=category".
inline std::string format_literal(std::string_view value) {
  if (value == "true" || value == "false") return value == "true" ? "True" : "False";
  const bool is_quoted = value.ends_with('\'') || value.ends_with('"');
  if (is_quoted || value.find_first_not_of("-.0123456789") == value.npos) return std::string(value);
  const std::size_t equals = value.rfind('=');
  if (equals == value.npos) return fmt::format("'{}'", value);
  return fmt::format("{{{}: {}}}", format_literal(value.substr(0, equals)),
                     format_literal(value.substr(equals + 1)));
}

// Python's OptionFormatter: "batch_size", "batch_size=512", "header=False".
inline std::string format_keyword(std::string_view name, std::string_view value) {
  return value.empty() ? std::string(name) : fmt::format("{}={}", name, format_literal(value));
}

}  // namespace hopgrad::python
