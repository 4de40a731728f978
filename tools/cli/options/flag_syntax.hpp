#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <string>

namespace hopgrad::cli {

// The command line's OptionFormatter: "--batch-size 512", "--header", "--no-header".
inline std::string format_flag(std::string_view name, std::string_view value = {}) {
  std::string flag(name);
  std::ranges::replace(flag, '_', '-');
  if (value.empty() || value == "true") return "--" + flag;
  if (value != "false") return fmt::format("--{} {}", flag, value);
  return name == "directed" ? "--undirected" : name == "warm_start" ? "--cold" : "--no-" + flag;
}

}  // namespace hopgrad::cli
