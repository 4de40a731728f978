#include "models/inspection/model_cases.hpp"

#include <algorithm>

#include "datasets/sample.hpp"
#include "models/config/hyperparameters.hpp"
#include "models/dlegr.hpp"
#include "models/make_classifier.hpp"
#include "models/training/labelled_nodes.hpp"

namespace hopgrad {

std::vector<OpTestCase> make_model_cases(TensorType type, std::uint64_t seed) {
  const Dataset data = sample_dataset({.nodes = 30,
                                       .classes = 3,
                                       .words = 9,
                                       .words_per_node = 4,
                                       .direction = Direction::directed});
  std::vector<OpTestCase> cases;
  const auto add_case = [&](std::string name, ModelSettings settings) {
    settings.dropout = 0.3;
    settings.width = 3;
    settings.heads = 2;
    const std::shared_ptr<Classifier> model = make_classifier(
        data.graph.features.columns, data.classes(), settings, Initialiser(seed, type));
    // A parameter of zeros would put ReLU's kink right under the finite difference.
    Random random(seed, Stream::checks);
    for (const Variable& parameter : model->parameters()) {
      if (std::ranges::count(parameter.value().to_vector(), 0) < parameter.size()) continue;
      parameter.value().copy_from(random.uniform(parameter.shape(), -1, 1, type));
    }
    const LabelledNodes nodes(*model, data, data.split.validation);
    cases.push_back({std::move(name), model->parameters(), [model, nodes, seed] {
                       Noise noise(seed, model->type().device);
                       return nodes.evaluate_loss(noise);
                     }});
  };
  ModelSettings extended = get_default_hyperparameters(ModelType::magcn).model;
  extended.node_dropout = 0.2;
  extended.max_nodes_per_hop = 2;
  add_case("magcn_default", extended);
  add_case("magcn", {});
  add_case("magcn_global", {.routing = Routing::global});
  add_case("magcn_add", {.routing = Routing::add});
  add_case("gat", {.model = ModelType::gat});
  add_case("gcn", {.model = ModelType::gcn});
  add_case("mlp", {.model = ModelType::mlp});
  add_case("gcn_bias", {.model = ModelType::gcn, .bias = true});
  add_case("mlp_bias", {.model = ModelType::mlp, .bias = true});
  for (const int depth : {2, 3}) {
    Initialiser init(seed, type);
    const Dlegr network(data.graph.get_node_count(), 4, 3, depth, init);
    cases.push_back({depth == 2 ? "dlegr" : "dlegr_deep", network.parameters(),
                     [network, walk = RandomWalk(data.graph.adjacency, type)] {
                       return network.compute_loss(walk, 2);
                     }});
  }
  return cases;
}

}  // namespace hopgrad
