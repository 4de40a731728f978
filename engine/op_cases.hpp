// One example call of every op. The same table drives gradient checks, the comparison with
// PyTorch's values, and the comparison of each back end with the scalar runner.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "engine/variable.hpp"

namespace hopgrad {

struct OpTestCase {
  std::string name;
  std::vector<Variable> inputs;   // parameters with seeded values
  std::function<Variable()> run;  // gives the same result on every call
};

struct CaseSizes {
  Size rows = 6;  // at least 3
  Size width = 3;
  Size heads = 2;
};

std::vector<OpTestCase> op_cases(CaseSizes sizes, TensorType type, std::uint64_t seed = 0);

// A case's result, and then for each input the gradient of sum(result[i] * cos(i)).
using OpResult = std::vector<std::vector<double>>;
OpResult evaluate(const OpTestCase& example);

// Returns max |actual - expected| / max(1, max |expected|), or infinity if the sizes differ or an
// element is NaN.
double distance(const std::vector<double>& actual, const std::vector<double>& expected);

// Rounds `value`, in [-1, 1], for column `head_column` of a head in attention's input `input`.
// LeakyReLU's derivative is discontinuous at zero, and some of millions of random scores round to
// either side, so two correct gradients can differ. With rounded inputs, every score is exact and
// an odd multiple of 2^-12.
double snap_attention_input(std::size_t input, Size head_column, double value);

}  // namespace hopgrad
