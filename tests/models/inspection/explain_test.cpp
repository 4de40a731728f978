#include "models/inspection/explain.hpp"

#include <numeric>

#include "datasets/sample.hpp"
#include "models/tasks/classify.hpp"
#include "nn/initialiser.hpp"
#include "tests/support/numbers.hpp"

namespace hopgrad::test {
namespace {

TrainedModel train_briefly(ModelType model, const Dataset& data) {
  Hyperparameters hyperparameters = get_default_hyperparameters(model);
  hyperparameters.training.epochs = 5;
  hyperparameters.scaling = RowNormalisation::unit_length;
  return classify_nodes(data, {hyperparameters}).model;
}

}  // namespace

TEST_CASE("a feature's gradient times its value is the slope of scaling that feature") {
  const Dataset data = sample_dataset({.nodes = 60});
  for (const ModelType kind : {ModelType::gat, ModelType::gcn, ModelType::mlp, ModelType::magcn}) {
    TrainedModel trained = train_briefly(kind, data);
    trained.hyperparameters.model.iterations = 1;  // the gradient holds the routing fixed
    Graph graph = build_model_input(trained, data)->graph;
    const InferenceSession model(trained, std::make_shared<IndexedGraph>(graph), Device::cpu);
    const Explanation::Feature best = explain_prediction(model, 7).features.at(0);
    const auto margin_after = [&](float factor) {
      Csr& features = graph.features.sparse;
      for (Size entry = 0; entry < features.get_nonzero_count(); ++entry) {
        if (features.indices[entry] == best.feature) features.values[entry] *= factor;
      }
      return compute_logit_margin(model.compute_logits(std::array{7})).value().item();
    };
    const double above = margin_after(1.01F);
    CHECK((above - margin_after(0.99F / 1.01F)) / 0.02 ==
          doctest::Approx(best.gradient_times_value).epsilon(0.03).scale(0));
  }
}

TEST_CASE("with no score vectors, attention is shared evenly within each hop") {
  const Dataset data = sample_dataset({.nodes = 60});
  TrainedModel trained = train_briefly(ModelType::magcn, data);
  for (const char* name : {"attend.own", "attend.other"}) {
    trained.weights[name] = Tensor::zeros(trained.weights[name].shape());
  }
  const Explanation explanation = explain_prediction({trained, data}, 7, 60);
  const Numbers& c = explanation.routing;
  CHECK(std::accumulate(c.begin(), c.end(), 0.0) == doctest::Approx(1));
  const auto near = double(data.graph.adjacency.row(7).size() + 1);
  const auto all = double(explanation.neighbours.size() + 1);
  for (const auto& [node, distance, weight] : explanation.neighbours) {
    CHECK((distance == 1) == (std::ranges::count(data.graph.adjacency.row(7), node) == 1));
    CHECK(weight ==
          doctest::Approx(((distance == 1 ? c[1] / near : 0) + c[2] / all) / (c[1] + c[2])));
  }
  CHECK(explanation.probabilities[1] ==
        doctest::Approx(predict(trained, data).get_probabilities(7)[1]));
}

TEST_CASE("a model that the library does not know explains itself through Classifier") {
  struct RoutedMlp final : Classifier {
    Initialiser init{0};
    Variable weight = add_parameter("any name", init.glorot({24, 3}));

    Forward bind(ReceptiveField field) const override {
      return [x = field.features(), this](Noise& /*noise*/) {
        return matmul(x, weight).named(kHidden);
      };
    }
    Tensor read_routing_weights(const Trace& /*trace*/) const override {
      return Tensor::from({0.25, 0.75}, {1, 2});
    }
    std::vector<std::string> get_child_names() const override { return {"left", "right"}; }
  };
  const Dataset data = sample_dataset({.nodes = 60});
  InferenceSession model(train_briefly(ModelType::magcn, data), data);
  model.network = std::make_shared<RoutedMlp>();
  const Explanation explanation = explain_prediction(model, 7, 24);
  CHECK(explanation.child_names == std::vector<std::string>{"left", "right"});
  CHECK(explanation.routing == Numbers{0.25, 0.75});
  CHECK(explanation.neighbours.empty());
  CHECK(explanation.features.size() == data.graph.features.sparse.row(7).size());
}

TEST_CASE("recording curves does not change a model") {
  const Dataset data = sample_dataset({.nodes = 60});
  ClassifyJob job{get_default_hyperparameters(ModelType::magcn)};
  job.hyperparameters.training.epochs = 5;
  const ClassifyResult plain = classify_nodes(data, job);
  job.history_level = HistoryLevel::curves;
  const ClassifyResult detailed = classify_nodes(data, job);
  CHECK(get_values(detailed.model.weights.at("capsules")) ==
        get_values(plain.model.weights.at("capsules")));
  CHECK(detailed.history.back().gradient_norms.size() == plain.model.weights.size());
  CHECK(detailed.history[detailed.runs[0].best_epoch - 1].validation_score ==
        detailed.validation_accuracy->mean);
}

TEST_CASE("features are named in the order of their encoding") {
  const FeatureEncoding encoding{{{"w", ColumnType::word},
                                  {"age", ColumnType::number, {}, true},
                                  {"city", ColumnType::category, {}, false, {"Oslo", "Rome"}}},
                                 {{}}};
  std::string names;
  for (Size f = 0; f < encoding.width(); ++f) (names += encoding.get_name(f)) += ',';
  CHECK(names == "age,age is known,city=Oslo,city=Rome,column 0,w,");
}

}  // namespace hopgrad::test
