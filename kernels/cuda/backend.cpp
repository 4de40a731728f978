#include <fmt/core.h>

#include <mutex>

#include "kernels/cuda/cuda.hpp"
#include "kernels/cuda/launchers.hpp"
#include "kernels/cuda/runtime.hpp"
#include "kernels/error.hpp"

namespace hopgrad::cuda {
namespace {

using kernels::Transfer;

thread_local bool is_capturing = false;

// Returns the graph of the kernels that `work` enqueues on the stream.
std::shared_ptr<CUgraph_st> capture_stream(const std::function<void()>& work) {
  const auto finish = [](cudaError_t& status) {
    is_capturing = false;
    cudaGraph_t graph = nullptr;
    status = cudaStreamEndCapture(get_stream(), &graph);
    return std::shared_ptr<CUgraph_st>(graph, [](cudaGraph_t used) {
      if (used) defer_error(cudaGraphDestroy(used) == cudaSuccess, "cudaGraphDestroy");
    });
  };
  HOPGRAD_CUDA(cudaStreamBeginCapture, get_stream(), cudaStreamCaptureModeThreadLocal);
  is_capturing = true;
  cudaError_t status = cudaSuccess;
  try {
    work();
  } catch (...) {
    finish(status);  // ends the capture; the first failure is the one to report
    throw;
  }
  auto graph = finish(status);
  check_cuda(status, "cudaStreamEndCapture");
  return graph;
}

class CudaBackend final : public kernels::Backend {
 public:
  CudaBackend() { get_stream(); }

  void* allocate_memory(std::size_t bytes) override { return try_allocate_buffer(bytes); }
  void release_memory(void* memory) noexcept override { cuda::free_buffer(memory); }

  void copy_memory(Transfer transfer, const void* from, void* to, std::size_t bytes) override {
    if (bytes == 0) return;
    const std::scoped_lock lock(mutex_);
    if (transfer == Transfer::within_device) {
      return HOPGRAD_CUDA(cudaMemcpyAsync, to, from, bytes, cudaMemcpyDeviceToDevice, get_stream());
    }
    throw_if_capturing("copy to or from the host");
    HOPGRAD_CUDA(cudaMemcpyAsync, to, from, bytes,
                 transfer == Transfer::to_host ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice,
                 get_stream());
    HOPGRAD_CUDA(cudaStreamSynchronize, get_stream());
  }

  void run_kernel(std::size_t kernel_index, DType scalar, const void* functor) override {
    const std::scoped_lock lock(mutex_);
    get_launchers(scalar)[kernel_index](functor);
  }

  std::function<void()> capture_graph(const std::function<void()>& work) override {
    const std::scoped_lock lock(mutex_);
    throw_if_capturing("capture another graph");
    const auto graph = capture_stream(work);
    cudaGraphExec_t instance = nullptr;
    HOPGRAD_CUDA(cudaGraphInstantiateWithFlags, &instance, graph.get(), 0);
    const std::shared_ptr<CUgraphExec_st> executable(instance, [](cudaGraphExec_t used) {
      defer_error(cudaGraphExecDestroy(used) == cudaSuccess, "cudaGraphExecDestroy");
    });
    return [this, executable] {
      const std::scoped_lock launch_lock(mutex_);
      HOPGRAD_CUDA(cudaGraphLaunch, executable.get(), get_stream());
    };
  }

 private:
  std::recursive_mutex mutex_;  // keeps other threads' kernels out of a capture
};

}  // namespace

void throw_if_capturing(std::string_view action) {
  if (is_capturing) throw Error(fmt::format("cuda: a captured step cannot {}", action));
}

kernels::Backend& get_backend() {
  static auto* const kBackend = new CudaBackend;  // never destroyed: static tensors may outlive it
  return *kBackend;
}

}  // namespace hopgrad::cuda
