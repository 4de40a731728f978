#include "datasets/load.hpp"
#include "datasets/sample.hpp"
#include "engine/buffer_pool.hpp"
#include "models/config/training_options.hpp"
#include "models/config/tuning.hpp"
#include "models/make_classifier.hpp"
#include "models/tasks/classify.hpp"
#include "tests/support/allocations.hpp"
#include "tests/support/back_ends.hpp"
#include "tests/support/files.hpp"

namespace hopgrad::test {
namespace {

constexpr std::array kAllModels = {ModelType::magcn, ModelType::gat, ModelType::gcn,
                                   ModelType::mlp};

// A model with its default settings, ready to train.
struct TrainingFixture {
  TrainingFixture(ModelType type, const Dataset& data)
      : model(make_classifier(data.graph.features.columns, data.classes(),
                              get_default_hyperparameters(type).model, Initialiser(0))),
        training(*model, data, data.split.train),
        validation(*model, data, data.split.validation) {}

  std::unique_ptr<Classifier> model;
  LabelledNodes training, validation;
};

double test_accuracy(const Dataset& data, Hyperparameters hyperparameters, int epochs) {
  hyperparameters.training.epochs = epochs;
  return classify_nodes(data, {hyperparameters}).test_accuracy->mean;
}

}  // namespace

TEST_CASE("every graph model learns the sample graph better than its features alone allow") {
  const double features_alone =
      test_accuracy(sample_dataset(), get_default_hyperparameters(ModelType::mlp), 150);
  CHECK(features_alone > 0.4);
  for (const ModelType model : {ModelType::magcn, ModelType::gat, ModelType::gcn}) {
    CAPTURE(model);
    CHECK(test_accuracy(sample_dataset(), get_default_hyperparameters(model), 150) >
          features_alone + 0.1);
  }
}

TEST_CASE("the default MAGCN does not collapse on many classes and weak features of any scale") {
  for (const float factor : {1e-6F, 1e6F}) {
    Dataset data = sample_dataset({.classes = 12, .words = 400, .words_per_node = 10});
    for (float& value : data.graph.features.sparse.values) value *= factor;
    CHECK(test_accuracy(data, get_default_hyperparameters(ModelType::magcn), 100) > 0.6);
  }
}

TEST_CASE("training gives bitwise identical results with 1, 2 and 5 threads") {
  const CpuSettings restore;
  const Dataset data = sample_dataset({.nodes = 3000, .words = 1500, .words_per_node = 30});
  for (const ModelType type : kAllModels) {
    const auto weights_with = [&](int threads) {
      cpu::set_threads(threads);
      const TrainingFixture fixture(type, data);
      train(*fixture.model, fixture.training, fixture.validation, {.epochs = 7}, 1);
      OpResult weights;
      for (const Variable& weight : fixture.model->parameters()) {
        weights.push_back(get_values(weight));
      }
      return weights;
    };
    const OpResult expected = weights_with(1);
    CHECK(weights_with(2) == expected);
    CHECK(weights_with(5) == expected);
  }
}

TEST_CASE("a training step allocates no memory after warm-up") {
  for (const ModelType type : kAllModels) {
    const TrainingFixture fixture(type, sample_dataset());
    Adam optimiser(fixture.model->get_parameter_groups(0.01, 0.001));
    Noise noise(0);
    const auto allocations_after_step = [&] {
      Tape tape;
      tape.backward(fixture.training.evaluate_loss(noise));
      optimiser.step();
      return get_system_allocation_count() + get_allocation_count();
    };
    allocations_after_step();
    const std::size_t warm = allocations_after_step();
    CHECK(allocations_after_step() == warm);
  }
}

TEST_CASE("training stops after its patience, with the weights of the best epoch") {
  const TrainingFixture fixture(ModelType::gcn, sample_dataset());
  const History history = train(*fixture.model, fixture.training, fixture.validation,
                                {.learning_rate = 0.2, .weight_decay = 0, .patience = 7}, 0);
  CHECK(std::ssize(history.epochs) == history.best_epoch + 7);
  Noise off = Noise::make_disabled();
  CHECK(fixture.validation.evaluate_loss(off).value().item() ==
        history.epochs[history.best_epoch - 1].validation_loss);
}

TEST_CASE("a consistency loss makes the model agree with itself on nodes without labels") {
  const Dataset data = sample_dataset({.words = 200, .words_per_node = 8});
  const auto confidence = [&](double consistency) {
    ClassifyJob job{get_default_candidates(ModelType::magcn, data).front()};
    job.hyperparameters.training = {
        .learning_rate = 0.01, .weight_decay = 0.01, .epochs = 80, .consistency = consistency};
    const Predictions predictions = predict(classify_nodes(data, job).model, data);
    double sum = 0;
    for (const Index node : data.split.test) {
      sum += std::ranges::max(predictions.get_probabilities(node));
    }
    return sum / double(data.split.test.size());
  };
  CHECK(confidence(2) > confidence(0) + 0.02);
}

TEST_CASE("the default candidates follow the labels and the features, and never the name") {
  Dataset data = sample_dataset();
  const auto settings = [&] {
    std::vector<std::string> all;
    for (const Hyperparameters& hyperparameters : get_default_candidates(ModelType::magcn, data)) {
      all.push_back(serialise_hyperparameters(hyperparameters));
    }
    return all;
  };
  const auto with_few_labels = settings();
  CHECK(with_few_labels.size() == 3);
  data.name = "cora";
  CHECK(settings() == with_few_labels);
  data.split.train = data.split.test;
  CHECK(settings() == std::vector{with_few_labels.back()});
}

TEST_CASE("trials are evaluated on the validation nodes, and one that diverges is skipped") {
  Dataset data = sample_dataset();
  ClassifyJob job{get_default_hyperparameters(ModelType::gcn), 2};
  job.hyperparameters.training.epochs = 30;
  job.hyperparameters.training.learning_rate = 0;
  job.trial_count = 4;
  job.next_trial = [](int trial, Hyperparameters hyperparameters) {
    hyperparameters.training.learning_rate = std::array{1e30, 0.05, 1e-6}.at(trial - 1);
    return hyperparameters;
  };
  for (const Index node : data.split.test) data.labels.indices[node] = 0;
  const ClassifyResult result = classify_nodes(data, job);
  CHECK(result.model.hyperparameters.training.learning_rate == 0.05);
  CHECK(result.runs.size() == 2);
}

TEST_CASE("repeatedly perturbed hyperparameters stay valid and round-trip through JSON") {
  for (const ModelType model : kAllModels) {
    Hyperparameters hyperparameters = get_default_hyperparameters(model);
    for (std::uint64_t seed = 0; seed < 100; ++seed) {
      const std::string before = serialise_hyperparameters(hyperparameters);
      hyperparameters = perturb_hyperparameters(hyperparameters, seed);
      const std::string json = serialise_hyperparameters(hyperparameters);
      CHECK(json != before);
      CHECK(serialise_hyperparameters(apply_json_settings({}, json)) == json);
    }
  }
  CHECK_ERROR(apply_json_settings({}, R"({"hops": 2.5})"),
              "\"hops\" must be an integer in [1, 32], got 2.5");
  CHECK_ERROR(apply_json_settings({}, R"({"hop": 2})"), "no setting \"hop\"");
}

TEST_CASE("with two classes, the epoch is chosen by AUROC") {
  const Dataset data = sample_dataset({.classes = 2, .words_per_node = 3});
  ClassifyJob job{get_default_hyperparameters(ModelType::magcn)};
  job.hyperparameters.training.epochs = 20;
  const RunResult run = classify_nodes(data, job).runs[0];
  CHECK(std::abs(run.selection_metric - (1 - *run.validation->auroc)) < 1e-3);
}

TEST_CASE("test labels do not affect training") {
  Dataset data = sample_dataset();
  ClassifyJob job{get_default_hyperparameters(ModelType::magcn)};
  job.hyperparameters.training.epochs = 5;
  const double loss = classify_nodes(data, job).runs[0].validation_loss;
  for (const Index node : data.split.test) data.labels.indices[node] = 0;
  CHECK(classify_nodes(data, job).runs[0].validation_loss == loss);
  data.split.test.clear();
  CHECK_FALSE(classify_nodes(data, job).test_accuracy.has_value());
  data.split.train.clear();
  CHECK_ERROR(classify_nodes(data, job), "no labelled node to train on");
}

TEST_CASE("a non-finite loss names the epoch and the op") {
  const TrainingFixture fixture(ModelType::mlp, sample_dataset());
  CHECK_ERROR(
      train(*fixture.model, fixture.training, fixture.validation, {.learning_rate = 1e30}, 0),
      "finite in epoch 1, first in matmul");
}

TEST_CASE("real data: the paper presets learn Cora" * doctest::skip(!has_real_data())) {
  for (const ModelType model : {ModelType::magcn, ModelType::gat, ModelType::gcn}) {
    CAPTURE(model);
    CHECK(test_accuracy(load_dataset("cora"), get_paper_preset(model, "cora"), 200) > 0.79);
  }
}

TEST_CASE("real data: the default learns Cora" * doctest::skip(!has_real_data())) {
  const Dataset data = load_dataset("cora");
  CHECK(test_accuracy(data, get_default_candidates(ModelType::magcn, data).front(), 200) > 0.82);
}

}  // namespace hopgrad::test
