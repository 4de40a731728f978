// The embedding job: a chain of DLEGR networks, one for each order, and the fusion of their
// encodings.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/csr.hpp"
#include "engine/tensor.hpp"
#include "models/config/embed_settings.hpp"
#include "models/training/checkpoint.hpp"

namespace hopgrad {

class Dlegr;
class Initialiser;

struct EmbedStep {
  bool is_first;
  int order;
  double loss;
  std::vector<std::pair<std::string, double>> gradient_norms;  // of each parameter
};

struct EmbedJob {
  EmbedSettings settings;
  std::uint64_t seed = 0;
  Device device = Device::cpu;

  // Called after each step, and when the last network is trained.
  std::function<void(const EmbedStep&)> on_step = {};
  std::function<void(const Dlegr&)> on_trained = {};

  Checkpoint checkpoint = {};  // the job resumes from what it holds
};

// `done` rises from 0 to 1. It may throw to cancel.
using StageProgress = std::function<void(double done, std::string_view stage)>;

// A network as the job makes it, before any pretraining.
Dlegr create_network(Size nodes, const EmbedSettings& settings, Initialiser& init);

// [nodes, dimension], on the job's device. Rows have length 1, or are zero where a graph is too
// small or too regular to distinguish its nodes. `adjacency` has no self-loops, and may be
// directed.
Tensor embed_nodes(const Csr& adjacency, const EmbedJob& job, const StageProgress& progress = {});

}  // namespace hopgrad
