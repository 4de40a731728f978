// The limits that Linux control groups put on this process. `root` is the parent of proc and sys.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

namespace hopgrad {

// Returns the number after the token `key` or, if `key` is empty, at the start of the file.
std::optional<double> read_number(const std::filesystem::path& path, std::string_view key = "");

// In cores and in bytes. Both are infinite without a limit.
double get_cpu_quota(const std::filesystem::path& root = "/");
double get_cgroup_free_memory(const std::filesystem::path& root = "/");

}  // namespace hopgrad
