#include <array>
#include <csignal>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "tests/support/numbers.hpp"
#include "tests/support/program.hpp"

namespace hopgrad::test {

TEST_CASE("train prints results to standard output and progress to standard error") {
  const Run result = run("./hopgrad train sample --epochs 3 --runs 2");
  CHECK(result.status == 0);
  CHECK_CONTAINS(result.out, "over 2 runs");
  CHECK_CONTAINS(result.err, "Run 2/2");
  CHECK(result.err.find_first_of("\r\033") == std::string::npos);
}

TEST_CASE("train --json has its keys, and flags override the preset") {
  const nlohmann::json json =
      run_for_json("train sample --preset paper --model gat --heads 3 --epochs 4 --runs 2");
  for (const char* key : {"test_accuracy", "test_accuracy_std", "validation_accuracy"}) {
    CHECK(std::abs(json.at(key).get<double>() - 0.5) <= 0.5);
  }
  CHECK(json.at("epochs") == 4);
  CHECK(json.at("epoch_ms") > 0);
  CHECK(json.at("seconds") > 0);
  CHECK(json["settings"]["heads"] == 3);
  CHECK(json["settings"]["dropout"] == 0.6);
}

TEST_CASE("the seed decides a run, and the number of threads does not") {
  const auto runs = [](const std::string& flags) {
    return run_for_json("train sample --epochs 5 " + flags).at("runs");
  };
  const nlohmann::json expected = runs("--seed 4 --threads 1");
  CHECK(runs("--seed 4 --threads 5") == expected);
  CHECK(runs("--seed 3 --runs 2")[1] == expected[0]);
  CHECK(runs("--seed 5")[0]["validation_loss"] != expected[0]["validation_loss"]);
}

TEST_CASE("info describes a directory, and keeps its name as text") {
  const TemporaryDirectory directory;
  write_planetoid(make_tiny_planetoid(), directory.path(), "a\033[2J");
  const nlohmann::json json = run_for_json("info --undirected " + quote_path(directory.path()));
  CHECK(nlohmann::json{json["nodes"], json["edges"], json["features"], json["classes"]} ==
        nlohmann::json{6, 4, 3, 2});
  CHECK_CONTAINS(run("./hopgrad info " + quote_path(directory.path())).out, "\"a\\x1b[2J\"");
}

TEST_CASE("gradcheck passes") {
  const nlohmann::json json = run_for_json("gradcheck");
  CHECK(json.at("passed") > 50);
  CHECK(json.at("failed") == 0);
}

TEST_CASE("a usage error exits with 2 and names the cause") {
  check_command_fails("", 2, "train");
  check_command_fails("fly", 2, "fly");
  check_command_fails("train", 2, "DATA or --edges is required");
  check_command_fails("train nowhere", 2, "sample, cora, citeseer, pubmed");
  check_command_fails("train sample --colour red", 2, "--colour");
  check_command_fails("train sample --model cnn", 2, "magcn");
  check_command_fails("train sample --epochs 0", 2, "--epochs: must be an integer in [1");
  check_command_fails("train sample --seed -1", 2, "--seed");
  check_command_fails("train sample --dropout nan", 2, "--dropout");
  check_command_fails("train sample --model gcn --hops 2", 2,
                      "--hops has no effect with --model gcn");
  check_command_fails("train sample --shares 0.9,0.2", 2, "--shares needs");
  check_command_fails("link sample --directed", 2, "--directed has no effect");
  check_command_fails("train sample --routing add --iterations 2", 2, "--iterations has no effect");
}

TEST_CASE("any other failure exits with 1 and names the cause") {
  const TemporaryDirectory directory;
  PlanetoidFiles files = make_tiny_planetoid();
  files["allx"].resize(100);
  write_planetoid(files, directory.path());
  check_command_fails("info " + quote_path(directory.path()), 1,
                      "ind.tiny.allx\": the file is truncated");
  check_command_fails("train sample --learning-rate 1e30 --model gcn", 1, "lower --learning-rate");
}

TEST_CASE("every command has help with examples, and a version") {
  for (const std::string command :
       {"", "train", "predict", "embed", "evaluate", "link", "info", "datasets", "gradcheck"}) {
    CHECK_CONTAINS(run("./hopgrad " + command + " --help").out, "Examples:");
    CHECK(run("./hopgrad " + command + " --version").out.starts_with("hopgrad "));
  }
}

TEST_CASE("Ctrl-C exits with 130") {
  std::FILE* output =
      popen("echo $$; exec '" HOPGRAD_PROGRAMS "/hopgrad' train sample --runs 1000 2>&1", "r");
  REQUIRE(output);
  std::array<char, 200> line{};
  REQUIRE(std::fgets(line.data(), line.size(), output));
  const int process = std::stoi(line.data());
  CHECK(std::fgets(line.data(), line.size(), output));  // training has begun
  kill(process, SIGINT);
  while (std::fgets(line.data(), line.size(), output)) {
  }
  const int status = pclose(output);
  CHECK(WEXITSTATUS(status) == 130);
}

}  // namespace hopgrad::test
