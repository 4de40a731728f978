#include "tests/support/program.hpp"

namespace hopgrad::test {

TEST_CASE("embed writes what evaluate reads, and flags override its preset") {
  const TemporaryDirectory directory;
  const std::string out = quote_path(directory / "v.npy");
  const nlohmann::json json =
      run_for_json("embed sample --preset fast --dim 20 --steps 3,1 --cold --out " + out);
  CHECK(nlohmann::json{json["nodes"], json["dim"], json["settings"]["steps"],
                       json["settings"]["warm_start"],
                       json["settings"]["pretrain"]} == nlohmann::json{600, 20, {3, 1}, false, 0});
  const nlohmann::json scores = run_for_json("evaluate " + out + " sample --runs 2").at("scores");
  CHECK(scores.size() == 9);
  CHECK(scores[4].at("micro_f1") > 0.7);
}

TEST_CASE("link evaluates, scores given pairs in their order, and suggests") {
  const TemporaryDirectory directory;
  const std::string link = "link --preset fast --edges " +
                           quote_path(directory.file("edges", "from,to\na,b\nb,c\nc,a\nc,=d\n"));
  const nlohmann::json measured = run_for_json("link sample --preset fast");
  CHECK(measured.at("auroc") > 0.5);
  CHECK(measured.at("average_precision") > 0.5);

  const std::string pairs = " --pairs " + quote_path(directory.file("pairs", "=d,a\nb,a\n"));
  const Run scored = run("./hopgrad " + link + pairs);
  CHECK(scored.out.starts_with("source,target,score\n'=d,a,"));
  CHECK_CONTAINS(scored.out, "\nb,a,");
  CHECK(run_for_json(link + " --top 5").at("links").size() == 4);
  CHECK(run_for_json(link + " --top 1 --out " + quote_path(directory / "top.csv")).at("pairs") ==
        3);
  CHECK_CONTAINS(read_file(directory / "top.csv", 1000), "\nb,'=d,");
  check_command_fails(link + " --pairs " + quote_path(directory.file("pairs", "a,b\nb,zed\n")), 1,
                      "on line 2, \"zed\" is not a node");
}

TEST_CASE("embed, evaluate and link reject usage errors before any work") {
  const TemporaryDirectory directory;
  const std::string edges = quote_path(directory.file("edges.csv", "1,2\n"));
  check_command_fails("embed sample", 2, "--out is required");
  check_command_fails("embed --out v.csv", 2, "DATA or --edges");
  check_command_fails("embed sample --edges " + edges + " --out v.csv", 2, "excludes");
  check_command_fails("embed --edges " + edges + " --out " + edges, 2, "would replace the input");
  check_command_fails("embed sample --out /absent/v.csv", 1, "cannot write");
  check_command_fails("embed sample --out v.csv --orders 1 --cold", 2, "no effect");
  check_command_fails("evaluate " + edges + " --edges " + edges, 1, "--labels");
  check_command_fails("link sample --out links.csv", 2, "--out needs --pairs or --top");
  check_command_fails("link sample --top 3 --scorer l1", 2, "--top needs --scorer combined");
}

}  // namespace hopgrad::test
