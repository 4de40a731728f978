#include "engine/anomalies.hpp"

#include <fmt/core.h>

#include <cmath>

#include "engine/statistics.hpp"

namespace hopgrad {
namespace {

// Returns a string such as "NaN at [1, 2]", or "" if every element of `tensor` is finite.
std::string find_non_finite(const Tensor& tensor) {
  const auto element =
      tensor.defined() ? compute_statistics(tensor).first_not_finite : std::nullopt;
  if (!element) return "";
  const std::string position = tensor.shape().format_index(*element);
  return fmt::format("{}{}{}", std::isnan(tensor.to_vector()[*element]) ? "NaN" : "infinity",
                     position.empty() ? "" : " at ", position);
}

std::string describe_input(const OpEvent& event, std::size_t input) {
  const std::string_view name = event.inputs[input].name();
  return name.empty() ? fmt::format("input {}", input) : std::string(name);
}

// Returns "" if `event` has no anomaly.
std::string describe_non_finite(const OpEvent& event) {
  const std::string in_result = event.backward ? "" : find_non_finite(event.tensor);
  if (!event.backward && in_result.empty()) return "";
  for (std::size_t i = 0; i < event.inputs.size(); ++i) {
    const Variable& input = event.inputs[i];
    const std::string location = find_non_finite(event.backward ? input.gradient() : input.value());
    if (location.empty()) continue;
    return event.backward ? fmt::format("going backward, the gradient of {} got {}",
                                        describe_input(event, i), location)
                          : fmt::format("{} contains {}", describe_input(event, i), location);
  }
  return event.backward ? "" : "the result contains " + in_result;
}

}  // namespace

void detect_anomalies(Tape& tape) {
  tape.observe([](const OpEvent& event) {
    const std::string message = describe_non_finite(event);
    if (message.empty()) return;
    throw Anomaly(fmt::format("{}{}{}: {}", event.op, event.scope.empty() ? "" : " in ",
                              event.scope, message),
                  event.op);
  });
}

}  // namespace hopgrad
