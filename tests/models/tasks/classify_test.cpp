#include "models/tasks/classify.hpp"

#include <cmath>

#include "datasets/sample.hpp"
#include "datasets/split.hpp"
#include "models/tasks/model_file.hpp"
#include "nn/safetensors.hpp"
#include "tests/support/accounts.hpp"
#include "tests/support/back_ends.hpp"
#include "tests/support/graphs.hpp"

namespace hopgrad::test {
namespace {

Dataset read_accounts(const Accounts& accounts, GraphFiles files = {.label = "risk"}) {
  const TemporaryDirectory directory;
  files.nodes = directory.file("nodes", accounts.nodes);
  Dataset data = read_edges(accounts.edges, files);
  ensure_split(data, {}, 0);
  return data;
}

ClassifyResult train_for(int epochs, const Dataset& data, ModelType model = ModelType::magcn) {
  ClassifyJob job{get_default_hyperparameters(model)};
  job.hyperparameters.training.epochs = epochs;
  return classify_nodes(data, job);
}

Numbers get_probabilities(const Predictions& predictions) {
  Numbers all;
  for (Size row = 0; row < predictions.get_row_count(); ++row) {
    all.insert(all.end(), predictions.get_probabilities(row).begin(),
               predictions.get_probabilities(row).end());
  }
  return all;
}

}  // namespace

TEST_CASE("score_classes matches manually computed metrics") {
  const Predictions predictions(Tensor::from({2, 0, 1, 0, 0, 1, 0, 3, 3, 0}, {5, 2}),
                                get_single_label_objective());
  const ClassificationMetrics scores =
      score_classes(predictions, {2, {0, 1, 2, 3, 4, 5}, {0, 1, 0, 1, 0}});
  CHECK(scores.tally.accuracy() == 0.6);
  CHECK(scores.tally.macro_f1() == doctest::Approx((2.0 / 3 + 0.5) / 2));
  CHECK(*scores.auroc == doctest::Approx(5.0 / 6));
  const Predictions several(Tensor::from({1, -1, 2, -3, -1, -2}, {2, 3}),
                            get_multi_label_objective(false));
  CHECK(several.get_predicted_classes(0) == std::vector<Index>{0, 2});
  CHECK(several.get_predicted_classes(1) == std::vector<Index>{1});
}

TEST_CASE(
    "every model learns from a table, and its saved copy predicts the same on every back end") {
  const Dataset data = read_accounts(Accounts());
  for (const ModelType kind : {ModelType::magcn, ModelType::gat, ModelType::gcn, ModelType::mlp}) {
    CAPTURE(kind);
    const ClassifyResult result = train_for(60, data, kind);
    CHECK(result.test_accuracy->mean > 0.85);
    const TrainedModel loaded = parse_model(serialise_model(result.model));
    const Numbers expected = get_probabilities(predict(result.model, data));
    CHECK(get_probabilities(predict(loaded, read_accounts(Accounts(), {.like = loaded.schema}))) ==
          expected);
    on_every_back_end([&](TensorType type) {
      CHECK(distance(get_probabilities(predict(loaded, data, type.device)), expected) < 1e-4);
    });
  }
}

TEST_CASE("a model predicts another graph, and a far part of a graph changes nothing") {
  const GraphFiles options{.weight = "amount", .label = "risk", .direction = Direction::directed};
  const TrainedModel model = train_for(60, read_accounts(Accounts(), options)).model;
  Accounts other(400, 1);
  const Dataset data = read_accounts(other, {.like = model.schema});
  CHECK(data.schema.weighted);
  CHECK(data.schema.direction == Direction::directed);
  const Predictions predictions = predict(model, data);
  Size right = 0;
  for (Size node = 0; node < 400; ++node) {
    right += Size(model.classes[predictions.get_predicted_classes(node)[0]] ==
                  (node % 2 == 1 ? "high" : "low"));
  }
  CHECK(right > 350);

  other.edges += "a,b,1000\n";  // these two sort first
  const Numbers grown =
      get_probabilities(predict(model, read_accounts(other, {.like = model.schema})));
  CHECK(distance({grown.begin() + 4, grown.end()}, get_probabilities(predictions)) < 1e-5);
  CHECK_ERROR(predict(model, read_accounts(other)), "not read as the model's were");
}

TEST_CASE("nodes without features get DLEGR vectors, and that model rejects any other graph") {
  Accounts accounts;
  const Dataset data = read_accounts(accounts, {.label = "risk", .ignore = {"balance", "colour"}});
  std::string messages;
  ClassifyJob job{get_default_hyperparameters(ModelType::magcn)};
  job.hyperparameters.training.epochs = 40;
  const ClassifyResult result = classify_nodes(
      data, job,
      {.on_diagnostic = [&](const Diagnostic& diagnostic) { messages += diagnostic.message; }});
  CHECK_CONTAINS(messages, "DLEGR vectors");
  CHECK(result.test_accuracy->mean > 0.9);
  const TrainedModel model = parse_model(serialise_model(result.model));
  CHECK(get_probabilities(predict(model, read_accounts(accounts, {.like = model.schema}))) ==
        get_probabilities(predict(result.model, data)));
  accounts.edges += "u0,u1,1\n";
  CHECK_ERROR(predict(model, read_accounts(accounts, {.like = model.schema})),
              "only to the training graph");
}

TEST_CASE("a model learns multi-label data") {
  Dataset data = sample_dataset({.words = 90, .words_per_node = 30});
  std::vector<NodeLabel> members;
  for (Index node = 0; node < 600; ++node) {
    members.insert(members.end(), {{node % 3, node}, {node % 3 == 0 ? 0 : 3, node}});
  }
  data.class_names.clear();
  data.set_classes(4, members);
  const ClassifyResult result = train_for(100, data);
  CHECK(result.model.objective->is_multi_label());
  CHECK(result.runs[0].test->tally.micro_f1() > 0.85);
}

TEST_CASE("one label for each class is enough to train") {
  Dataset data = read_accounts(Accounts());
  data.split = {{0, 1}, {}, data.split.test};
  const ClassifyResult result = train_for(60, data);
  CHECK_FALSE(result.validation_accuracy.has_value());
  CHECK(result.test_accuracy->mean > 0.8);
}

TEST_CASE("balance=true raises minority-class recall above 0.5") {
  Dataset data = sample_dataset(
      {.nodes = 1500, .classes = 12, .words = 24, .words_per_node = 4, .edges_per_node = 0});
  std::vector<NodeLabel> members(1500);
  for (Index node = 0; node < 1500; ++node) members[node] = {Index(node % 12 == 0), node};
  data.class_names.clear();
  data.set_classes(2, members);
  const auto recall = [&](bool balance) {
    ClassifyJob job{get_default_hyperparameters(ModelType::mlp)};
    job.hyperparameters.training.balance = balance;
    const ConfusionCounts tally = classify_nodes(data, job).runs[0].test->tally;
    return double(tally.get_true_positives()[1]) / double(tally.get_actual_counts()[1]);
  };
  CHECK(recall(false) < 0.3);
  CHECK(recall(true) > 0.5);
}

TEST_CASE("isolated nodes, many components or no edges at all give one finite row for each node") {
  for (const char* edges : {"", "from,to\n", "u0,u1\nu2,u3\nu4,u4\n"}) {
    for (const Strings& ignored : {Strings{}, Strings{"balance", "colour"}}) {
      Accounts accounts(30);
      accounts.edges = edges;
      const Dataset data = read_accounts(accounts, {.label = "risk", .ignore = ignored});
      const Numbers all = get_probabilities(predict(train_for(3, data).model, data));
      CHECK(all.size() == 60);
      CHECK(std::ranges::all_of(all, [](double p) { return p >= 0 && p <= 1; }));
    }
  }
}

TEST_CASE("labels that cannot be learnt are rejected") {
  CHECK_ERROR(train_for(1, read_accounts(Accounts(), {})), "no node has a label");
  CHECK_ERROR(train_for(1, read_accounts(Accounts(), {.label = "balance"})),
              "look like ids or measurements");
  CHECK_ERROR(train_for(1, read_accounts(Accounts(), {.label = "risk", .unknown_labels = {"low"}})),
              "two classes");
}

TEST_CASE("a model file that is corrupt anywhere, or newer, is rejected by name") {
  const std::string whole =
      serialise_model(train_for(1, read_accounts(Accounts()), ModelType::mlp).model);
  for (std::size_t i = 0; i < whole.size(); ++i) {
    std::string corrupt = whole;
    corrupt[i] ^= 1;
    CAPTURE(i);
    CHECK(capture_error_message([&] { parse_model(corrupt); }) != "no error");
    CHECK(capture_error_message([&] { parse_model(whole.substr(0, i)); }) != "no error");
  }
  TensorFile file = from_safetensors(whole);
  CHECK(to_safetensors(file) == whole);
  file.metadata["format_version"] = "99";
  const TemporaryDirectory directory;
  CHECK_ERROR(load_model(directory.file("new.safetensors", to_safetensors(file))),
              "new.safetensors\": it has format version 99, from a newer hopgrad");
  CHECK_ERROR(parse_model(to_safetensors({})), "not a hopgrad model");
}

}  // namespace hopgrad::test
