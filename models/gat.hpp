// GAT (Velickovic et al. 2018): two layers of attention over direct neighbours.
//
//   H      = ELU(attention(X W_1) + b_1)    several heads, side by side
//   logits = attention(H W_2) + b_2         one head
//
// Dropout acts on X, on H and on the attention weights.
#pragma once

#include "models/classifier.hpp"
#include "models/settings.hpp"
#include "nn/layers.hpp"

namespace hopgrad {

class Gat final : public Classifier {
 public:
  Gat(Size feature_count, Size class_count, const ModelSettings& settings, Initialiser& init)
      : dropout_rate_(settings.dropout),
        first_(
            add_part("first", GraphAttention(feature_count, settings.heads, settings.width, init))),
        first_bias_(add_part("first", Bias(settings.heads * settings.width, init))),
        second_(add_part("second",
                         GraphAttention(settings.heads * settings.width, 1, class_count, init))),
        second_bias_(add_part("second", Bias(class_count, init))) {}

  static ModelDimensions get_dimensions(const ModelSettings& settings) {
    return {.hidden_width = settings.heads * settings.width, .graph_layer_count = 2};
  }

  Forward bind(ReceptiveField field) const override {
    const HopPattern second_hop = field.neighbourhoods(1);
    const HopPattern first_hop = field.neighbourhoods(1);
    const SparseMatrix x = field.features();
    return [=, this](Noise& noise) {
      const auto attend = [&](const GraphAttention& layer, const auto& input,
                              const HopPattern& hop) {
        const auto dropped = dropout(input, dropout_rate_, noise);
        const Variable by_hop = layer(dropped, hop, {dropout_rate_, noise});
        return reshape(by_hop, {hop.get_row_count(), by_hop.get_column_count()});
      };
      const Variable h = elu(first_bias_(attend(first_, x, first_hop))).named(kHidden);
      return second_bias_(attend(second_, h, second_hop));
    };
  }

  std::vector<Tensor> read_attention_weights(const Trace& trace) const override {
    return find_last_attention_weights(trace, 1);
  }

 private:
  double dropout_rate_;
  GraphAttention first_;
  Bias first_bias_;
  GraphAttention second_;
  Bias second_bias_;
};

}  // namespace hopgrad
