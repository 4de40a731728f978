// One forward and backward pass of a model, to be recorded by a Trace.
#pragma once

#include <functional>
#include <string>

#include "engine/trace.hpp"
#include "models/inference/trained_model.hpp"

namespace hopgrad {

// A model that is bound to its data.
struct InspectionTarget {
  std::function<Variable()> loss;  // the same on every call
  std::vector<Variable> parameters;
  std::string description;  // of that loss
};

// With dropout, on the training nodes whose classes the model knows. Without any, every node is
// scored against its own prediction.
InspectionTarget make_inspection_target(const TrainedModel& model, const Dataset& data,
                                        std::uint64_t seed, Device device = Device::cpu);

// Throws unless it is the graph that the network was trained on.
InspectionTarget make_inspection_target(const DlegrNetwork& network, const Dataset& data,
                                        Device device = Device::cpu);

// `trace` must be the most recently constructed tape.
void trace_both_passes(const InspectionTarget& target, Trace& trace);

enum class GradientStatus { normal, vanishing, exploding };

// By the norm of a gradient, given that the loss has a gradient of 1.
GradientStatus classify_gradient_norm(double gradient_norm);

}  // namespace hopgrad
