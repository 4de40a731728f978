#include "engine/trace.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace hopgrad {

Trace::Trace() { observe(std::bind_front(&Trace::record_event, this)); }

const TraceNode* Trace::find(std::string_view name) const {
  const auto found = std::find_if(nodes_.rbegin(), nodes_.rend(),
                                  [&](const TraceNode& node) { return node.name == name; });
  return found == nodes_.rend() ? nullptr : &*found;
}

const TraceNode& Trace::at(std::string_view name) const {
  if (const TraceNode* node = find(name)) return *node;
  throw Error(fmt::format("trace: no op has used a variable named {:?}", name));
}

const void* Trace::get_identity(const Variable& variable) {
  return variable.slot_ ? variable.slot_.get() : variable.value().get_address();
}

std::size_t Trace::add_node(const Variable& variable, TraceNode node) {
  node_indices_[get_identity(variable)] = nodes_.size();
  variables_.push_back(variable);
  nodes_.push_back(std::move(node));
  return nodes_.size() - 1;
}

std::size_t Trace::find_node(const Variable& variable, std::string_view scope) {
  const auto found = node_indices_.find(get_identity(variable));
  const char* op = variable.requires_gradient() ? "parameter" : "constant";
  const std::size_t index =
      found != node_indices_.end() && nodes_[found->second].value.shape() == variable.shape()
          ? found->second
          : add_node(variable, {op, "", std::string(scope), {}, variable.value()});
  if (!variable.name().empty()) nodes_[index].name = variable.name();
  return index;
}

void Trace::record_event(const OpEvent& event) {
  // Reading an element synchronises with the GPU.
  if (event.tensor.size() > 0) event.tensor.get_first_element();
  const double time =
      std::chrono::duration<double, std::milli>(Clock::now() - last_event_time_).count();
  std::vector<std::size_t> inputs;
  inputs.reserve(event.inputs.size());
  for (const Variable& input : event.inputs) inputs.push_back(find_node(input, event.scope));
  if (event.backward) {
    TraceNode& node = nodes_[find_node(event.result, event.scope)];
    node.gradient = event.tensor;
    node.backward_ms = time;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (nodes_[inputs[i]].is_leaf()) nodes_[inputs[i]].gradient = event.inputs[i].gradient();
    }
  } else {
    TraceNode node{std::string(event.op), "", std::string(event.scope), inputs, event.tensor};
    node.forward_ms = time;
    add_node(event.result, std::move(node));
  }
  last_event_time_ = Clock::now();
}

}  // namespace hopgrad
