// Chooses between a full batch and mini-batches with sampled neighbourhoods.
#pragma once

#include "datasets/receptive_field.hpp"
#include "models/settings.hpp"

namespace hopgrad {

constexpr Size kTrainingFanout = 16;
constexpr Size kPredictionFanout = 32;
constexpr Size kValidationBatchCount = 4;  // of validation nodes

enum class Pass { training, prediction };

// Returns `requested` if it is positive. Otherwise returns 0 if a full batch fits both a fixed
// budget and the available memory, and else a batch size that does. Throws if the result would not
// fit.
Size choose_batch_size(Pass pass, const ModelSettings& model, const IndexedGraph& input,
                       Size class_count, Size requested = 0);

}  // namespace hopgrad
