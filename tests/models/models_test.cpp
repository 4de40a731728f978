#include <numeric>

#include "datasets/sample.hpp"
#include "engine/gradcheck.hpp"
#include "models/config/hyperparameters.hpp"
#include "models/inspection/model_cases.hpp"
#include "models/make_classifier.hpp"
#include "models/training/labelled_nodes.hpp"
#include "tests/support/back_ends.hpp"
#include "tests/support/expected.hpp"

namespace hopgrad::test {
namespace {

// The models of tests/expected/models.py.
const std::map<std::string, ModelSettings> kModels = {
    {"magcn_node", {.width = 3, .heads = 2}},
    {"magcn_global", {.width = 3, .heads = 2, .routing = Routing::global}},
    {"magcn_add", {.width = 3, .heads = 2, .routing = Routing::add}},
    {"extended",
     {.width = 3,
      .heads = 2,
      .hops = 2,
      .encode = true,
      .self_capsule = true,
      .residual = true,
      .squash = false,
      .propagation_steps = 2,
      .skip = true}},
    {"gat", {.model = ModelType::gat}},
    {"gcn", {.model = ModelType::gcn, .width = 16}},
    {"mlp", {.model = ModelType::mlp, .width = 16}}};

}  // namespace

TEST_CASE("every model passes a float64 gradient check") {
  for (const OpTestCase& example : make_model_cases(kFloat64)) {
    CAPTURE(example.name);
    CHECK(gradcheck(example.run, example.inputs).error <= GradientCheck::kTolerance);
  }
}

TEST_CASE("a model's dimensions match its hidden vectors, children and attention weights") {
  const Dataset data = sample_dataset({.nodes = 12});
  for (const auto& [name, settings] : kModels) {
    const auto model = make_classifier(24, 3, settings, Initialiser(0));
    const ModelDimensions dimensions = get_model_dimensions(settings);
    Trace trace;
    trace.unfuse();
    LabelledNodes(*model, data, std::array{0}).logits();
    CHECK(model->read_hidden_vectors(trace).get_column_count() == dimensions.hidden_width);
    CHECK(std::ssize(model->read_attention_weights(trace)) % dimensions.hop_count == 0);
    if (const Tensor routing = model->read_routing_weights(trace); routing.defined()) {
      CHECK(routing.get_column_count() == dimensions.child_count);
      CHECK(std::ssize(model->get_child_names()) == dimensions.child_count);
    }
  }
}

TEST_CASE("GCN and the MLP have biases, except as published") {
  const Dataset data = sample_dataset({.nodes = 12, .classes = 2});
  for (const ModelType kind : {ModelType::gcn, ModelType::mlp}) {
    CHECK_FALSE(get_paper_preset(kind, "").model.bias);
    ModelSettings settings = get_default_hyperparameters(kind).model;
    settings.width = 1;
    const Size feature_count = data.graph.features.columns;
    const auto model = make_classifier(feature_count, 2, settings, Initialiser(0));
    model->load_state_dict({{"first.weight", Tensor::zeros({feature_count, 1})},
                            {"first.bias", Tensor::from({3}, {1})},
                            {"second.weight", Tensor::from({1, 2}, {1, 2})},
                            {"second.bias", Tensor::from({10, 20}, {2})}});
    const Graph isolated{{12, std::vector<Index>(13)}, data.graph.features};
    CHECK(get_values(LabelledNodes(*model, std::make_shared<IndexedGraph>(isolated),
                                   make_supervision(data), std::array{0})
                         .logits()) == Numbers{13, 26});
  }
}

TEST_CASE("every model's logits and gradients match PyTorch Geometric") {
  const nlohmann::json expected = read_expected("models");
  const Graph graph{build_csr(expected.at("adjacency")),
                    FeatureMatrix::make_sparse(build_csr(expected.at("features")))};
  std::vector<Index> all_indices(graph.get_node_count());
  std::iota(all_indices.begin(), all_indices.end(), 0);
  const auto check_all = [&](TensorType type, double tolerance) {
    for (const auto& entry : kModels) {
      CAPTURE(entry.first);
      const auto model =
          make_classifier(graph.features.columns, 3, entry.second, Initialiser(0, type));
      const Forward logits = model->bind({graph, all_indices, type});
      Noise off = Noise::make_disabled();
      check_against(expected.at(entry.first),
                    {"", model->parameters(), [&] { return logits(off); }}, tolerance);
    }
  };
  check_all(kFloat64, 1e-10);
  on_every_back_end([&](TensorType type) { check_all(type, 1e-5); });
}

TEST_CASE("computing only the rows that a loss needs changes neither it nor its gradients") {
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    const Dataset data =
        sample_dataset({.nodes = 200, .direction = Direction::directed, .seed = seed});
    const std::vector<Index> nodes = {150, 3, 77};
    for (const auto& entry : kModels) {
      CAPTURE(entry.first);
      const auto model = make_classifier(data.graph.features.columns, data.classes(), entry.second,
                                         Initialiser(seed, kFloat64));
      const auto outcome = [&](bool all_rows) {
        const LabelledNodes labelled(*model, data, nodes, all_rows);
        Noise off = Noise::make_disabled();
        return evaluate({"", model->parameters(), [&] { return labelled.evaluate_loss(off); }});
      };
      check_close(outcome(false), outcome(true), 1e-12);
    }
  }
}

}  // namespace hopgrad::test
