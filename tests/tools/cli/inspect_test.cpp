#include <numeric>

#include "datasets/formats/npy.hpp"
#include "models/tasks/model_file.hpp"
#include "tests/support/accounts.hpp"
#include "tests/support/program.hpp"

namespace hopgrad::test {
namespace {

bool has_op(const nlohmann::json& report, const std::string& name) {
  return std::ranges::any_of(report["ops"], [&](const auto& op) { return op["op"] == name; });
}

}  // namespace

TEST_CASE("inspect reads a DLEGR network's graph as embed did, also for format 1") {
  const TemporaryDirectory directory;
  const std::string edges =
      " --edges " +
      quote_path(directory.file("edges.csv", "sender,receiver\na,b\nb,c\nc,a\nc,d\n"));
  const std::string network = quote_path(directory / "network.safetensors");
  run_for_json("embed --preset fast --out " + quote_path(directory / "v.csv") + " --save-network " +
               network + edges);
  CHECK(run_for_json("inspect --model " + network + edges).at("model") == "dlegr");
  const std::filesystem::path fixtures = HOPGRAD_SOURCES "/tests/fixtures/format-1/models";
  CHECK(run_for_json("inspect --model " + quote_path(fixtures / "dlegr.safetensors") + " --edges " +
                     quote_path(fixtures / "edges.csv"))
            .at("model") == "dlegr");
}

TEST_CASE("inspect runs every untrained model, and every parameter gets a gradient") {
  for (const std::string model : {"magcn", "gat", "gcn", "mlp", "dlegr"}) {
    const auto report = run_for_json("inspect sample --model " + model);
    CHECK(report["exploding"] == 0);
    CHECK(report["ops"].back()["gradient_norm"] == 1);
    for (const auto& op : report["ops"]) {
      if (op["op"] == "parameter") CHECK(op["gradient_norm"].is_number());
    }
  }
}

TEST_CASE("--unfused shows the reference implementations, with the same loss") {
  const auto fused = run_for_json("inspect sample --preset paper --heads 2");
  const auto unfused = run_for_json("inspect sample --preset paper --heads 2 --unfused");
  CHECK((has_op(fused, "attention") && has_op(fused, "route")));
  CHECK((has_op(unfused, "sparse_softmax") && !has_op(unfused, "attention")));
  CHECK(double(unfused["loss"]) == doctest::Approx(double(fused["loss"])));
}

TEST_CASE("inspect marks gradients that vanish or explode") {
  const TemporaryDirectory directory;
  run_for_json("train sample --model gcn --epochs 1 --no-report --out " +
               quote_path(directory.path()));
  CHECK_FALSE(exists(directory / "report.html"));
  for (const auto& [factor, mark] : {std::pair(1e-9, "<- vanishing"), {1e9, "<- exploding"}}) {
    TrainedModel model = load_model(directory / "model.safetensors");
    model.weights["second.weight"] = scale(model.weights["second.weight"], factor).value();
    const std::string file = quote_path(directory.file("scaled", serialise_model(model)));
    const std::string table = run("./hopgrad inspect sample --model " + file).out;
    CHECK_CONTAINS(table, mark);
    CHECK_CONTAINS(table, "120 training nodes");
  }
}

TEST_CASE("--dump and --dot hold what the table shows") {
  const TemporaryDirectory directory;
  const std::string dump = "inspect sample --model gcn --dump " + quote_path(directory / "arrays");
  const auto weight = run_for_json(dump + " --dot " + quote_path(directory / "g.dot"))["ops"][2];
  const std::vector<float> gradient =
      read_npy(read_file(directory / "arrays" / "0002-first.weight.gradient.npy", 1 << 20))
          .values();
  CHECK(std::sqrt(std::inner_product(gradient.begin(), gradient.end(), gradient.begin(), 0.0)) ==
        doctest::Approx(double(weight["gradient_norm"])));
  CHECK_CONTAINS(read_file(directory / "g.dot", 1 << 20), "first.weight [24, 16]");
  check_command_fails(dump, 1, "new or empty directory");
}

TEST_CASE("inspect explains a saved model's prediction with the user's ids and names") {
  const TemporaryDirectory directory;
  const std::string data = Accounts().flags(directory);
  const std::string out = quote_path(directory / "run");
  run_for_json("train" + data + "--label risk --epochs 30 --no-report --out " + out);
  const std::string inspect = "inspect" + data + "--model " + out;
  const auto report = run_for_json(inspect + " --node u1");
  CHECK(report["prediction"] == "high");
  CHECK(report["hops"][0]["hop"] == "itself");
  CHECK(std::string(report["neighbours"][0]["id"]).starts_with("u"));
  CHECK_CONTAINS(report["features"].dump(), "balance");
  CHECK_CONTAINS(run("./hopgrad " + inspect).out, "since there are no labels");
  CHECK_CONTAINS(run("./hopgrad " + inspect + " --label risk").out, "training nodes");
  check_command_fails(inspect + " --node nobody", 1, "no node has the id");
  check_command_fails(inspect + " --hops 2", 2, "no effect");
  std::filesystem::create_symlink("accounts.csv", directory / "accounts.dot");
  check_command_fails(inspect + " --dot " + quote_path(directory / "accounts.dot"), 2,
                      "would replace");
  check_command_fails("inspect sample --model gnn", 2, "dlegr or a model file");
  check_command_fails("inspect sample --model gcn --hops 2", 2, "no effect");
}

TEST_CASE("a saved DLEGR network can be inspected on its own graph") {
  const TemporaryDirectory directory;
  const std::string network = quote_path(directory / "network");
  const std::string out = " --out " + quote_path(directory / "v.csv");
  run_for_json("embed sample --depth 3 --save-network " + network + out);
  CHECK(run_for_json("inspect sample --model " + network)["loss"] <
        run_for_json("inspect sample --model dlegr")["loss"]);
  check_command_fails("inspect" + Accounts().flags(directory) + "--model " + network, 1,
                      "only to the training graph");
  check_command_fails("predict " + network + " sample" + out, 1, "a DLEGR network");
  const std::string shared_name = quote_path(directory / "both");
  check_command_fails(
      "embed sample --report " + shared_name + " --save-network " + shared_name + out, 2,
      "two things");
}

TEST_CASE("the lessons print what the tutorial says") {
  const std::string tutorial = read_file(HOPGRAD_SOURCES "/docs/tutorial.md", 1 << 20);
  int excerpts = 0;
  // An excerpt is the fenced block after a comment that names its program.
  for (std::size_t at = 0; (at = tutorial.find("<!-- ", at)) != std::string::npos; ++excerpts) {
    const std::string program = tutorial.substr(at + 5, tutorial.find(" -->", at) - at - 5);
    at = tutorial.find("```\n", at) + 4;
    CHECK_CONTAINS(run("./" + program).out, tutorial.substr(at, tutorial.find("\n```", at) - at));
  }
  CHECK(excerpts >= 4);
  CHECK(std::stod(run("./lesson_2_gcn").out.substr(14)) > 0.85);
}

}  // namespace hopgrad::test
