// Runs one step of the GPU check and prints its JSON. run.py runs all steps.
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <cstdio>
#include <map>

#include "tools/gpu_check/parts.hpp"

namespace {

using namespace hopgrad::gpu_check;

Json describe_device(const Options& /*options*/) {
  return Json::array({{{"name", hopgrad::cuda::get_device_name()}}});
}

int run_step(int argc, char** argv) {
  const std::map<std::string, Json (*)(const Options&)> steps = {{"device", describe_device},
                                                                 {"ops", check_ops},
                                                                 {"training", check_training},
                                                                 {"kernels", time_kernels}};
  std::string step;
  Options options;
  CLI::App app("Runs one step of `make gpu-check`");
  app.add_option("PART", step)->required()->check(CLI::IsMember(steps));
  app.add_option("--data", options.data, "The data set of the training step");
  app.add_flag("--small", options.small, "Use small sizes, for an emulator or a sanitizer");
  CLI11_PARSE(app, argc, argv);

  const Json rows = steps.at(step)(options);
  std::puts(rows.dump().c_str());
  int failures = 0;
  for (const Json& row : rows) {
    if (row.value("passed", true)) continue;
    ++failures;
    std::fprintf(stderr, "failed: %s\n", row.dump().c_str());
  }
  return failures == 0 ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run_step(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
