// What the requests of all jobs share.
#pragma once

#include <chrono>

#include "datasets/dataset.hpp"
#include "models/embedding/embed.hpp"

namespace hopgrad {

struct CheckpointRequest {
  std::filesystem::path path = {};  // empty for no checkpoint
  bool resume = false;              // continue the checkpoint that is there
  bool restart = false;             // or discard it; without either, it is an error
  double interval_seconds = 30;
};

struct JobRequest {
  std::uint64_t seed = 0;
  Device device = Device::cpu;
  bool keeps_history = false;  // of losses and gradients, for a report
  CheckpointRequest checkpoint = {};
};

struct JobCallbacks {
  StageProgress on_stage = {};
  DiagnosticCallback on_diagnostic = {};
};

// `settings` must cover every input other than the data and the seed. Throws if the path holds
// anything that the request does not allow to replace.
Checkpoint open_checkpoint(const JobRequest& request, const Dataset& data,
                           const std::string& settings, const DiagnosticCallback& on_diagnostic);

class Stopwatch {
 public:
  double get_elapsed_seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace hopgrad
