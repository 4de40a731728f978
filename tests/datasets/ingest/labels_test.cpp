#include "datasets/split.hpp"
#include "models/tasks/classify.hpp"
#include "models/tasks/model_file.hpp"
#include "tests/support/graphs.hpp"

namespace hopgrad::test {
namespace {

// For the nodes 0, 1, 2, ...
Dataset read_label_file(const std::string& name, const std::string& bytes, GraphFiles files = {}) {
  const TemporaryDirectory directory;
  files.labels = directory.file(name, bytes);
  return read_edges("source,target\n0,1\n", files);
}

Dataset read_label_column(const Strings& labels, const GraphFiles& files = {}) {
  std::string table = "id,label\n";
  for (std::size_t node = 0; node < labels.size(); ++node) {
    table += fmt::format("{},{}\n", node, labels[node]);
  }
  return read_label_file("labels.csv", table, files);
}

}  // namespace

TEST_CASE("a single negative label beside two classes is unknown, in a table and in an array") {
  using LabelCase = std::pair<std::vector<std::int32_t>, Strings>;
  for (const auto& [labels, expected] :
       {LabelCase{{-1, 0, 1}, {"0", "1"}}, LabelCase{{1, -100, 0}, {"0", "1"}},
        LabelCase{{-1, 1, 1}, {"-1", "1"}}, LabelCase{{-2, -1, 0}, {"-2", "-1", "0"}}}) {
    Strings strings;
    for (const int label : labels) strings.push_back(std::to_string(label));
    CHECK(read_label_column(strings).class_names == expected);
    CHECK(read_label_file("labels.npy", make_npy("<i4", "3,", labels)).class_names == expected);
  }
  const Dataset words = read_label_column({"high", "-1", "low", "nan", "NA"});
  CHECK(format_labels(words) == "0:high 1: 2:low 3: 4:NA");
  CHECK_CONTAINS(format_diagnostics(words), "\"-1\" is taken for unknown");
  CHECK(read_label_column({"-1", "0", "1"}, {.unknown_labels = {""}}).classes() == 3);
}

TEST_CASE("a model reads unknown labels as its training data did") {
  const auto read_schema = [](const GraphFiles& files) {
    Dataset data = read_label_column({"-1", "0", "1", "9"}, files);
    ensure_split(data, {}, 0);
    Hyperparameters hyperparameters = get_default_hyperparameters(ModelType::mlp);
    hyperparameters.training.epochs = 1;
    return parse_model(serialise_model(classify_nodes(data, {hyperparameters}).model)).schema;
  };
  CHECK(read_label_column({"-1", "1", "9"}, {.like = read_schema({.unknown_labels = {"9"}})})
            .class_names == Strings{"1"});
  CHECK(read_label_column({"-1", "0", "1"}, {.like = read_schema({.unknown_labels = {""}})})
            .classes() == 3);
}

TEST_CASE("a multi-label row of zeros is labelled, and a blank row is not") {
  for (Dataset data :
       {read_label_file("labels.csv", "id,a,b\n0,1,1\n1,0,0\n2,NaN,\n3,0,1\n"),
        read_label_column({"\"[a, b]\"", "[]", "", "[b]", "[a]"}),
        read_label_file("labels.npy",
                        make_npy<float>("<f4", "4, 2", {1, 1, 0, 0, NAN, NAN, 0, 1}))}) {
    CHECK(data.empty_label_sets == std::vector<Index>{1});
    ensure_split(data, {}, 0);
    CHECK(std::ranges::contains(data.split.train, 1));
    CHECK_FALSE(std::ranges::contains(data.split.train, 2));
  }
}

TEST_CASE("a label table with several columns and no clear label column gives a warning") {
  CHECK_CONTAINS(format_diagnostics(read_label_file("labels.csv", "id,a,b\n0,1,red\n1,0,0\n")),
                 "only \"a\" is taken for the label");
}

TEST_CASE("among one-hot rows, a row of zeros is unlabelled, with a warning") {
  const Dataset data = read_label_file("labels.csv", "id,a,b\n0,1,0\n1,0,0\n2,0,1\n");
  CHECK_FALSE(data.is_labelled(1));
  CHECK(data.diagnostics.entries.back().severity == Severity::warning);
}

}  // namespace hopgrad::test
