// The emulator must detect deliberately incorrect kernels.
#include "tests/emulator/emulator.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "kernels/cuda/grid.cuh"
#include "tests/support/numbers.hpp"

namespace hopgrad::test {
namespace {

// Thread i reads the index that thread i + offset wrote.
__global__ void read_neighbour(float* out, int offset, bool with_barrier) {
  __shared__ float values[cuda::kBlock];
  values[threadIdx.x] = -1;
  __syncthreads();
  values[threadIdx.x] = float(threadIdx.x);
  if (with_barrier) __syncthreads();
  const int source = int(threadIdx.x) + offset;
  out[threadIdx.x] = source >= 0 && source < cuda::kBlock ? values[source] : 0;
}

__global__ void swap_halves(float* out) {
  out[threadIdx.x] = cuda::shuffle_xor(cuda::kFullWarpMask, float(threadIdx.x), 16);
}

__global__ void run_divergent_barrier(float* /*out*/) {
  if (threadIdx.x < 100) __syncthreads();
}

__global__ void run_divergent_shuffle(float* /*out*/) {
  if (threadIdx.x % 2 == 0) cuda::shuffle_xor(cuda::kFullWarpMask, 0, 2);
}

__global__ void shuffle_beyond_mask(float* /*out*/) {
  if (threadIdx.x < 4) cuda::shuffle_xor(0xfU, 0, 4);
}

template <class... Rest>
Numbers run_block(void (*kernel)(float*, Rest...), Rest... rest) {
  const Tensor out = Tensor::zeros({cuda::kBlock}, {.device = Device::cuda});
  cuda::launch_blocks(1, kernel, out.data<float>(), rest...);
  return out.to_vector();
}

}  // namespace

TEST_CASE("emulator: a missing barrier changes the result in one of the two lane orders") {
  for (const int offset : {-40, -1, 1, 40}) {
    int wrong_orders = 0;
    for (const bool reversed : {true, false}) {
      emulator::get_settings().reversed = reversed;
      const Numbers expected = run_block(read_neighbour, offset, true);
      CHECK(expected[100] == 100 + offset);
      wrong_orders += int(run_block(read_neighbour, offset, false) != expected);
    }
    CHECK(wrong_orders == 1);
  }
}

TEST_CASE("emulator: a divergent barrier or shuffle is an error") {
  CHECK_ERROR(run_block(run_divergent_barrier), "did not all meet");
  CHECK_ERROR(run_block(run_divergent_shuffle), "did not all meet");
  CHECK_ERROR(run_block(shuffle_beyond_mask), "did not all meet");
  const Numbers swapped = run_block(swap_halves);
  CHECK(Numbers{swapped[0], swapped[17], swapped[32], swapped[255]} == Numbers{16, 1, 48, 239});
}

TEST_CASE("emulator: an empty grid and an oversized block are rejected") {
  const auto launch = [](unsigned blocks, unsigned threads) {
    const cudaLaunchConfig_t grid{{blocks}, {threads}, cuda::get_stream()};
    return cudaLaunchKernelEx(&grid, +[] {});
  };
  CHECK(launch(0, 32) == cudaErrorInvalidConfiguration);
  CHECK(launch(1, 1025) == cudaErrorInvalidConfiguration);
  CHECK(launch(1, 1024) == cudaSuccess);
}

TEST_CASE("emulator: host pointers on the device and device pointers on the host fail") {
  std::vector<float> on_host(cuda::kBlock);
  CHECK_ERROR(cuda::launch_blocks(1, swap_halves, on_host.data()), "not to device memory");
  CHECK_ERROR(cuda::clear_buffer(on_host.data(), 4), "not to device memory");

  const Tensor on_device = Tensor::zeros({1}, {.device = Device::cuda});
  const volatile float* element = on_device.data<float>();
  const pid_t child = fork();
  if (child == 0) {
    std::signal(SIGSEGV, [](int /*signal*/) { _exit(3); });
    _exit(int(*element));
  }
  int status = 0;
  waitpid(child, &status, 0);
  CHECK(WEXITSTATUS(status) == 3);
}

}  // namespace hopgrad::test
