// DLEGR (Ouyang et al. 2023), as docs/embeddings.md reconstructs it. The network of order t:
//
//   Y = tanh(P^t W) W_1 + b_1      the encoding    P = D^-1 (A + I)
//   G = tanh(Y W_2 + b_2)
//   row i of the output = softmax over all nodes j of q_i . k_j,   q = G / (tau |G|),  k = W / |W|
//
// The loss is the cross-entropy of that row against row i of P^t. Its normaliser is taken to second
// order, q . mu + q' Sigma q / 2, with the degree-weighted mean and covariance of k. So nothing is
// sampled, and the cost is linear in the edges.
#pragma once

#include <vector>

#include "datasets/graph/random_walk.hpp"
#include "engine/ops.hpp"
#include "nn/initialiser.hpp"
#include "nn/module.hpp"
#include "nn/optimisers.hpp"

namespace hopgrad {

// P^t x, as t sparse products: P^t itself is never formed.
inline Variable propagate_features(const RandomWalk& walk, int order, Variable x) {
  const Scope scope("walk");
  for (int step = 0; step < order; ++step) x = matmul(walk.step, x);
  return x;
}

class Dlegr final : public Module {
 public:
  static constexpr double kTemperature = 0.15;
  static constexpr double kTableDeviation = 0.1;

  // `depth` counts the layers up to the encoding, W included. Those beyond two are tanh layers of
  // the encoder, mirrored in the decoder.
  Dlegr(Size node_count, Size hidden_width, Size encoding_width, int depth, Initialiser& init)
      : table_(add_parameter("table", init.uniform({node_count, hidden_width}, kTableDeviation))) {
    for (int layer = 1; layer < depth; ++layer) {
      const Size width = layer + 1 == depth ? encoding_width : hidden_width;
      const std::string suffix = std::to_string(layer);
      encoder_.push_back(add_layer("encode" + suffix, init.orthogonal(hidden_width, width), init));
      decoder_.push_back(add_layer("decode" + suffix, init.zeros({width, hidden_width}), init));
    }
    mirror_encoder();
  }

  // Infers the dimensions from the shapes in `weights`. Throws unless they are consistent.
  static Dlegr from_state_dict(const std::map<std::string, Tensor>& weights, Device device) {
    const int depth = int(weights.size() / 4) + 1;  // a layer and its mirror have four tensors
    const auto table = weights.find("table");
    const auto last = weights.find("encode" + std::to_string(depth - 1) + ".weight");
    if (table == weights.end() || last == weights.end() ||
        last->second.get_row_count() != table->second.get_column_count() ||
        last->second.get_column_count() > last->second.get_row_count() ||
        last->second.size() == 0) {
      throw Error("the weights are not those of a DLEGR network");
    }
    Initialiser init(0, {.device = device});
    Dlegr network(table->second.get_row_count(), table->second.get_column_count(),
                  last->second.get_column_count(), depth, init);
    network.load_state_dict(weights);
    return network;
  }

  Variable compute_encoding(const RandomWalk& walk, int order) const {
    return encoder_.back()(compute_hidden(walk, order));
  }

  Variable compute_loss(const RandomWalk& walk, int order) const {
    const auto node_count = double(table_.get_row_count());
    const Variable g = decode_hidden(compute_hidden(walk, order)).named("G");
    const Scope scope("loss");
    const Variable q = unit_rows(g).named("q");  // still to be divided by tau
    const Variable k = unit_rows(table_).named("k");
    const Variable mu = matmul(walk.stationary, k).named("mu");
    const Variable sigma =
        subtract(gram(scale_rows(k, walk.root_stationary)), gram(mu)).named("sigma");
    const Variable first_order = subtract(sum(multiply(reshape(column_sums(q), mu.shape()), mu)),
                                          sum(row_dots(q, propagate_features(walk, order, k))));
    const Variable second_order = sum(multiply(gram(q), sigma));
    return scale(add(first_order, scale(second_order, 0.5 / kTemperature)),
                 1 / (kTemperature * node_count));
  }

  const Tensor& get_embedding_table() const { return table_.value(); }

  std::vector<Tensor> get_encoder_weights() const {
    std::vector<Tensor> weights;
    weights.reserve(encoder_.size());
    for (const Layer& layer : encoder_) weights.push_back(layer.weight.value());
    return weights;
  }

  // Gives each layer of the decoder the transpose of its encoder layer's weights.
  void mirror_encoder() const {
    for (std::size_t i = 0; i < encoder_.size(); ++i) {
      decoder_[i].weight.value().copy_from(transpose(encoder_[i].weight.value()).value());
    }
  }

  // The table learns ten times as fast as the layers, which all nodes share.
  std::vector<ParameterGroup> get_parameter_groups(double learning_rate) const {
    const std::vector<Variable> all = parameters();
    return {{{table_}, learning_rate}, {{all.begin() + 1, all.end()}, learning_rate / 10}};
  }

 private:
  struct Layer {
    Variable weight, bias;
    Variable operator()(const Variable& x) const { return add_bias(matmul(x, weight), bias); }

    // This layer and then `next`, as one: a third fewer products with a row for each node.
    Layer compose_with(const Layer& next) const {
      return {matmul(weight, next.weight),
              reshape(next(reshape(bias, {1, bias.size()})), next.bias.shape())};
    }
  };

  Layer add_layer(const std::string& name, const Tensor& weight, Initialiser& init) {
    return {add_parameter(name + ".weight", weight),
            add_parameter(name + ".bias", init.zeros({weight.get_column_count()}))};
  }

  Variable compute_hidden(const RandomWalk& walk, int order) const {
    const Scope scope("encode");
    Variable h = tanh(propagate_features(walk, order, table_));
    for (std::size_t i = 0; i + 1 < encoder_.size(); ++i) h = tanh(encoder_[i](h));
    return h;
  }

  Variable decode_hidden(const Variable& hidden) const {
    const Scope scope("decode");
    Variable g = tanh(encoder_.back().compose_with(decoder_.back())(hidden));
    for (std::size_t i = decoder_.size() - 1; i > 0; --i) g = tanh(decoder_[i - 1](g));
    return g;
  }

  Variable table_;
  std::vector<Layer> encoder_, decoder_;  // decoder_[i] mirrors encoder_[i]
};

}  // namespace hopgrad
