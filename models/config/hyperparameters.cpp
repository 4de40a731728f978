#include "models/config/hyperparameters.hpp"

#include <algorithm>

#include "datasets/features/type_inference.hpp"

namespace hopgrad {
namespace {

Hyperparameters get_paper_magcn_preset(std::string_view dataset) {
  Hyperparameters hyperparameters{.model = {},
                                  .training = {.learning_rate = 0.005, .weight_decay = 0.01}};
  if (dataset == "cora") hyperparameters.scaling = RowNormalisation::none;
  if (dataset == "citeseer") {
    hyperparameters.training = {.learning_rate = 0.0085, .weight_decay = 0.002};
  }
  if (dataset == "pubmed") {
    hyperparameters.model.heads = hyperparameters.model.width = 4;
    hyperparameters.training.weight_decay = 0.005;
  }
  return hyperparameters;
}

}  // namespace

Hyperparameters get_paper_preset(ModelType model, std::string_view dataset) {
  if (model == ModelType::magcn) return get_paper_magcn_preset(dataset);
  if (model == ModelType::gat) {
    return {{.model = model, .dropout = 0.6},
            {.learning_rate = 0.005, .weight_decay = 5e-4},
            RowNormalisation::unit_sum};
  }
  return {{.model = model, .width = 16},
          {.learning_rate = 0.01, .weight_decay = 5e-4, .epochs = 200, .patience = 0},
          RowNormalisation::unit_sum};
}

Hyperparameters get_default_hyperparameters(ModelType model) {
  if (model != ModelType::magcn) {
    Hyperparameters hyperparameters = get_paper_preset(model, "");
    hyperparameters.model.bias = true;
    return hyperparameters;
  }
  return {{.dropout = 0.3,
           .heads = 4,
           .hops = 2,
           .max_nodes_per_hop = kDefaultSampleSize,
           .encode = true,
           .self_capsule = true,
           .residual = true,
           .squash = false,
           .skip = true,
           .attention_dropout = false},
          {.learning_rate = 0.02, .weight_decay = 1e-4, .epochs = 400, .calibrate = true}};
}

std::vector<Hyperparameters> get_default_candidates(ModelType model, const Dataset& data) {
  constexpr Size kSufficientLabelsPerClass = 100;
  constexpr Size kOverfittingLabelLimit = 20'000;
  constexpr Size kWideModelClassCount = 16;
  Hyperparameters base = get_default_hyperparameters(model);
  if (model != ModelType::magcn) return {base};
  // Sparse features are redundant and tolerate input dropout, but a table's columns may not be.
  const FeatureEncoding& encoding = data.schema.features;
  base.model.input_dropout =
      encoding.get_sparse_offset() == 0 || encoding.get_sparse_offset() >= kMinSparseColumnCount;
  if (data.classes() > kWideModelClassCount) base.model.heads *= 2;
  const Size label_count = std::ssize(data.split.train);
  if (label_count >= kSufficientLabelsPerClass * data.classes()) {
    if (base.model.input_dropout || label_count >= kOverfittingLabelLimit) return {base};
    // A little dropout on such columns helps where they are noisy, and harms where they are exact.
    Hyperparameters input_dropout = base;
    input_dropout.model.input_dropout = true;
    input_dropout.model.dropout = 0.15;
    return {input_dropout, base};
  }

  // Small training sets overfit: set weight_decay to 0.8 / label_count, and add a consistency loss
  // on all nodes.
  Hyperparameters consistency_regularised = base;
  consistency_regularised.model.propagation_steps = 3;
  consistency_regularised.model.encode = false;
  consistency_regularised.model.dropout = 0.5;
  consistency_regularised.model.node_dropout = 0.4;
  consistency_regularised.model.hop_decay = 0.5;
  consistency_regularised.training.weight_decay = std::min(0.8 / double(label_count), 0.01);
  consistency_regularised.training.learning_rate = 0.01;
  consistency_regularised.training.epochs = 600;
  consistency_regularised.training.consistency = 1;
  consistency_regularised.training.patience = 200;

  // Where classes overlap, strong consistency can collapse the predictions into one class.
  Hyperparameters weak_consistency = consistency_regularised;
  weak_consistency.model.encode = true;
  weak_consistency.model.hops = 3;
  weak_consistency.model.max_nodes_per_hop = kLargeDefaultSampleSize;
  weak_consistency.training.consistency = 0.3;
  weak_consistency.training.patience = 50;
  return {consistency_regularised, weak_consistency, base};
}

Hyperparameters get_wide_baseline_preset(ModelType model, const Dataset& data) {
  const Hyperparameters magcn = get_default_candidates(ModelType::magcn, data).back();
  return {{.model = model,
           .dropout = magcn.model.input_dropout ? magcn.model.dropout : 0,
           .width = model == ModelType::gat ? 8 : 64,
           .bias = true},
          magcn.training};
}

}  // namespace hopgrad
