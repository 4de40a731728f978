// The single stream, as a list of pending tasks. A graph is a saved list of tasks.
#include <optional>
#include <utility>
#include <vector>

#include "tests/emulator/emulator.hpp"

using Tasks = std::vector<emulator::Task>;

struct CUstream_st {
  Tasks pending;
  std::optional<Tasks> captured;
};
struct CUgraph_st : Tasks {};
struct CUgraphExec_st : Tasks {};

namespace emulator {
namespace {

CUstream_st& get_shared_stream() {
  static auto* const kStream = new CUstream_st;
  return *kStream;
}

}  // namespace

Counts& get_counts() {
  static Counts current{};
  return current;
}

cudaError_t enqueue(cudaStream_t stream, Task task) {
  // On a GPU, work on the default stream would race with the rest and escape a capture.
  if (stream != &get_shared_stream()) return cudaErrorInvalidConfiguration;
  (stream->captured ? *stream->captured : stream->pending).push_back(std::move(task));
  return cudaSuccess;
}

cudaError_t finish_work() {
  if (get_shared_stream().captured) return cudaErrorStreamCaptureUnsupported;
  const Tasks tasks = std::exchange(get_shared_stream().pending, {});
  bool succeeded = true;
  if (!tasks.empty()) {
    with_device_memory([&] {
      for (const Task& task : tasks) succeeded = succeeded && task();
    });
  }
  return succeeded ? cudaSuccess : cudaErrorLaunchFailure;
}

}  // namespace emulator

using namespace emulator;

const char* cudaGetErrorString(cudaError_t status) {
  switch (status) {
    case cudaErrorInvalidConfiguration:
      return "an empty grid, an oversized block or the wrong stream";
    case cudaErrorInvalidDevicePointer:
      return "a pointer is not to device memory";
    case cudaErrorLaunchFailure:
      return "threads did not all meet at a barrier or a shuffle";
    case cudaErrorStreamCaptureUnsupported:
      return "not allowed during a capture";
    default:
      return status == cudaSuccess ? "no error" : "out of memory";
  }
}

cudaError_t cudaGetLastError() { return cudaSuccess; }

cudaError_t cudaDriverGetVersion(int* version) {
  *version = 1;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = 1;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*device*/) {
  *properties = {"emulator", 9, 0};
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  *stream = &get_shared_stream();
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t /*stream*/) {
  ++get_counts().synchronisations;
  return finish_work();
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  if (stream->captured) return cudaErrorStreamCaptureUnsupported;
  stream->captured.emplace();
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  *graph = new CUgraph_st{std::exchange(stream->captured, std::nullopt).value()};
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* instance, cudaGraph_t graph,
                                          unsigned long long /*flags*/) {
  *instance = new CUgraphExec_st{*graph};
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t instance, cudaStream_t stream) {
  ++get_counts().graph_launches;
  for (const Task& task : *instance) {
    if (const cudaError_t status = enqueue(stream, task); status != cudaSuccess) return status;
  }
  return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t instance) {
  delete instance;
  return cudaSuccess;
}
