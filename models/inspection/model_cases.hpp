#pragma once

#include <vector>

#include "engine/op_cases.hpp"

namespace hopgrad {

// The training loss of every model, with dropout, on a small directed graph. The inputs are the
// model's parameters.
std::vector<OpTestCase> make_model_cases(TensorType type, std::uint64_t seed = 0);

}  // namespace hopgrad
