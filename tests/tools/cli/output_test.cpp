// No command may lose a file: neither the user's own, nor an earlier result.
#include <array>
#include <csignal>

#include "tests/support/project.hpp"

namespace hopgrad::test {
namespace {

namespace fs = std::filesystem;

Size list_files(const fs::path& directory) {
  return std::distance(fs::directory_iterator(directory), {});
}

// Calls on_first_run(process id) once training has finished one run. Returns the exit status.
int train_and_intervene(const std::string& arguments,
                        const std::function<void(int)>& on_first_run) {
  const std::string command = "echo $$; exec '" HOPGRAD_PROGRAMS "/hopgrad' " + arguments + " 2>&1";
  std::FILE* output = popen(command.c_str(), "r");
  std::array<char, 500> line{};
  REQUIRE(std::fgets(line.data(), line.size(), output));
  const int process = std::stoi(line.data());
  while (std::fgets(line.data(), line.size(), output)) {
    if (std::string_view(line.data()).starts_with("Run 1/")) on_first_run(process);
  }
  const int status = pclose(output);
  return WEXITSTATUS(status);
}

void interrupt_process(int process) { kill(process, SIGINT); }

}  // namespace

TEST_CASE("output that cannot be written is found before training") {
  const Project project;
  fs::create_directories(project.out / "model.safetensors");
  const Run result = run("./hopgrad " + project.train(""));
  CHECK(result.status == 1);
  CHECK_CONTAINS(result.err, "model.safetensors\": it is not a plain file");
  CHECK(result.err.find("Training") == std::string::npos);
}

TEST_CASE("a full disk leaves every earlier file intact") {
  const Project project;
  run_for_json(project.train("--epochs 1"));
  const std::string before = read_output(project.out / "predictions.csv");
  const Size files = list_files(project.out);
  // The predictions fit into this limit, but the model does not.
  const Run result = run("ulimit -f 32 && ./hopgrad " + project.train("--epochs 2 --width 32"));
  CHECK(result.status == 1);
  CHECK_CONTAINS(result.err, "cannot write");
  CHECK(read_output(project.out / "predictions.csv") == before);
  CHECK(list_files(project.out) == files);
}

TEST_CASE("train --out stops before training rather than replace a file of the user's") {
  for (const std::string name : {"checkpoint", "report.html", "split.csv", "predictions.csv",
                                 "model.safetensors", "metrics.json", "settings.json"}) {
    CAPTURE(name);
    const Project project;
    fs::create_directory(project.out);
    const fs::path path = project.directory.file("run/" + name, "id,split\nu0,test\n");
    const Run result = run("./hopgrad " + project.train("--epochs 1"));
    CHECK(result.status == 1);
    CHECK_CONTAINS(result.err, quote_path(path));
    CHECK(!result.err.contains("Training"));
    CHECK(read_output(path) == "id,split\nu0,test\n");
    CHECK(list_files(project.out) == 1);
  }
}

TEST_CASE("train --out replaces an earlier run's files, unless they were edited") {
  for (const bool has_manifest : {true, false}) {
    CAPTURE(has_manifest);
    const Project project;
    run_for_json(project.train("--epochs 1"));
    if (!has_manifest) REQUIRE(fs::remove(project.out / ".hopgrad-manifest"));
    run_for_json(project.train("--epochs 2 --no-report"));
    CHECK_FALSE(exists(project.out / "report.html"));

    project.directory.file("run/report.html", "<p>mine</p>");
    const fs::path settings = project.directory.file("run/settings.json", R"({"epochs": 3})");
    check_command_fails(project.train("--epochs 2 --no-report"), 1,
                        "settings.json\" was not written");
    CHECK(run_for_json(project.train("--no-report --config " + quote_path(settings)))["epochs"] ==
          3);
    CHECK(read_output(project.out / "report.html") == "<p>mine</p>");
    CHECK(read_output(settings) == R"({"epochs": 3})");
  }
}

TEST_CASE("embed and link keep a file of the user's that has their checkpoint's name") {
  const TemporaryDirectory directory;
  const fs::path path = directory.file("out.csv.checkpoint", "mine");
  for (const std::string command : {"embed", "link --top 1"}) {
    check_command_fails(command + " sample --restart --out " + quote_path(directory / "out.csv"), 1,
                        "is not a checkpoint that hopgrad wrote");
  }
  CHECK(read_output(path) == "mine");
}

TEST_CASE("Ctrl-C during training saves the best model so far, and exits with 130") {
  const Project project;
  CHECK(train_and_intervene(project.train("--epochs 20 --runs 10000"), interrupt_process) == 130);
  CHECK(nlohmann::json::parse(read_output(project.out / "metrics.json")).at("interrupted") == true);
  CHECK(run_for_json(project.predict("scores.csv")).at("nodes") == 120);
}

TEST_CASE("an interrupted run is saved beside a finished model, until another run finishes") {
  const Project project;
  run_for_json(project.train("--epochs 5"));
  const std::string model = read_output(project.out / "model.safetensors");
  CHECK(train_and_intervene(project.train("--epochs 20 --runs 10000"), interrupt_process) == 130);
  CHECK((read_output(project.out / "model.safetensors") == model));
  CHECK(exists(project.out / "report.html"));
  CHECK(exists(project.out / "interrupted/model.safetensors"));
  run_for_json(project.train("--epochs 5 --restart"));
  CHECK_FALSE(exists(project.out / "interrupted"));
}

TEST_CASE("a file that the user creates during training is kept too") {
  const Project project;
  train_and_intervene(project.train("--epochs 20 --runs 10000 --no-report"), [&](int process) {
    project.directory.file("run/split.csv", "mine");
    interrupt_process(process);
  });
  CHECK(read_output(project.out / "split.csv") == "mine");
  CHECK(read_output(project.out / "split-2.csv").starts_with("id,split\n"));
}

TEST_CASE("a report that fails loses neither the model nor the predictions") {
  const Project project;
  // Only the report is above this limit of 12 KiB.
  const Run result = run("ulimit -f 24 && ./hopgrad " + project.train("--epochs 2 --model gcn"));
  CHECK(result.status == 1);
  CHECK_CONTAINS(result.err, "the report failed");
  CHECK_CONTAINS(result.out, "Test accuracy");
  CHECK(exists(project.out / "predictions.csv"));
  CHECK(run_for_json(project.predict("scores.csv")).at("nodes") == 120);
}

TEST_CASE("an output may be a symbolic link, a device, a pipe or standard output") {
  const Project project;
  run_for_json(project.train("--epochs 1 --no-report"));
  run_for_json(project.predict("expected.csv"));
  const std::string expected = read_output(project.directory / "expected.csv");

  fs::create_symlink("run/target.csv", project.directory / "link.csv");
  for (const char* state : {"dangling", "with a target"}) {
    CAPTURE(state);
    run_for_json(project.predict("link.csv"));
    CHECK(is_symlink(project.directory / "link.csv"));
    CHECK(read_output(project.out / "target.csv") == expected);
  }
  fs::create_symlink("/dev/null", project.directory / "null.csv");
  run_for_json(project.predict("null.csv"));
  CHECK(is_character_file(project.directory / "null.csv"));

  const std::string pipe = quote_path(project.directory / "pipe.csv");
  CHECK(run(fmt::format("mkfifo {0} && {{ ./hopgrad {1} > /dev/null & timeout 60 cat {0}; wait; }}",
                        pipe, project.predict("pipe.csv")))
            .out == expected);
  for (const char* name : {"-", "/dev/stdout"}) {
    CHECK(
        run("./hopgrad predict " + quote_path(project.out) + project.data + "--out " + name).out ==
        expected);
  }
}

TEST_CASE("an output that is read-only, empty or named for another format is an error") {
  const Project project;
  run_for_json(project.train("--epochs 1 --no-report"));
  fs::permissions(project.directory.file("kept.csv", "mine"), fs::perms::owner_read);
  check_command_fails(project.predict("kept.csv"), 1, "read-only");
  CHECK(read_output(project.directory / "kept.csv") == "mine");
  check_command_fails(project.predict("scores.parquet"), 2, "expected .csv or .jsonl");
  for (const char* arguments :
       {"train sample --out ''", "train sample --split ''", "link sample --top 1 --out ''",
        "link sample --report ''", "inspect sample --dot ''"}) {
    check_command_fails(arguments, 2, "the path is empty");
  }
}

TEST_CASE("with standard error closed, no message ends up in the output file") {
  const Project project;
  run_for_json(project.train("--epochs 1 --no-report"));
  CHECK(run("{ ./hopgrad " + project.predict("scores.csv") + " 2>&-; }").status == 0);
  CHECK(read_output(project.directory / "scores.csv").starts_with("id,prediction,"));
}

}  // namespace hopgrad::test
