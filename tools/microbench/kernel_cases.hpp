// The benchmarked kernels, and the work that each performs.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/variable.hpp"

namespace hopgrad::microbench {

using Inputs = std::vector<Variable>;
using Op = std::function<Variable(const Inputs&)>;

struct Work {
  double bytes = 0;  // read or written; a gathered row counts once per read
  double flops = 0;  // of products only
};

struct KernelCase {
  std::string name;
  std::vector<Shape> inputs;
  Op run;
  Work forward, backward;  // backward.bytes is 0 without a backward kernel
  Op unfused = {};
  double minimum = -1;  // inputs are uniform in [minimum, 1)
  std::function<double(std::size_t input, Size element, double drawn)> adjust = {};
};

// Dense kernels get as many rows as `pattern`.
std::vector<KernelCase> make_kernel_cases(const HopPattern& pattern, Size width, Size heads);

}  // namespace hopgrad::microbench
