#include "datasets/io/part_files.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace hopgrad {
namespace {

std::optional<std::uint64_t> parse_part_index(std::string_view name) {
  bool has_prefix = false;
  for (const std::string_view prefix : {"part-r-", "part-m-", "part-", "part_", "part."}) {
    has_prefix = name.starts_with(prefix);
    if (!has_prefix) continue;
    name.remove_prefix(prefix.size());
    break;
  }
  std::uint64_t index = 0;
  const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), index);
  if (error != std::errc{} || !(has_prefix || name.substr(end - name.data()) == ".part")) return {};
  return index;
}

}  // namespace

std::vector<std::filesystem::path> list_part_files(const std::filesystem::path& directory) {
  std::vector<std::pair<std::uint64_t, std::string>> parts;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(directory, error)) {
    const std::string name = entry.path().filename().string();
    if (name.starts_with('_') || name.starts_with('.') || name.starts_with("README")) continue;
    const std::optional<std::uint64_t> index = parse_part_index(name);
    if (!index || !entry.is_regular_file(error)) return {};
    parts.emplace_back(*index, name);
  }
  std::ranges::sort(parts);
  std::vector<std::filesystem::path> paths;
  paths.reserve(parts.size());
  for (const auto& [index, name] : parts) paths.push_back(directory / name);
  return paths;
}

}  // namespace hopgrad
