// Predictions and splits as files.
#pragma once

#include <string>
#include <vector>

#include "datasets/dataset.hpp"
#include "datasets/io/files.hpp"
#include "nn/predictions.hpp"

namespace hopgrad {

// A row for each node: id, namespace (if the data has any), prediction, confidence, split,
// p_<class> for each class, and the known label. Several classes are separated by semicolons, and
// their confidence is that of the least likely.
void write_predictions_csv(AtomicFileWriter& file, const Dataset& data,
                           const std::vector<std::string>& classes, const Predictions& predictions);

// A JSON object for each node, in which all text is exact. It has no split and no label.
void write_predictions_jsonl(AtomicFileWriter& file, const Dataset& data,
                             const std::vector<std::string>& classes,
                             const Predictions& predictions);

// As --split reads it.
void write_split_csv(AtomicFileWriter& file, const Dataset& data);

}  // namespace hopgrad
