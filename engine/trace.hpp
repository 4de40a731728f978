// A tape that retains every value and gradient.
//
//   Trace trace;
//   trace.backward(sum(multiply(w, x).named("h")));
//   std::cout << trace.at("h").gradient << to_dot(trace);
#pragma once

#include <chrono>
#include <map>
#include <string>
#include <vector>

#include "engine/tape.hpp"

namespace hopgrad {

struct TraceNode {
  std::string op;  // "parameter" or "constant" for a leaf
  std::string name, scope;
  std::vector<std::size_t> inputs;  // earlier nodes
  Tensor value;
  Tensor gradient = {};  // undefined unless the backward pass has reached it
  double forward_ms = 0, backward_ms = 0;

  bool is_leaf() const { return inputs.empty(); }
};

class Trace : public Tape {
 public:
  Trace();

  // In the order of the forward pass. A node gets its name when an op first uses its variable.
  const std::vector<TraceNode>& nodes() const { return nodes_; }

  // The last node named `name`. If there is none, find() returns null and at() throws.
  const TraceNode* find(std::string_view name) const;
  const TraceNode& at(std::string_view name) const;

 private:
  using Clock = std::chrono::steady_clock;

  void record_event(const OpEvent& event);
  std::size_t find_node(const Variable& variable, std::string_view scope);
  std::size_t add_node(const Variable& variable, TraceNode node);
  static const void* get_identity(const Variable& variable);

  std::vector<TraceNode> nodes_;
  std::vector<Variable> variables_;  // kept alive, so that their addresses stay unique
  std::map<const void*, std::size_t> node_indices_;
  Clock::time_point last_event_time_ = Clock::now();
};

}  // namespace hopgrad
