#pragma once

#include <memory>

#include "models/classifier.hpp"
#include "models/settings.hpp"
#include "nn/initialiser.hpp"

namespace hopgrad {

std::unique_ptr<Classifier> make_classifier(Size feature_count, Size class_count,
                                            const ModelSettings& settings, Initialiser init);

ModelDimensions get_model_dimensions(const ModelSettings& settings);

}  // namespace hopgrad
