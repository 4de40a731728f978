#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <ranges>

#include "kernels/cpu/cpu.hpp"
#include "kernels/cpu/grain_tuner.hpp"
#include "kernels/cpu/tables.hpp"
#include "kernels/error.hpp"

namespace hopgrad::cpu {
namespace {

const std::vector<KernelTable>& get_tables() {
  static const std::vector<KernelTable> kTables = [] {
    std::vector<KernelTable> all = make_simd_tables();
    all.push_back({"scalar", get_scalar_launchers(DType::float32)});
    return all;
  }();
  return kTables;
}

std::atomic<const KernelTable*>& get_active_table() {
  static std::atomic<const KernelTable*> active = get_tables().data();
  return active;
}

class CpuBackend final : public kernels::Backend {
 public:
  void* allocate_memory(std::size_t bytes) override {
    constexpr std::size_t kCacheLine = 64;
    constexpr std::size_t kHugePage = 2U << 20U;
    const std::size_t unit = bytes >= 2 * kHugePage ? kHugePage : kCacheLine;
    void* memory = std::aligned_alloc(unit, (bytes + unit - 1) / unit * unit);
#ifdef MADV_HUGEPAGE
    // Huge pages speed up page faults and scattered reads. A failure of madvise is harmless.
    if (memory && unit == kHugePage) madvise(memory, bytes, MADV_HUGEPAGE);
#endif
    return memory;
  }

  void release_memory(void* memory) noexcept override { std::free(memory); }

  void copy_memory(kernels::Transfer /*transfer*/, const void* from, void* to,
                   std::size_t bytes) override {
    if (bytes > 0) std::memcpy(to, from, bytes);
  }

  void run_kernel(std::size_t kernel_index, DType scalar, const void* functor) override {
    const bool is_tuned = scalar == DType::float32;
    (is_tuned ? get_active_table().load()->launchers
              : get_scalar_launchers(scalar))[kernel_index](functor);
  }

  std::function<void()> capture_graph(const std::function<void()>& work) override {
    return GrainTuner(work);
  }
};

}  // namespace

kernels::Backend& get_backend() {
  static auto* const kBackend = new CpuBackend;  // never destroyed: static tensors may outlive it
  return *kBackend;
}

std::vector<std::string> list_instruction_sets() {
  return get_tables() | std::views::transform(&KernelTable::instruction_set) |
         std::ranges::to<std::vector>();
}

std::string get_instruction_set() { return get_active_table().load()->instruction_set; }

void set_instruction_set(std::string_view name) {
  const auto table = std::ranges::find(get_tables(), name, &KernelTable::instruction_set);
  if (table == get_tables().end()) {
    throw Error(fmt::format("set_instruction_set: name must be one of {}, got {:?}",
                            fmt::join(list_instruction_sets(), ", "), name));
  }
  get_active_table() = &*table;
}

}  // namespace hopgrad::cpu
