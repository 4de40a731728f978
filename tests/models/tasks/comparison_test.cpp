#include "models/tasks/comparison.hpp"

#include "datasets/sample.hpp"
#include "tests/support/numbers.hpp"

namespace hopgrad::test {
namespace {

// One run for each test accuracy, on 10,000 nodes.
ClassifyResult make_scored_result(ModelType model, double validation_accuracy,
                                  const Numbers& test_accuracies) {
  const auto make_scores = [](double accuracy) {
    ClassificationMetrics scores{ConfusionCounts(3), {}};
    for (int node = 0; node < 10'000; ++node) {
      scores.tally.add(std::array{0}, std::array{node < 10'000 * accuracy ? 0 : 1});
    }
    return scores;
  };
  ClassifyResult result{};
  result.requested.model.model = model;
  result.model.hyperparameters = result.requested;
  for (const double accuracy : test_accuracies) {
    RunResult& run = result.runs.emplace_back();
    run.validation = make_scores(validation_accuracy);
    run.test = make_scores(accuracy);
  }
  return result;
}

}  // namespace

TEST_CASE("the graph helps only beyond the same model without edges and the spread of the seeds") {
  const Dataset data = sample_dataset({.nodes = 12});
  const auto measure_gain = [&](const Numbers& with_edges, const Numbers& without_edges) {
    // GAT has the best test score, but the validation nodes choose MAGCN.
    const std::array results = {make_scored_result(ModelType::gat, 0.7, {0.99}),
                                make_scored_result(ModelType::magcn, 0.8, {0.8})};
    return measure_graph_gain(data, {}, make_scored_result(ModelType::mlp, 0.5, {0.5}), results,
                              [&](const Dataset& on, const ClassifyJob& job) {
                                CHECK(job.run_count == 3);
                                const ModelType model = job.hyperparameters.model.model;
                                return make_scored_result(
                                    model, 0,
                                    model == ModelType::mlp ? Numbers{0.5, 0.5, 0.5}
                                    : on.graph.adjacency.get_nonzero_count() > 0 ? with_edges
                                                                                 : without_edges);
                              });
  };
  const GraphGain clear = measure_gain({0.8, 0.8, 0.8}, {0.7, 0.7, 0.7});
  CHECK(clear.model == ModelType::magcn);
  CHECK(clear.gain == doctest::Approx(0.1));
  CHECK(clear.is_significant());
  CHECK_FALSE(measure_gain({0.8, 0.8, 0.8}, {0.8, 0.8, 0.8}).is_significant());
  CHECK_FALSE(measure_gain({0.8, 0.7, 0.9}, {0.7, 0.7, 0.7}).is_significant());
}

}  // namespace hopgrad::test
