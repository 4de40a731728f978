// The results of training as text.
#pragma once

#include "models/tasks/train.hpp"

namespace hopgrad::cli {

std::string format_training_result(const Dataset& data, const ClassifyResult& result,
                                   double seconds);
std::string format_comparison(const Dataset& data, const ComparisonResult& result);

}  // namespace hopgrad::cli
