#pragma once

#include "engine/tape.hpp"

namespace hopgrad {

class Anomaly : public Error {
 public:
  Anomaly(const std::string& message, std::string_view op_name) : Error(message), op(op_name) {}

  std::string_view op;
};

// Makes the first op on `tape` whose result or input gradient is NaN or infinite throw an Anomaly.
// This is slow, because it copies every tensor to the host.
void detect_anomalies(Tape& tape);

}  // namespace hopgrad
