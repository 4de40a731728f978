// GCN without the graph: the baseline that uses only the features.
//
//   logits = ReLU(X W_1 + b_1) W_2 + b_2
//
// Dropout acts on the input of each layer. Only W_1 decays. The published model has no biases.
#pragma once

#include "models/classifier.hpp"
#include "models/settings.hpp"
#include "nn/layers.hpp"

namespace hopgrad {

class Mlp final : public Classifier {
 public:
  Mlp(Size feature_count, Size class_count, const ModelSettings& settings, Initialiser& init)
      : dropout_rate_(settings.dropout),
        first_(add_part("first", Linear(feature_count, settings.width, init))),
        second_(add_part("second", Linear(settings.width, class_count, init))),
        first_bias_(add_part("first", Bias(settings.width, init, settings.bias))),
        second_bias_(add_part("second", Bias(class_count, init, settings.bias))) {}

  static ModelDimensions get_dimensions(const ModelSettings& settings) {
    return {.hidden_width = settings.width};
  }

  Forward bind(ReceptiveField field) const override {
    return [x = field.features(), this](Noise& noise) {
      const Variable h = relu(first_bias_(first_(dropout(x, dropout_rate_, noise)))).named(kHidden);
      return second_bias_(second_(dropout(h, dropout_rate_, noise)));
    };
  }

  std::vector<ParameterGroup> get_parameter_groups(double learning_rate,
                                                   double weight_decay) const override {
    return {{first_.parameters(), learning_rate, weight_decay},
            {second_.parameters(), learning_rate},
            {first_bias_.parameters(), learning_rate},
            {second_bias_.parameters(), learning_rate}};
  }

 private:
  double dropout_rate_;
  Linear first_, second_;
  Bias first_bias_, second_bias_;
};

}  // namespace hopgrad
