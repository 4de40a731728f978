// A search for better settings.
#pragma once

#include <cstdint>

#include "models/config/hyperparameters.hpp"

namespace hopgrad {

// Randomly changes a few of `hyperparameters`, as a pure function of `seed`. This local search
// around the best trial needs no data-dependent ranges.
Hyperparameters perturb_hyperparameters(const Hyperparameters& hyperparameters, std::uint64_t seed);

}  // namespace hopgrad
