#include <fmt/core.h>
#include <zlib.h>

#include "nn/safetensors.hpp"
#include "tests/support/program.hpp"

namespace hopgrad::test {
namespace {

// Kills the command as soon as its checkpoint exists.
void kill_midway(const std::string& arguments, const std::filesystem::path& checkpoint) {
  run("{ ./hopgrad " + arguments + " --checkpoint-every 0 & while kill -0 $! && [ ! -e " +
      quote_path(checkpoint) + " ]; do sleep 0.005; done; kill -9 $!; wait; }");
  REQUIRE(exists(checkpoint));
}

// Zeroes the tensors and updates the checksum, so that a run that resumes gives another result.
void zero_checkpoint(const std::filesystem::path& path) {
  std::string bytes = read_output(path);
  const TensorFile file = from_safetensors(bytes);
  std::string summed = file.metadata.at("values");
  std::size_t byte_count = 0;
  for (const auto& [name, tensor] : file.tensors) {
    (summed += name).append(tensor.size() * sizeof(float), '\0');
    byte_count += tensor.size() * sizeof(float);
  }
  const uLong checksum = crc32_z(0, reinterpret_cast<const Bytef*>(summed.data()), summed.size());
  const std::string_view key = R"("checksum":")";
  bytes.replace(bytes.find(key) + key.size(), 8, fmt::format("{:08x}", checksum));
  std::fill_n(bytes.rbegin(), byte_count, '\0');
  write_file(path, bytes);
}

}  // namespace

TEST_CASE("after a kill, train --resume writes what an uninterrupted run does") {
  const TemporaryDirectory directory;
  const std::string train = "train sample --model gcn --epochs 800 --no-report --out ";
  run_for_json(train + quote_path(directory / "a"));
  const std::string broken = train + quote_path(directory / "b");
  kill_midway(broken, directory / "b" / "checkpoint");
  check_command_fails(broken + " --resume --seed 1", 1, "other data or settings");
  check_command_fails(broken, 1, "continue that with --resume, or discard it with --restart");
  CHECK_CONTAINS(run("./hopgrad " + broken + " --resume").err, "Resuming");
  for (const char* name : {"model.safetensors", "predictions.csv"}) {
    CHECK(read_output(directory / "a" / name) == read_output(directory / "b" / name));
  }
  CHECK_FALSE(exists(directory / "b" / "checkpoint"));
  check_command_fails("train sample --resume", 2, "--out");

  for (const bool resumes : {true, false}) {
    kill_midway(broken, directory / "b" / "checkpoint");
    zero_checkpoint(directory / "b" / "checkpoint");
    run_for_json(broken + (resumes ? " --resume" : " --restart"));
    CHECK((read_output(directory / "a" / "predictions.csv") !=
           read_output(directory / "b" / "predictions.csv")) == resumes);
  }
}

TEST_CASE("after a kill, embed and link --resume write what an uninterrupted run does") {
  const TemporaryDirectory directory;
  for (const std::string command : {"embed", "link --top 2"}) {
    const std::string start = command + " sample --hidden 8 --dim 8 --steps 100 --out ";
    run_for_json(start + quote_path(directory / "a.csv"));
    kill_midway(start + quote_path(directory / "b.csv"), directory / "b.csv.checkpoint");
    run_for_json(start + quote_path(directory / "b.csv") + " --resume");
    CHECK(read_output(directory / "a.csv") == read_output(directory / "b.csv"));
    CHECK_FALSE(exists(directory / "b.csv.checkpoint"));

    kill_midway(start + quote_path(directory / "b.csv"), directory / "b.csv.checkpoint");
    zero_checkpoint(directory / "b.csv.checkpoint");
    run_for_json(start + quote_path(directory / "b.csv") + " --resume");
    CHECK((read_output(directory / "a.csv") != read_output(directory / "b.csv")));
  }
}

TEST_CASE("train saves the requested settings, and reports an automatic batch size beside them") {
  const TemporaryDirectory directory;
  std::string edges = "source,target\n";
  std::string nodes = "id,x,label\n";
  for (int node = 0; node < 40'000; ++node) {
    edges += fmt::format("{},{}\n", node, (node + 1) % 40'000);
    nodes +=
        fmt::format("{},{}.5,{}\n", node, node % 7, node < 40 ? node % 2 == 0 ? "a" : "b" : "");
  }
  const auto train = [&](int width) {
    return run_for_json(fmt::format(
        "train --edges {} --nodes {} --label label --model mlp --epochs 1 --width {} --no-report "
        "--out {}",
        quote_path(directory.file("edges.csv", edges)),
        quote_path(directory.file("nodes.csv", nodes)), width, quote_path(directory / "run")));
  };
  CHECK(train(8).at("chosen").empty());
  CHECK(train(1024).at("chosen") == nlohmann::json{{"batch_size", 512}});
  CHECK(nlohmann::json::parse(read_output(directory / "run" / "settings.json")).at("batch_size") ==
        0);
}

TEST_CASE("a job that cannot fit is rejected with the estimate and a suggested flag") {
  const TemporaryDirectory directory;
  check_command_fails("train sample --width 16384 --heads 1024", 1, "TiB of memory");
  check_command_fails("train sample --width 1024 --memory 1GB", 1, "lower --width");
  check_command_fails("info --memory 1MB --edges " + quote_path(directory.file("e.csv", "a,b\n")),
                      1, "reading the files");
  check_command_fails("embed sample --memory 1MB --out " + quote_path(directory / "v.csv"), 1,
                      "embedding needs about");
}

TEST_CASE("hopgrad-bench verifies attention on millions of scores, in and beyond the cache") {
  const Run result =
      run("./hopgrad-bench --filter attention --graph uniform --nodes 4000 --widths 64,192 "
          "--heads 64 --no-baselines --seconds 0.001 --copy-size 128KB");
  CHECK(result.status == 0);
  CHECK_CONTAINS(result.out, "attention");
}

TEST_CASE("hopgrad-bench checks and times every kernel, on the CPU and on CUDA") {
  const TemporaryDirectory directory;
  const std::string small = " --nodes 24 --widths 6 --degree 3 --seconds 0.00001 --copy-size 16KB";
  const Run result = run("./hopgrad-bench-emulated --json" + small + " --roofline " +
                         quote_path(directory / "r.html"));
  REQUIRE_MESSAGE(result.status == 0, result.err);
  const auto json = nlohmann::json::parse(result.out);
  const std::string names = run("./hopgrad-bench --list").out;
  CHECK(std::ssize(json["kernels"]) == 2 * std::ranges::count(names, '\n'));
  CHECK(json["kernels"].back()["back_end"] == "cuda");
  CHECK(json["kernels"].back()["composed_ms"].is_number());
  CHECK_CONTAINS(read_output(directory / "r.html"), "Roof in memory");

  const std::string own = quote_path(directory.file("edges.csv", "source,target\na,b\nb,c\n"));
  CHECK_CONTAINS(run("./hopgrad-bench --filter sddmm --graph " + own + small).out,
                 "given             3     6");
  CHECK(run("./hopgrad-bench --filter nothing").status == 2);
}

}  // namespace hopgrad::test
