#include <fmt/core.h>

#include <algorithm>

#include "tests/support/program.hpp"

namespace hopgrad::test {
namespace {

// Users 0 to 39, which are labelled, and items 0 to 19.
struct BipartiteFiles {
  TemporaryDirectory directory;
  std::string edges, data;

  BipartiteFiles() {
    std::string rows = "user_id,item_id\n";
    std::string labels = "user_id,label\n";
    for (int user = 0; user < 40; ++user) {
      for (const int step : {0, 2, 6}) rows += fmt::format("{},{}\n", user, (user + step) % 20);
      labels += fmt::format("{},{}\n", user, user % 2 == 0 ? "even" : "odd");
    }
    edges = " --edges " + quote_path(directory.file("edges.csv", rows));
    data = edges + " --labels " + quote_path(directory.file("labels.csv", labels));
  }

  std::string get_path(const std::string& name) const { return quote_path(directory / name); }
  std::string read_text(const std::string& name) const { return read_output(directory / name); }
};

}  // namespace

TEST_CASE("predictions, splits, reports and explanations have the namespace of each id") {
  const BipartiteFiles files;
  run_for_json("train --epochs 2 --out " + files.get_path("run") + files.data);
  const std::string predictions = files.read_text("run/predictions.csv");
  CHECK(predictions.starts_with(
      "id,namespace,prediction,confidence,split,p_even,p_odd,label\n0,user,"));
  CHECK_CONTAINS(predictions, ",odd\n0,item,");
  CHECK(predictions.ends_with(",\n"));
  CHECK(files.read_text("run/split.csv").starts_with("id,namespace,split\n0,user,"));
  CHECK_CONTAINS(files.read_text("run/report.html"), "7 (item)");
  const std::string predict = "predict " + files.get_path("run") + files.data + " --out ";
  run_for_json(predict + files.get_path("p.csv") + " --split " + files.get_path("run/split.csv"));
  CHECK(files.read_text("p.csv") == predictions);
  run_for_json(predict + files.get_path("p.jsonl"));
  CHECK_CONTAINS(files.read_text("p.jsonl"), R"({"id":"0","namespace":"item","prediction":)");

  const std::string inspect = "inspect --model " + files.get_path("run") + files.data;
  check_command_fails(inspect + " --node 7", 1, "set --namespace");
  check_command_fails(inspect + " --node 30 --namespace item", 1, "in the namespace \"item\"");
  const nlohmann::json explanation = run_for_json(inspect + " --node 7 --namespace item");
  CHECK(explanation.at("namespace") == "item");
  CHECK(explanation.at("neighbours").at(0).contains("namespace"));
  CHECK_CONTAINS(run("./hopgrad " + inspect + " --node 30").out, "30 (user)");
}

TEST_CASE("embeddings are written and read back with their namespaces") {
  const BipartiteFiles files;
  const std::string embed = "embed --preset fast --dim 8" + files.edges + " --out ";
  std::vector<nlohmann::json> scores;
  for (const std::string name : {"v.csv", "v.jsonl"}) {
    run_for_json(embed + files.get_path(name));
    const nlohmann::json result =
        run_for_json("evaluate --runs 1 " + files.get_path(name) + files.data);
    CHECK(result.at("nodes") == 40);
    scores.push_back(result.at("scores"));
    CHECK(run_for_json("info --features " + files.get_path(name) + files.edges).at("nodes") == 60);
    check_command_fails("evaluate --no-bipartite " + files.get_path(name) + files.data, 1,
                        "two namespaces");
  }
  CHECK(scores[0] == scores[1]);
  CHECK(files.read_text("v.csv").starts_with("id,namespace,v0,"));
  CHECK(run("./hopgrad " + embed + "-").out == files.read_text("v.csv"));
  check_command_fails("info --no-bipartite --features " + files.get_path("v.jsonl") + files.edges,
                      1, "but the graph has none");
  for (const char* name : {"v.npy", "v.emb"}) {
    check_command_fails(embed + files.get_path(name), 1, "occurs in two namespaces");
  }
  const std::string evaluate =
      "evaluate " + quote_path(files.directory.file("other.emb", "3 1\n0 1\n1 -1\n2 1\n")) +
      files.data;
  check_command_fails(evaluate, 1, "set --namespace");
  CHECK(run_for_json(evaluate + " --namespace user").at("nodes") == 3);
}

TEST_CASE("link suggests only targets to the sources of a bipartite graph") {
  const BipartiteFiles files;
  const std::string link = "link --preset fast" + files.edges;
  const nlohmann::json links = run_for_json(link + " --top 100").at("links");
  CHECK(links.size() == 40 * 17);
  CHECK(links[0].size() == 3);
  const auto score_pairs = [&](const char* text) {
    return run_for_json(link + " --pairs " + quote_path(files.directory.file("pairs.csv", text)))
        .at("links")
        .at(0);
  };
  CHECK(score_pairs("source,target\n30,1\n").at("score") ==
        score_pairs("item_id,user_id\n1,30\n").at("score"));
}

TEST_CASE("link writes and reads namespace columns if edges also lie within a namespace") {
  const TemporaryDirectory directory;
  const std::string link =
      "./hopgrad link --preset fast --edges " +
      quote_path(directory.file(
          "edges.csv", "source,target,source_type,target_type\n1,2,user,user\n2,1,user,item\n"));
  const std::string out = run(link + " --top 1").out;
  CHECK(out.starts_with("source,target,score,source_namespace,target_namespace\n1,1,"));
  CHECK(run(link + " --pairs " + quote_path(directory.file("pairs.csv", out)))
            .out.ends_with(",user,item\n"));
  CHECK_CONTAINS(
      run(link + " --pairs " + quote_path(directory.file("pairs.csv", "source,target\n1,2\n"))).err,
      "occurs in the namespaces");
}

TEST_CASE("link suggests neither a pair of weight 0 nor a node without edges") {
  const TemporaryDirectory directory;
  const std::string edges = quote_path(
      directory.file("edges.csv", "source,target,weight\na,b,1\nb,c,1\nc,d,1\nc,a,0\nd,e,0\n"));
  std::string pairs;
  const nlohmann::json links =
      run_for_json("link --preset fast --top 9 --edges " + edges).at("links");
  for (const nlohmann::json& link : links) {
    pairs += link.at("source").get<std::string>() + link.at("target").get<std::string>();
  }
  std::ranges::sort(pairs);
  CHECK(pairs == "aabbdddd");
}

TEST_CASE("standard output cannot be an output directory") {
  check_command_fails("train sample --out -", 2, "expected a directory");
  check_command_fails("inspect sample --dump -", 2, "expected a directory");
}

TEST_CASE("train reports hop sampling only if the sample size is not the default") {
  CHECK(!run("./hopgrad train sample --epochs 1").err.contains("a sample of"));
  CHECK_CONTAINS(run("./hopgrad train sample --epochs 1 --sample 3").err, "a sample of at most 3");
}

}  // namespace hopgrad::test
