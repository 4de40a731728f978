#include "models/config/training_options.hpp"

namespace hopgrad {
namespace {

bool is_magcn(const Hyperparameters& hyperparameters) {
  return hyperparameters.model.model == ModelType::magcn;
}
bool has_heads(const Hyperparameters& hyperparameters) {
  return is_magcn(hyperparameters) || hyperparameters.model.model == ModelType::gat;
}
bool has_optional_bias(const Hyperparameters& hyperparameters) {
  return !has_heads(hyperparameters);
}
bool uses_routing(const Hyperparameters& hyperparameters) {
  return is_magcn(hyperparameters) && hyperparameters.model.routing != Routing::add;
}

}  // namespace

const OptionTable<Hyperparameters>& get_training_options() {
  using M = ModelSettings;
  using T = TrainingSettings;
  using Type = OptionType;
  constexpr auto kModel = &Hyperparameters::model;
  constexpr auto kTraining = &Hyperparameters::training;
  static const OptionTable<Hyperparameters> kTable = {
      {"model", {kModel, &M::model}, Type::make_choice(kModelNames), "The architecture"},
      {"width",
       {kModel, &M::width},
       Type::make_integer(1, 16384),
       "Width of a head, or of GCN's or MLP's hidden layer"},
      {"heads",
       {kModel, &M::heads},
       Type::make_integer(1, 1024),
       "Attention heads of MAGCN or GAT",
       has_heads},
      {"bias",
       {kModel, &M::bias},
       Type::make_boolean(),
       "Each layer of GCN or MLP adds a bias (default true)",
       has_optional_bias},
      {"hops",
       {kModel, &M::hops},
       Type::make_integer(1, 32),
       "The maximum distance at which MAGCN attends",
       is_magcn},
      {"sample",
       {kModel, &M::max_nodes_per_hop},
       Type::make_integer(0, 4096),
       "The maximum number of nodes at each distance beyond the first; 0 for all, if they fit",
       is_magcn},
      {"routing",
       {kModel, &M::routing},
       Type::make_choice(kRoutingNames),
       "How MAGCN combines its hops",
       is_magcn},
      {"iterations",
       {kModel, &M::iterations},
       Type::make_integer(1, 100),
       "MAGCN's routing iterations",
       uses_routing},
      {"encode",
       {kModel, &M::encode},
       Type::make_boolean(),
       "A ReLU layer, which also reads the degree, before attention",
       is_magcn},
      {"own_capsule",
       {kModel, &M::self_capsule},
       Type::make_boolean(),
       "Route a node's own features beside its hops",
       is_magcn},
      {"residual",
       {kModel, &M::residual},
       Type::make_boolean(),
       "Capsule weights are the identity plus what is learnt",
       uses_routing},
      {"squash", {kModel, &M::squash}, Type::make_boolean(), "Squash the routed sum", uses_routing},
      {"smoothing",
       {kModel, &M::propagation_steps},
       Type::make_integer(1, 32),
       "Propagation steps, which average the logits over neighbours",
       is_magcn},
      {"skip",
       {kModel, &M::skip},
       Type::make_boolean(),
       "A skip connection around that propagation",
       is_magcn},
      {"scaling", &Hyperparameters::scaling, Type::make_choice(kNormalisationNames),
       "How each node's sparse features are normalised"},
      {"dropout",
       {kModel, &M::dropout},
       Type::make_real(0, 1),
       "Fraction of values dropped in training"},
      {"input_dropout",
       {kModel, &M::input_dropout},
       Type::make_boolean(),
       "Dropout acts on the features",
       is_magcn},
      {"attention_dropout",
       {kModel, &M::attention_dropout},
       Type::make_boolean(),
       "Dropout acts on the attention weights",
       is_magcn},
      {"node_dropout",
       {kModel, &M::node_dropout},
       Type::make_real(0, 1),
       "Fraction of whole nodes dropped in training",
       is_magcn},
      // The options from here on affect only training.
      {"learning_rate",
       {kTraining, &T::learning_rate},
       Type::make_real(0, 1e38),
       "Adam's step size"},
      {"weight_decay", {kTraining, &T::weight_decay}, Type::make_real(0, 1e38), "L2 penalty"},
      {"hop_decay",
       {kModel, &M::hop_decay},
       Type::make_real(0, 1e38),
       "More L2 on the attention and capsule weights",
       is_magcn},
      {"consistency",
       {kTraining, &T::consistency},
       Type::make_real(0, 1e38),
       "Weight of a consistency loss on all nodes' predictions under dropout"},
      {"temperature",
       {kTraining, &T::temperature},
       Type::make_real(0.01, 100),
       "Below 1, sharpens the targets of the consistency loss"},
      {"calibrate",
       {kTraining, &T::calibrate},
       Type::make_boolean(),
       "Select the epoch by accuracy or AUROC, and calibrate the probabilities"},
      {"balance",
       {kTraining, &T::balance},
       Type::make_boolean(),
       "Predict as if all classes were equally common"},
      {"batch_size",
       {kTraining, &T::batch_size},
       Type::make_integer(0, 1e6),
       "Train on this many nodes at a time, with sampled neighbours; 0 does so only if needed"},
      {"epochs",
       {kTraining, &T::epochs},
       Type::make_integer(1, 1e6),
       "Train for at most this many epochs"},
      {"patience",
       {kTraining, &T::patience},
       Type::make_integer(0, 1e6),
       "Stop after this many epochs without improvement; 0 disables early stopping"}};
  return kTable;
}

std::span<const OptionSpec> get_forward_pass_specs() {
  const std::span<const OptionSpec> specs = get_training_options().get_specs();
  return {specs.begin() + 1, std::ranges::find(specs, "learning_rate", &OptionSpec::name)};
}

}  // namespace hopgrad
