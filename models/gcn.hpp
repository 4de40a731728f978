// GCN (Kipf and Welling 2017).
//
//   logits = S ReLU(S X W_1 + b_1) W_2 + b_2        S = D^-1/2 (A + I) D^-1/2
//
// Dropout acts on the input of each layer. Only W_1 decays. The published model has no biases.
#pragma once

#include "models/classifier.hpp"
#include "models/settings.hpp"
#include "nn/layers.hpp"

namespace hopgrad {

class Gcn final : public Classifier {
 public:
  Gcn(Size feature_count, Size class_count, const ModelSettings& settings, Initialiser& init)
      : dropout_rate_(settings.dropout),
        first_(add_part("first", GraphConvolution(feature_count, settings.width, init))),
        second_(add_part("second", GraphConvolution(settings.width, class_count, init))),
        first_bias_(add_part("first", Bias(settings.width, init, settings.bias))),
        second_bias_(add_part("second", Bias(class_count, init, settings.bias))) {}

  static ModelDimensions get_dimensions(const ModelSettings& settings) {
    return {.hidden_width = settings.width, .graph_layer_count = 2};
  }

  Forward bind(ReceptiveField field) const override {
    const SparseMatrix second_adjacency = field.smoothing();
    const SparseMatrix first_adjacency = field.smoothing();
    const SparseMatrix x = field.features();
    return [=, this](Noise& noise) {
      const Variable h =
          relu(first_bias_(first_(dropout(x, dropout_rate_, noise), first_adjacency)))
              .named(kHidden);
      return second_bias_(second_(dropout(h, dropout_rate_, noise), second_adjacency));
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
  GraphConvolution first_, second_;
  Bias first_bias_, second_bias_;
};

}  // namespace hopgrad
