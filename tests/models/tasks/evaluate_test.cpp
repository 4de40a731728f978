#include "models/tasks/evaluate.hpp"

#include "datasets/sample.hpp"
#include "tests/support/expected.hpp"
#include "tests/support/numbers.hpp"

namespace hopgrad::test {

TEST_CASE("evaluation matches scikit-learn on the same splits, with multi-label data") {
  const nlohmann::json expected = read_expected("evaluate");
  Dataset data;
  data.set_edges(120, {});
  data.labels = build_csr(expected.at("labels"));
  const auto [fraction, top_k, thresholded] =
      run_evaluation(data, {data.ids, 4, expected.at("vectors")}, {{}, {0.5}, 3}).metrics.at(0);
  CHECK(
      distance({top_k.micro.mean, top_k.macro.mean, thresholded.micro.mean, thresholded.macro.mean},
               expected.at("scores")) < 0.005);
}

TEST_CASE("run_evaluation warns of nodes without an embedding, and rejects invalid requests") {
  const Dataset data = sample_dataset({.nodes = 30});
  const Embeddings embeddings{{"0", "1", "2", "3"}, 1, {1, -1, 1, -1}};
  std::vector<Diagnostic> diagnostics;
  const EvaluationResult result = run_evaluation(
      data, embeddings, {{}, {0.5}, 1},
      {.on_diagnostic = [&](const Diagnostic& diagnostic) { diagnostics.push_back(diagnostic); }});
  CHECK(result.node_count == 4);
  CHECK(result.skipped_node_count == 26);
  CHECK(diagnostics.at(0).severity == Severity::warning);
  CHECK_CONTAINS(diagnostics.at(0).message, "26 labelled nodes have no vector");
  CHECK_ERROR(run_evaluation(data, {{"x"}, 1, {1}}, {}), "0 labelled nodes have a vector");
  CHECK_ERROR(run_evaluation(data, embeddings, {{}, {0.5, 1}}),
              "`shares` must be in (0, 1), got 1");
  CHECK_ERROR(run_evaluation(data, embeddings, {.run_count = 0}),
              "`runs` must be at least 1, got 0");
}

}  // namespace hopgrad::test
