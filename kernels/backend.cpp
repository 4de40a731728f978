#include "kernels/backend.hpp"

#include <fmt/core.h>

#include <array>

#include "kernels/cpu/cpu.hpp"
#include "kernels/cuda/cuda.hpp"
#include "kernels/error.hpp"

namespace hopgrad {

std::string_view get_name(Device device) { return device == Device::cpu ? "cpu" : "cuda"; }

std::string_view get_name(DType dtype) {
  constexpr std::array<std::string_view, 4> kNames = {"float32", "float64", "int32", "uint32"};
  return kNames.at(static_cast<std::size_t>(dtype));
}

kernels::Backend& kernels::get_backend(Device device) {
  return device == Device::cpu ? cpu::get_backend() : cuda::get_backend();
}

void kernels::throw_out_of_memory(Device device, std::size_t bytes) {
  throw Error(
      fmt::format("out of {} memory: could not get {} more bytes ({:.1f} MiB); try a smaller model "
                  "or fewer hops",
                  get_name(device), bytes, double(bytes) / (1 << 20)));
}

}  // namespace hopgrad
