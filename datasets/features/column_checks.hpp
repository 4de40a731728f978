// Checks that catch a column which would give a wrong result without an error.
#pragma once

#include <span>

#include "datasets/schema.hpp"
#include "datasets/table.hpp"

namespace hopgrad {

// Whether the column alone determines the class. `classes` has one for each row, or -1.
bool copies_label(const Column& column, std::span<const Index> classes, Size class_count);

// Compares a column with the one that a model was trained on. Throws if it has no usable value, and
// warns if its numbers are on another scale. A time column holds ages.
void check_against_training(const Column& column, const FeatureColumn& feature,
                            Diagnostics& diagnostics);

}  // namespace hopgrad
