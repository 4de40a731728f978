// The files in tests/fixtures were written by released versions, and must never be regenerated.
#include <sstream>

#include "datasets/formats/npy.hpp"
#include "datasets/text/numbers.hpp"
#include "engine/trace.hpp"
#include "models/dlegr.hpp"
#include "models/inference/prediction_table.hpp"
#include "models/tasks/model_file.hpp"
#include "tests/support/graphs.hpp"

namespace hopgrad::test {
namespace {

const std::filesystem::path kFormat1Models = HOPGRAD_SOURCES "/tests/fixtures/format-1/models";

// Numbers within 1e-5, and any other field exactly. Format 1 had no label column.
void check_same_csv(const std::filesystem::path& actual, const std::filesystem::path& expected) {
  const auto read_fields = [](const std::filesystem::path& path) {
    const std::string text = read_file(path, 1 << 20);
    const bool has_labels = text.contains(",label\n");
    std::istringstream lines(text);
    Strings fields;
    for (std::string line; std::getline(lines, line);) {
      std::istringstream stream(has_labels ? line.substr(0, line.rfind(',')) : line);
      for (std::string field; std::getline(stream, field, ',');) fields.push_back(field);
    }
    return fields;
  };
  const Strings actual_fields = read_fields(actual);
  const Strings expected_fields = read_fields(expected);
  REQUIRE(actual_fields.size() == expected_fields.size());
  for (std::size_t i = 0; i < actual_fields.size(); ++i) {
    if (const std::optional<double> number = parse_number(expected_fields[i])) {
      CHECK(std::abs(std::stod(actual_fields[i]) - *number) < 1e-5);
    } else {
      CHECK(actual_fields[i] == expected_fields[i]);
    }
  }
}

}  // namespace

TEST_CASE("a model file of format 1 still gives its predictions") {
  const std::filesystem::path directory = HOPGRAD_SOURCES "/tests/fixtures/format-1";
  const TrainedModel model = load_model(directory / "model.safetensors");
  const Dataset data = read_graph_files(
      {.edges = directory / "edges.csv", .nodes = directory / "nodes.csv", .like = model.schema});
  CHECK(model.classes == Strings{"high", "low"});
  const std::string table = read_file(directory / "p_high.txt", 1000);
  std::istringstream expected(table);
  const Predictions predictions = predict(model, data);
  for (Size node = 0; node < predictions.get_row_count(); ++node) {
    double probability = -1;
    expected >> probability;
    CHECK(predictions.get_probabilities(node)[0] == doctest::Approx(probability).epsilon(1e-5));
  }
}

TEST_CASE("every classifier of format 1 gives its predictions, also after it is saved again") {
  const TemporaryDirectory directory;
  for (const std::string name : {"magcn", "magcn_paper", "magcn_directed", "gat", "gcn", "mlp",
                                 "multi_label", "featureless"}) {
    CAPTURE(name);
    const TrainedModel loaded = load_model(kFormat1Models / (name + ".safetensors"));
    for (const TrainedModel& model : {loaded, parse_model(serialise_model(loaded))}) {
      const Dataset data =
          read_graph_files({.edges = kFormat1Models / "edges.csv",
                            .nodes = name == "featureless" ? "" : kFormat1Models / "nodes.csv",
                            .like = model.schema});
      AtomicFileWriter file(directory / "predictions.csv");
      write_predictions_csv(file, data, model.classes, predict(model, data));
      file.commit();
      check_same_csv(directory / "predictions.csv", kFormat1Models / (name + ".csv"));
    }
  }
}

TEST_CASE("a model of format 1 keeps its class -1 when it reads labels") {
  const Dataset data =
      read_graph_files({.edges = kFormat1Models / "edges.csv",
                        .nodes = kFormat1Models / "nodes.csv",
                        .labels = kFormat1Models / "labels.csv",
                        .like = load_model(kFormat1Models / "gcn.safetensors").schema});
  CHECK(data.class_names == Strings{"-1", "0", "1"});
}

TEST_CASE("a DLEGR network of format 1 gives its output and loss") {
  const DlegrNetwork saved = load_dlegr(kFormat1Models / "dlegr.safetensors");
  const Dataset data = read_graph_files(
      {.edges = kFormat1Models / "edges.csv", .reader_version = saved.reader_version});
  CHECK(saved.fingerprint == compute_fingerprint(data));
  Trace trace;
  const Variable loss = Dlegr::from_state_dict(saved.weights, Device::cpu)
                            .compute_loss(RandomWalk(data.graph.adjacency, {}), saved.order);
  CHECK(loss.value().item() == doctest::Approx(-1.2782).epsilon(1e-4));
  const std::vector<float> expected =
      read_npy(read_file(kFormat1Models / "dlegr_decoded.npy", 1 << 20)).values();
  CHECK(distance(trace.at("G").value.to_vector(), {expected.begin(), expected.end()}) < 1e-5);
}

}  // namespace hopgrad::test
