#include <cmath>

#include "nn/calibration.hpp"
#include "nn/early_stopping.hpp"
#include "nn/layers.hpp"
#include "nn/metrics.hpp"
#include "nn/optimisers.hpp"
#include "tests/support/back_ends.hpp"
#include "tests/support/expected.hpp"

namespace hopgrad::test {
namespace {

// As tests/expected/ops.py does with PyTorch's optimisers.
template <class Kind, class... Settings>
OpResult run_optimiser(TensorType type, Settings... settings) {
  const Variable a = parameter({1, -2, 3}, {3}, type);
  const Variable b = parameter({0.5, 0.25, -1}, {3}, type);
  Kind optimiser({{{a}, 0.1, 0.01}, {{b}, 0.02}}, settings...);
  for (int step = 0; step < 20; ++step) {
    Tape tape;
    tape.backward(sum(tanh(multiply(a, b))));
    optimiser.step();
  }
  return {get_values(a), get_values(b)};
}

struct Network : Module {
  explicit Network(const std::string& second_name, Initialiser init = Initialiser(0)) {
    add_part("first", Linear(3, 4, init));
    add_part(second_name, Linear(4, 2, init));
  }
};

}  // namespace

TEST_CASE("SGD and Adam match PyTorch, with parameter groups") {
  const nlohmann::json expected = read_expected("ops");
  const auto check_both = [&](TensorType type, double tolerance) {
    check_close(run_optimiser<Sgd>(type, 0.9), expected.at("sgd").get<OpResult>(), tolerance);
    check_close(run_optimiser<Adam>(type), expected.at("adam").get<OpResult>(), tolerance);
  };
  check_both(kFloat64, 1e-10);
  on_every_back_end([&](TensorType type) { check_both(type, 1e-5); });
}

TEST_CASE("an optimiser skips parameters without a gradient and rejects invalid arguments") {
  const Variable x = parameter({1}, {1});
  Adam({{{x}, 0.1, 0.5}}).step();
  CHECK(get_values(x) == Numbers{1});
  CHECK_ERROR(Adam({{{x}, -1}}), "not negative");
  CHECK_ERROR(Sgd({{{Tensor::zeros({1})}, 1}}), "got a constant");
}

TEST_CASE("a module prefixes the parameter names of its submodules") {
  const Network network("second");
  CHECK(network.parameter("second.weight").shape() == Shape{4, 2});
  CHECK(network.count_parameters() == 20);
  CHECK_ERROR(network.parameter("third.weight"), "no parameter named third.weight");
  CHECK_ERROR(Network("first"), "two parameters are named first.weight");
}

TEST_CASE("load_state_dict names a missing, unexpected or misshapen parameter") {
  const Network network("second");
  auto weights = network.get_state_dict();
  weights["second.weight"] = Tensor::zeros({4, 3});
  CHECK_ERROR(network.load_state_dict(weights), "has shape [4, 3], expected [4, 2]");
  weights.erase("second.weight");
  CHECK_ERROR(network.load_state_dict(weights), "parameter \"second.weight\" is missing");
  weights["third.weight"] = Tensor::zeros({1});
  CHECK_ERROR(network.load_state_dict(weights), "unexpected parameter \"third.weight\"");
}

TEST_CASE("Glorot weights have the expected range and variance") {
  const Numbers weights = Initialiser(1).glorot({200, 100}).to_vector();
  double squares = 0;
  for (const double weight : weights) squares += weight * weight;
  CHECK(squares / 20'000 * 300 == doctest::Approx(2).epsilon(0.02));
  const auto [minimum, maximum] = std::minmax_element(weights.begin(), weights.end());
  CHECK(distance({*minimum, *maximum}, {-std::sqrt(0.02), std::sqrt(0.02)}) < 1e-3);
}

TEST_CASE("early stopping stops after patience epochs and restores the best weights") {
  const Variable weight = parameter({0}, {});
  EarlyStopping stopping({weight}, 3);
  for (const double loss : {5.0, 2.0, 4.0, double(NAN), 2.0}) {
    CHECK_FALSE(stopping.should_stop());
    weight.value().copy_from(Tensor::full({}, stopping.epochs() + 1));
    stopping.observe(loss);
  }
  CHECK(stopping.should_stop());
  CHECK(stopping.get_best_epoch() == 2);
  stopping.restore_best();
  CHECK(weight.value().item() == 2);
}

TEST_CASE("accuracy breaks ties by the first class and propagates NaN") {
  on_every_back_end([](TensorType type) {
    const Labels labels({0, 1, 1, 0}, 2, type.device);
    CHECK(accuracy(Tensor::from({2, 1, 0, 3, 1, 1, 1, 1}, {4, 2}, type), labels) == 0.75);
    CHECK(std::isnan(accuracy(Tensor::from({NAN, 1, 0, 3, 1, 1, 1, 1}, {4, 2}, type), labels)));
  });
}

TEST_CASE("fit_temperature matches the confidence to the accuracy") {
  for (const float margin : {0.1F, 1.0F, 10.0F}) {
    std::vector<float> logits;
    std::vector<Index> labels;
    for (int row = 0; row < 1000; ++row) {
      logits.insert(logits.end(), {margin, 0});
      labels.push_back(Index(row % 5 == 0));
    }
    const Calibration found = fit_temperature(logits, labels);
    CHECK(found.factor * margin == doctest::Approx(std::log(0.8 / 0.2)).epsilon(0.02));
    CHECK(found.loss == doctest::Approx(-0.8 * std::log(0.8) - 0.2 * std::log(0.2)).epsilon(1e-3));
  }
  // With label smoothing, three correct predictions give a probability of 7/8.
  CHECK(fit_temperature(std::vector<float>{1, 0, 1, 0, 0, 1}, std::vector<Index>{0, 0, 1}).factor ==
        doctest::Approx(std::log(7)).epsilon(0.02));
}

}  // namespace hopgrad::test
