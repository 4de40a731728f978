#include <fstream>
#include <nlohmann/json.hpp>

#include "tests/support/numbers.hpp"
#include "tests/support/program.hpp"

namespace hopgrad::test {
namespace {

bool has_cuda_device() { return run("./hopgrad-gpu-check device").status == 0; }

struct GpuCheck {
  Run run;
  nlohmann::json steps;
};

GpuCheck run_gpu_check(const std::string& suffix) {
  const TemporaryDirectory directory;
  const Run result = run(
      "python3 '" HOPGRAD_SOURCES "/tools/gpu_check/run.py' --small --hopgrad hopgrad" + suffix +
      " --check hopgrad-gpu-check" + suffix + " --out " + quote_path(directory / "report"));
  return {result, nlohmann::json::parse(std::ifstream(directory / "report")).at("steps")};
}

void check_passes(const GpuCheck& check) {
  CHECK_CONTAINS(check.run.out, "4 passed, 0 failed");
  CHECK(check.run.status == 0);
  CHECK(check.steps.at("ops").at("result").size() > 200);
  CHECK(check.steps.at("training on sample").at("result").size() == 10);
}

}  // namespace

TEST_CASE("cuda: the GPU check passes on the emulator") {
  check_passes(run_gpu_check("-emulated"));
}

TEST_CASE("real GPU: the GPU check passes" * doctest::skip(!has_cuda_device())) {
  check_passes(run_gpu_check(""));
}

TEST_CASE("without a GPU, --device cuda exits with 1 and the GPU check is skipped" *
          doctest::skip(has_cuda_device())) {
  const Run result = run("./hopgrad train sample --device cuda");
  CHECK(result.status == 1);
  CHECK_CONTAINS(result.err, "hopgrad: cannot use CUDA: ");

  const GpuCheck check = run_gpu_check("");
  CHECK(check.run.status == 77);
  CHECK(check.steps.at("device").at("status") == "skipped");
}

TEST_CASE("cuda: a full device exits with 1 and the size that was asked for") {
  const Run result =
      run("HOPGRAD_EMULATOR_MIB=1 ./hopgrad-emulated train sample --device cuda --heads 100");
  CHECK(result.status == 1);
  CHECK_CONTAINS(result.err, "out of cuda memory: could not get 8388608 more bytes (8.0 MiB)");
}

}  // namespace hopgrad::test
