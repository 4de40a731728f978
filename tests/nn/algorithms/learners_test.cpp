#include <map>

#include "nn/algorithms/logistic_regression.hpp"
#include "nn/initialiser.hpp"
#include "nn/metrics.hpp"
#include "nn/optimisers.hpp"
#include "nn/rbm.hpp"
#include "tests/support/back_ends.hpp"

namespace hopgrad::test {

TEST_CASE("an RBM learns a small known distribution") {
  constexpr int kUnits = 4;
  const std::map<int, double> probabilities = {{0b0011, 0.5}, {0b1100, 0.3}, {0b0110, 0.2}};
  Numbers data;
  for (const auto& [pattern, probability] : probabilities) {
    const int count = int(probability * 200) * kUnits;
    for (int i = 0; i < count; ++i) data.push_back(pattern >> i % kUnits & 1);
  }
  const Tensor batch = Tensor::from(data, {200, kUnits});
  const Rbm rbm(Initialiser(0).uniform({kUnits, 8}, 0.1));
  Adam optimiser({{rbm.parameters(), 0.01, 0.003}});
  Noise noise(0);
  for (int step = 0; step < 3000; ++step) {
    Tape tape;
    tape.backward(rbm.compute_cd_loss(batch, noise));
    optimiser.step();
  }

  // Exactly, p(v) is proportional to e^(a'v) times the product of 1 / (1 - p(h | v)).
  Numbers weights;
  double total = 0;
  for (int pattern = 0; pattern < 1 << kUnits; ++pattern) {
    Numbers units(kUnits);
    for (int i = 0; i < kUnits; ++i) units[i] = pattern >> i & 1;
    const Variable v = Tensor::from(units, {1, kUnits});
    double weight = std::exp(matmul(v, rbm.parameter("visible_bias")).value().item());
    for (const double on : get_values(rbm.compute_hidden(v))) weight /= 1 - on;
    total += weights.emplace_back(weight);
  }
  for (const auto& [pattern, probability] : probabilities) {
    CHECK(std::abs(weights[pattern] / total - probability) < 0.1);
  }
}

TEST_CASE("an RBM has the same gradients for a dense batch and its sparse copy") {
  on_every_back_end([](TensorType type) {
    const Csr stored{3, {0, 3, 6}, {0, 1, 2, 2, 0, 1}, {1, 0, 1, 0, 0, 1}};
    const Rbm rbm(Initialiser(0, type).uniform({3, 5}, 1));
    const auto compute_outputs = [&](const auto& batch) {
      Noise noise(0, type.device);
      return evaluate({"", rbm.parameters(), [&] { return rbm.compute_cd_loss(batch, noise); }});
    };
    check_close(compute_outputs(SparseVariable(SparseMatrix::from(stored, type))),
                compute_outputs(Variable(Tensor::from({1, 0, 1, 0, 1, 0}, {2, 3}, type))), 1e-5);
  });
}

TEST_CASE("Pca sorts eigenvalues, whitens, and returns zeros beyond the rank") {
  const Tensor x = Tensor::from({3, 3, 0, -3, -3, 0, 1, -1, 0, -1, 1, 0}, {4, 3});
  const Pca axes(x);
  CHECK(distance({axes.get_eigenvalue(0), axes.get_eigenvalue(1), axes.get_eigenvalue(2)},
                 {36, 4, 0}) < 1e-6);
  CHECK(distance(get_values(gram(compute_principal_components(x, 3, -0.5))),
                 {1, 0, 0, 0, 1, 0, 0, 0, 0}) < 1e-6);
  CHECK(distance(get_values(gram(Initialiser(0).orthogonal(5, 2))), {1, 0, 0, 1}) < 1e-6);
}

TEST_CASE("logistic regression reaches the minimum of its penalised loss") {
  on_every_back_end([](TensorType type) {
    const Tensor x = Tensor::from({0, 50, 1, 52, 2, 51, 3, 55, 4, 53, 5, 58}, {6, 2}, type);
    const Tensor targets = Tensor::from({0, 1, 0, 0, 1, 0, 0, 0, 1, 1, 1, 0}, {6, 2}, type);
    const LogisticRegression model(x, targets, 4);
    const Variable errors = subtract(sigmoid(model.logits(x)), targets);
    CHECK(distance(get_values(column_sums(errors)), {0, 0}) < 0.05);
    CHECK(distance(get_values(matmul(transpose(centre_columns(x)), errors)),
                   get_values(scale(model.get_weights(), -0.25))) < 0.1);
  });
}

TEST_CASE("ranking metrics match their definitions, with ties in random order") {
  const auto scores = [](const std::vector<float>& positives, const std::vector<float>& negatives) {
    const RankingMetrics found = compute_ranking_metrics(positives, negatives);
    return Numbers{found.auroc, found.average_precision, found.f_score};
  };
  CHECK(distance(scores({0.8F, 0.35F}, {0.4F, 0.1F}), {0.75, 5.0 / 6, 0.5}) < 1e-12);
  CHECK(distance(scores({2, 1}, {1, 0}), {0.875, 5.0 / 6, 0.75}) < 1e-12);
  CHECK(scores({7, 7}, {7, 7}) == Numbers{0.5, 0.5, 0.5});
  CHECK_ERROR(scores({NAN}, {1}), "NaN");
}

}  // namespace hopgrad::test
