#include "tests/support/project.hpp"

namespace hopgrad::test {
namespace {

std::string remove_splits_and_labels(std::string text) {
  for (const std::string_view label : {",low\n", ",high\n"}) {
    for (std::size_t at = 0; (at = text.find(label, at)) != std::string::npos;) {
      text.replace(at, label.size(), ",\n");
    }
  }
  for (const std::string_view part : {",train,", ",validation,", ",test,"}) {
    for (std::size_t at = 0; (at = text.find(part)) != std::string::npos;) {
      text.replace(at, part.size(), ",,");
    }
  }
  return text;
}

}  // namespace

TEST_CASE("info, train and predict go from a user's files to predictions") {
  const Project project;
  const std::string info = run("./hopgrad info" + project.data + "--label risk").out;
  for (const char* line :
       {", directed, unweighted", "\"account\"  id", "\"balance\"  number", "\"colour\"   category",
        "\"risk\"     label", "--weight could name one"}) {
    CHECK_CONTAINS(info, line);
  }
  const Run training = run("./hopgrad " + project.train("--epochs 30"));
  CHECK_CONTAINS(training.err, " directed edges");
  for (const char* line : {"Test macro-F1", "Test AUROC", "Majority baseline", "Recall by class"}) {
    CHECK_CONTAINS(training.out, line);
  }
  const std::string predictions = read_output(project.out / "predictions.csv");
  CHECK(predictions.starts_with("id,prediction,confidence,split,p_high,p_low,label\nu0,low,0."));
  CHECK(std::ranges::count(predictions, '\n') == 121);
  CHECK(nlohmann::json::parse(read_output(project.out / "metrics.json"))
            .at("settings")
            .at("epochs") == 30);

  CHECK(run_for_json("info" + project.data).dump().contains("first_values"));
  CHECK_FALSE(read_output(project.out / "metrics.json").contains("first_values"));

  CHECK(run_for_json(project.predict("scores.csv")).at("nodes") == 120);
  CHECK(read_output(project.directory / "scores.csv") == remove_splits_and_labels(predictions));
  const std::string labelled = " --label risk --split " + quote_path(project.out / "split.csv");
  CHECK(run_for_json(project.predict("scores.csv") + labelled).at("accuracy") > 0.85);
  CHECK(read_output(project.directory / "scores.csv") == predictions);
  check_command_fails(project.predict("accounts.csv"), 2, "would replace the input");
}

TEST_CASE(
    "one seed gives the same files at any thread count, and so does the split that was written") {
  const Project project(Accounts(3000));
  const auto files_with = [&](const std::string& flags) {
    run_for_json(project.train("--epochs 4 --weight amount --no-report " + flags));
    return std::vector{read_output(project.out / "predictions.csv"),
                       read_output(project.out / "model.safetensors"),
                       read_output(project.out / "split.csv")};
  };
  const auto expected = files_with("--threads 1");
  CHECK((files_with("--threads 5") == expected));
  CHECK((files_with("--split " + quote_path(project.out / "split.csv")) == expected));
  CHECK((files_with("--shares 20,10,70")[2] != expected[2]));
}

TEST_CASE("--tune keeps the flags that were given, and --config repeats its best settings") {
  const Project project;
  const nlohmann::json tuned = run_for_json(project.train("--tune 5 --epochs 8 --dropout 0.25"));
  CHECK(tuned["settings"]["dropout"] == 0.25);
  const std::string config =
      "train" + project.data + "--label risk --config " + quote_path(project.out / "settings.json");
  CHECK(run_for_json(config).at("runs") == tuned.at("runs"));
  CHECK(run_for_json(config + " --epochs 2").at("epochs") == 2);
  check_command_fails(
      "train sample --config " + quote_path(project.directory.file("bad.json", R"({"hops": 0})")),
      1, "bad.json\": the setting \"hops\"");
}

TEST_CASE("--compare says whether the graph helped") {
  const std::string flags = " --compare --runs 1 --epochs 25";
  const nlohmann::json helped = run_for_json("train sample" + flags);
  CHECK(helped.at("graph_helped") == true);
  CHECK(helped["models"][0]["model"] == "majority");
  CHECK(helped["models"][0]["test_accuracy"] == 1.0 / 3);
  CHECK(helped["models"][4]["model"] == "magcn");
  Accounts accounts;
  accounts.edges = "from,to\n";
  const Project project(accounts);
  CHECK_CONTAINS(run("./hopgrad train" + project.data + "--label risk" + flags).out,
                 "did not clearly help");
}

TEST_CASE("--compare finds no gain in random edges, though the class needs a bias to learn") {
  Accounts accounts(0);
  Random random(1, Stream::data);
  for (int i = 0; i < 600; ++i) {
    const double balance = random.uniform();
    accounts.nodes += fmt::format("u{},{},,{}\n", i, balance,
                                  balance > 0.8   ? "high"
                                  : balance > 0.6 ? "medium"
                                                  : "low");
    accounts.edges += fmt::format("u{},u{},1\n", i, random.draw_integer(600));
  }
  const Project project(accounts);
  const nlohmann::json result =
      run_for_json("train" + project.data + "--label risk --compare --runs 1 --epochs 100");
  CHECK(result.at("graph_helped") == false);
  CHECK(result["models"][1]["test_accuracy"] > 0.9);
}

TEST_CASE("--quiet hides progress but not warnings") {
  Accounts accounts;
  accounts.edges += "u0,stranger,1\n";
  const Project project(accounts);
  const Run result = run("./hopgrad " + project.train("--epochs 1 --quiet"));
  CHECK(result.err.starts_with("warning: "));
  CHECK_CONTAINS(result.err, "leaves out 1 that have");
  CHECK(!result.err.contains("Training"));
  const auto metrics = nlohmann::json::parse(read_output(project.out / "metrics.json"));
  CHECK_CONTAINS(metrics.at("warnings").at(0), "leaves out 1 that have");
}

TEST_CASE("a multi-label model predicts no label where training rows were zeros") {
  const TemporaryDirectory directory;
  std::string nodes = "id,x,y\n";
  std::string labels = "id,a,b\n";
  for (int i = 0; i < 120; ++i) {
    nodes += fmt::format("{},{},{}\n", i, i % 2, i / 2 % 2);
    labels += fmt::format("{},{},{}\n", i, i % 2, i / 2 % 2);
  }
  const std::string data = fmt::format(" --edges {} --nodes {} --labels {}",
                                       quote_path(directory.file("e.csv", "source,target\n0,4\n")),
                                       quote_path(directory.file("n.csv", nodes)),
                                       quote_path(directory.file("l.csv", labels)));
  const std::string out = quote_path(directory / "run");
  const nlohmann::json trained =
      run_for_json("train" + data + " --epochs 60 --no-report --out " + out);
  CHECK(trained["data"]["unlabelled_nodes"] == 0);
  CHECK(trained["test_accuracy"] == 1);
  CHECK_CONTAINS(read_output(directory / "run/predictions.csv"), "\n8,,0.");
  const nlohmann::json predicted =
      run_for_json("predict " + out + data + " --out " + quote_path(directory / "p.jsonl"));
  CHECK(predicted["labelled_nodes"] == 120);
  CHECK(predicted["accuracy"] == 1);
  CHECK_CONTAINS(read_output(directory / "p.jsonl"), R"({"id":"8","prediction":[],)");
}

TEST_CASE("the reproduction runs no command twice, so it resumes where it stopped") {
  const TemporaryDirectory directory;
  const std::string command =
      "PYTHONPATH='" HOPGRAD_SOURCES "/tools/reproduce' python3 -B " +
      quote_path(directory.file("use.py",
                                "import pathlib, runner\n"
                                "here = pathlib.Path(__file__).parent\n"
                                "print(runner.Runner(pathlib.Path('hopgrad').resolve(), "
                                "here).run('info', 'sample')['nodes'])"));
  CHECK(run(command).err == "hopgrad info sample\n");
  const Run again = run(command);
  CHECK(again.err.empty());
  CHECK(again.out == "600\n");
}

TEST_CASE("a non-finite loss saves no model") {
  const Project project;
  check_command_fails(project.train("--model gcn --learning-rate 1e30"), 1,
                      "finite in epoch 1, first in");
  CHECK_FALSE(exists(project.out));
}

TEST_CASE("a model that predicts one class gets a warning") {
  Accounts accounts(0);
  for (int i = 0; i < 200; ++i) {
    accounts.nodes += fmt::format("u{},{},red,{}\n", i, i / 10 % 2, i % 10 == 0 ? "high" : "low");
  }
  const Project project(accounts);
  CHECK_CONTAINS(run("./hopgrad " + project.train("--epochs 50")).out,
                 "predicts one class, \"low\"");
}

TEST_CASE("ids and labels stay text in CSV, in JSON lines and on a terminal") {
  Accounts accounts(20);
  accounts.nodes +=
      "=1+1,5,red,@SUM(A1)\n\"<script>,\"\"\",5,red,\033[2J\nu20,5,red,\033[2J\nu21,5,red,\033["
      "2J\n";
  const Project project(accounts);
  for (const std::string& command :
       {"info" + project.data + "--label risk", project.train("--epochs 2 --shares 0.4,0,0.6")}) {
    const Run result = run("./hopgrad " + command);
    CHECK_CONTAINS(result.out, "\\x1b[2J");
    CHECK((result.out + result.err).find('\033') == std::string::npos);
  }
  const std::string predictions = read_output(project.out / "predictions.csv");
  CHECK_CONTAINS(predictions, "\n'=1+1,");
  CHECK_CONTAINS(predictions, "\n\"<script>,\"\"\",");
  CHECK(run_for_json("info" + project.data + "--labels " +
                     quote_path(project.out / "predictions.csv") + " --label prediction")
            .at("nodes") == 24);
  run_for_json(project.predict("scores.jsonl"));
  CHECK_CONTAINS(read_output(project.directory / "scores.jsonl"),
                 "\n{\"id\":\"=1+1\",\"prediction\":");
}

TEST_CASE("an id with a space is rejected before vectors are trained for word2vec text") {
  const TemporaryDirectory directory;
  const Run result = run("./hopgrad embed --edges " +
                         quote_path(directory.file("e.csv", "from,to\nNew York,Rome\n")) +
                         " --out " + quote_path(directory / "v.emb"));
  CHECK_CONTAINS(result.err, "\"New York\" has white space");
  CHECK(result.err.find("Embedding") == std::string::npos);
}

}  // namespace hopgrad::test
