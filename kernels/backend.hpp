// The interface between the engine and a device: memory, and a table of kernels.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string_view>

namespace hopgrad {

enum class Device { cpu, cuda };
enum class DType { float32, float64, int32, uint32 };

std::string_view get_name(Device device);
std::string_view get_name(DType dtype);

namespace kernels {

// Every buffer is followed by this many readable bytes, so a vector load at the end of a row needs
// no mask.
constexpr std::size_t kReadPadding = 64;

enum class Transfer { from_host, to_host, within_device };

// A back end's cached data for one sparse pattern, with the pattern's lifetime.
struct PatternCache {
  std::shared_ptr<void> contents;
};

class Backend {
 public:
  virtual ~Backend() = default;

  // Returns null if the device is out of memory.
  virtual void* allocate_memory(std::size_t bytes) = 0;
  virtual void release_memory(void* memory) noexcept = 0;

  // A host buffer in `from` or `to` may be reused on return.
  virtual void copy_memory(Transfer transfer, const void* from, void* to, std::size_t bytes) = 0;

  // Runs `functor`, whose type has `kernel_index` in the registry, after all earlier work.
  virtual void run_kernel(std::size_t kernel_index, DType scalar, const void* functor) = 0;

  // Returns a function that repeats the kernels that `work` launches, and runs none yet.
  // engine/captured_step.hpp states the requirements on `work`.
  virtual std::function<void()> capture_graph(const std::function<void()>& work) = 0;
};

// Throws, with the reason, if `device` is unavailable.
Backend& get_backend(Device device);

[[noreturn]] void throw_out_of_memory(Device device, std::size_t bytes);

}  // namespace kernels
}  // namespace hopgrad
