#include "datasets/io/memory.hpp"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <cmath>

#include "engine/buffer_pool.hpp"
#include "kernels/cgroups.hpp"
#include "kernels/error.hpp"

namespace hopgrad {
namespace {

namespace fs = std::filesystem;

std::atomic<double> process_limit = 0;

}  // namespace

std::string format_bytes(double bytes) {
  const char* unit = "B";
  const bool is_integer = bytes < 1000;
  for (const char* larger : {"KiB", "MiB", "GiB", "TiB"}) {
    if (bytes < 1000) break;
    bytes /= 1024;
    unit = larger;
  }
  return fmt::format("{:.{}f} {}", bytes, int(bytes < 10 && !is_integer), unit);
}

double get_available_memory(const fs::path& root) {
  const auto read_process_bytes = [&](const char* key) {
    return 1024 * read_number(root / "proc/self/status", key).value_or(0);
  };
  double available = 1024 * read_number(root / "proc/meminfo", "MemAvailable:").value_or(INFINITY);
  available = std::min(available, get_cgroup_free_memory(root));
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
    constexpr double kReserved = 384 << 20;  // OpenBLAS and malloc map this, but hardly use it
    available =
        std::min(available, double(limit.rlim_cur) - read_process_bytes("VmSize:") - kReserved);
  }
  if (process_limit > 0) {
    available = std::min(available, process_limit - read_process_bytes("VmRSS:"));
  }
  return std::max(available, 0.0);
}

void limit_memory(double bytes) { process_limit = bytes; }

void require_memory(double bytes, std::string_view job, std::string_view advice) {
  if (bytes <= get_available_memory()) return;
  release_cached_buffers();
  const double available = get_available_memory();
  if (bytes <= available) return;
  throw Error(fmt::format("{} needs about {} of memory, but {} is free; {}", job,
                          format_bytes(bytes), format_bytes(available), advice));
}

}  // namespace hopgrad
