// The steps of the GPU check. Each returns a list of rows; a row that is a check has "passed".
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "engine/sparse.hpp"
#include "kernels/cuda/cuda.hpp"

namespace hopgrad::gpu_check {

using Json = nlohmann::ordered_json;

constexpr TensorType kOnGpu{.device = Device::cuda};

struct Options {
  bool small = false;  // sizes that suit the emulator and compute-sanitizer
  std::string data = "sample";
};

Json check_ops(const Options& options);
Json check_training(const Options& options);
Json time_kernels(const Options& options);

// kHops random hop lists per node. Most nodes have few neighbours, and some are hubs.
Csr generate_skewed_hop_lists(Size nodes, Size max_hop_list_size);
constexpr Size kHops = 3;

// Calls f("cusparse") and f("own"), with those sparse kernels in use.
void with_each_sparse_kernel(const auto& f) {
  cuda::set_sparse_kernels(cuda::SparseKernels::custom);
  f("own");
  cuda::set_sparse_kernels(cuda::SparseKernels::cusparse);
  f("cusparse");
  cuda::set_sparse_kernels(cuda::SparseKernels::fastest);
}

}  // namespace hopgrad::gpu_check
