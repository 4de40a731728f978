// MAGCN (Chen and Li 2021): attention over several hops, joined by capsule routing.
//
//   Z      = X W
//   H_k    = ELU(attention over the nodes within k hops, of Z)
//   U_k    = H_k W_k
//   V      = route(U_1 ... U_K)
//   logits = S V W_c + b                 S = D^-1/2 (A + I) D^-1/2
//
// Dropout acts on X, on the attention weights, on H_k and on V. models/settings.hpp lists what the
// default hyperparameters add to this.
#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "models/classifier.hpp"
#include "models/settings.hpp"
#include "nn/layers.hpp"

namespace hopgrad {

class Magcn final : public Classifier {
 public:
  Magcn(Size feature_count, Size class_count, const ModelSettings& settings, Initialiser& init)
      : settings_(settings),
        weight_(add_parameter("attend.weight", init.glorot({feature_count, get_hidden_width()}))),
        att_dst_(add_parameter("attend.own", init.glorot({settings.heads, settings.width}))),
        att_src_(add_parameter("attend.other", init.glorot({settings.heads, settings.width}))),
        output_(add_part("classify", Linear(get_hidden_width(), class_count, init))),
        bias_(add_part("classify", Bias(class_count, init))) {
    if (settings.skip) skip_ = add_part("skip", Linear(get_hidden_width(), class_count, init));
    if (settings.encode) {
      degree_weight_ = add_parameter("attend.degree", init.zeros({2, get_hidden_width()}));
    }
    if (settings.routing == Routing::add) return;
    const Shape shape{get_child_count(), get_hidden_width(), get_hidden_width()};
    capsules_ =
        add_parameter("capsules", settings.residual ? init.zeros(shape) : init.glorot(shape));
    if (settings.residual) identities_ = init.identities(shape);
  }

  static ModelDimensions get_dimensions(const ModelSettings& settings) {
    const Size child_count = settings.hops + Size(settings.self_capsule);
    return {.hidden_width = settings.heads * settings.width,
            .graph_layer_count = settings.propagation_steps + 1,
            .hop_count = settings.hops,
            .max_nodes_per_hop = settings.max_nodes_per_hop,
            .child_count = child_count,
            .hidden_matrix_count = child_count};
  }

  Forward bind(ReceptiveField field) const override {
    const Size target_count = std::ssize(field.nodes());
    // Global routing sums the agreement over all nodes, so the field must include them.
    const ColumnScope scope =
        settings_.routing == Routing::global ? ColumnScope::all_nodes : ColumnScope::neighbours;
    std::vector<SparseMatrix> propagations;
    while (std::ssize(propagations) < settings_.propagation_steps) {
      propagations.insert(propagations.begin(), field.smoothing(scope));
    }
    const HopPattern hops = field.neighbourhoods(settings_.hops, settings_.max_nodes_per_hop);
    const SparseMatrix x = field.features();
    const Tensor degrees = field.build_degree_features();
    const Tensor ones = Tensor::full({hops.columns(), 1}, 1, type());
    return [=, this](Noise& noise) {
      const Variable z = encode_features(x, degrees, ones, noise).named("Z");
      const Variable h = compute_children(z, hops, noise).named("H");
      const Variable v = dropout(route_children(h, noise).named(kHidden), settings_.dropout, noise);
      Variable logits = output_(v);
      for (const SparseMatrix& propagation : propagations) logits = matmul(propagation, logits);
      if (skip_) logits = add(logits, slice_rows((*skip_)(v), 0, target_count));
      return bias_(logits);
    };
  }

  std::vector<ParameterGroup> get_parameter_groups(double learning_rate,
                                                   double weight_decay) const override {
    std::vector<ParameterGroup> groups;
    for (const Variable& parameter : parameters()) {
      const bool has_hop_decay = std::ranges::contains(
          std::array{capsules_.name(), att_dst_.name(), att_src_.name()}, parameter.name());
      groups.push_back(
          {{parameter}, learning_rate, weight_decay + (has_hop_decay ? settings_.hop_decay : 0)});
    }
    return groups;
  }

  Tensor read_routing_weights(const Trace& trace) const override {
    if (settings_.routing == Routing::add) return {};
    return transpose(compute_routing_coefficients(trace.at(kChildren).value, settings_.iterations,
                                                  get_routing_scope()))
        .value();
  }

  std::vector<std::string> get_child_names() const override {
    std::vector<std::string> names;
    if (settings_.routing == Routing::add) return names;
    if (settings_.self_capsule) names.emplace_back("itself");
    for (Size hop = 1; hop <= settings_.hops; ++hop) {
      names.push_back(std::to_string(hop) + (hop > 1 ? " hops" : " hop"));
    }
    return names;
  }

  std::vector<Tensor> read_attention_weights(const Trace& trace) const override {
    return find_last_attention_weights(trace, settings_.hops * settings_.heads);
  }

 private:
  static constexpr std::string_view kChildren = "U";

  Size get_hidden_width() const { return get_dimensions(settings_).hidden_width; }
  Size get_child_count() const { return get_dimensions(settings_).child_count; }
  Agreement get_routing_scope() const {
    return settings_.routing == Routing::node ? Agreement::per_node : Agreement::all_nodes;
  }

  Variable encode_features(const SparseMatrix& x, const Tensor& degrees, const Tensor& ones,
                           Noise& noise) const {
    const Scope scope("encode");
    Variable z =
        matmul(dropout(x, settings_.input_dropout ? settings_.dropout : 0, noise), weight_);
    if (settings_.encode) z = relu(add(z, matmul(degrees, degree_weight_)));
    if (settings_.node_dropout == 0 || !noise.is_enabled()) return z;
    return scale_rows(z, dropout(ones, settings_.node_dropout, noise));
  }

  // [children, nodes, hidden]
  Variable compute_children(const Variable& z, const HopPattern& hops, Noise& noise) const {
    const Scope scope("attend");
    Variable h = attention(z, att_dst_, att_src_, hops,
                           {settings_.attention_dropout ? settings_.dropout : 0, noise});
    if (settings_.self_capsule) {
      h = reshape(concat_rows({slice_rows(z, 0, hops.get_row_count()),
                               reshape(h, {h.get_row_count(), get_hidden_width()})}),
                  {get_child_count(), hops.get_row_count(), get_hidden_width()});
    }
    return settings_.encode ? h : elu(h);  // ELU is the identity after ReLU
  }

  // [children, nodes, hidden] -> [nodes, hidden]
  Variable route_children(const Variable& h, Noise& noise) const {
    const Scope scope("route");
    if (settings_.routing == Routing::add) {
      const Size node_count = h.shape()[1];
      return reshape(column_sums(reshape(h, {get_child_count(), node_count * get_hidden_width()})),
                     {node_count, get_hidden_width()});
    }
    const Variable u = matmul(dropout(h, settings_.dropout, noise),
                              settings_.residual ? add(capsules_, identities_) : capsules_)
                           .named(kChildren);
    return (settings_.squash ? route : compute_routed_sum)(u, settings_.iterations,
                                                           get_routing_scope());
  }

  ModelSettings settings_;
  Variable weight_, att_dst_, att_src_;
  Linear output_;
  Bias bias_;
  std::optional<Linear> skip_;
  Variable degree_weight_, capsules_;
  Tensor identities_;
};

}  // namespace hopgrad
