#pragma once

#include <functional>
#include <string>

#include "kernels/cpu/cpu.hpp"
#include "tests/support/numbers.hpp"

namespace hopgrad::test {

// Puts the CPU's thread count and instruction set back when it ends.
class CpuSettings {
 public:
  CpuSettings() = default;
  CpuSettings(const CpuSettings&) = delete;
  CpuSettings& operator=(const CpuSettings&) = delete;
  ~CpuSettings() {  // NOLINT(bugprone-exception-escape): both values were valid before
    cpu::set_threads(threads_);
    cpu::set_instruction_set(instruction_set_);
  }

 private:
  int threads_ = cpu::get_thread_count();
  std::string instruction_set_ = cpu::get_instruction_set();
};

inline void on_every_instruction_set(const std::function<void()>& f) {
  const CpuSettings restore;
  for (const std::string& instruction_set : cpu::list_instruction_sets()) {
    CAPTURE(instruction_set);
    cpu::set_instruction_set(instruction_set);
    f();
  }
}

// Calls f with float32 on each of the CPU's instruction sets, and then on the emulated GPU.
inline void on_every_back_end(const std::function<void(TensorType)>& f) {
  on_every_instruction_set([&] { f(kFloat32); });
  INFO("on the emulated GPU");
  f({.device = Device::cuda});
}

}  // namespace hopgrad::test
