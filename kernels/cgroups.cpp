#include "kernels/cgroups.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <string>

namespace hopgrad {
namespace {

namespace fs = std::filesystem;

// The minimum of read_limit(directory, is_version_1) over this process's groups and their
// ancestors, since a limit applies to all groups below it.
double find_min_limit(const fs::path& root, const std::string& controller,
                      double (*read_limit)(const fs::path&, bool)) {
  double limit = INFINITY;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {  // "4:cpu,cpuacct:/group"
    const std::size_t path_start = line.find(":/");
    if (path_start == std::string::npos) continue;
    std::string controllers = line.substr(0, path_start + 1);
    std::ranges::replace(controllers, ':', ',');
    const bool is_version_1 = controllers.contains(',' + controller + ',');
    if (!is_version_1 && !line.starts_with("0::")) continue;
    const fs::path mount = root / "sys/fs/cgroup" / (is_version_1 ? controller : "");
    for (fs::path group = line.substr(path_start + 2);; group = group.parent_path()) {
      limit = std::min(limit, read_limit(mount / group, is_version_1));
      if (!group.has_relative_path()) break;
    }
  }
  return limit;
}

// No limit is written as "max" in version 2, and as -1 in version 1.
double read_cpu_quota(const fs::path& directory, bool is_version_1) {
  double quota = 0;
  double period = 0;
  if (is_version_1) {
    quota = read_number(directory / "cpu.cfs_quota_us").value_or(0);
    period = read_number(directory / "cpu.cfs_period_us").value_or(0);
  } else {
    std::ifstream(directory / "cpu.max") >> quota >> period;
  }
  return quota > 0 && period > 0 ? quota / period : INFINITY;
}

// The page cache is charged to a group too, but is reclaimable.
double read_free_memory(const fs::path& directory, bool is_version_1) {
  const auto limit =
      read_number(directory / (is_version_1 ? "memory.limit_in_bytes" : "memory.max"));
  const auto used = read_number(directory / "memory.stat", is_version_1 ? "total_rss" : "anon");
  return limit.value_or(INFINITY) - used.value_or(0);
}

}  // namespace

std::optional<double> read_number(const fs::path& path, std::string_view key) {
  std::ifstream file(path);
  for (std::string token; !key.empty() && file >> token && token != key;) {
  }
  double number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

double get_cpu_quota(const fs::path& root) { return find_min_limit(root, "cpu", read_cpu_quota); }

double get_cgroup_free_memory(const fs::path& root) {
  return find_min_limit(root, "memory", read_free_memory);
}

}  // namespace hopgrad
