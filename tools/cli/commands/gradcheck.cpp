#include "engine/gradcheck.hpp"

#include <fmt/core.h>

#include "models/inspection/model_cases.hpp"
#include "tools/cli/command.hpp"

namespace hopgrad::cli {
namespace {

CommandResult check_all_gradients(const CommonFlags& flags) {
  const TensorType type{DType::float64, flags.device};
  std::vector<OpTestCase> cases = op_cases({}, type, flags.seed);
  for (OpTestCase& model : make_model_cases(type, flags.seed)) cases.push_back(std::move(model));

  CommandResult report;
  Json checks;
  int failure_count = 0;
  report.text = fmt::format("{:<34}{:>8}{:>13}\n", "Op or model", "Elements", "Worst error");
  for (const OpTestCase& test_case : cases) {
    const GradientCheck check = gradcheck(test_case.run, test_case.inputs);
    failure_count += int(!check.has_passed());
    checks.push_back({{"name", test_case.name},
                      {"elements", check.elements_checked},
                      {"error", check.error},
                      {"passed", check.has_passed()}});
    report.text += fmt::format(
        "{:<34}{:>8}{:>13.1e}  {}\n", test_case.name, check.elements_checked, check.error,
        check.has_passed()
            ? "ok"
            : fmt::format("FAILED: input {}, element {} is {} but should be {}", check.input,
                          check.element, check.analytic, check.numeric));
  }
  const auto pass_count = std::ssize(cases) - failure_count;
  report.json = {{"passed", pass_count},
                 {"failed", failure_count},
                 {"tolerance", GradientCheck::kTolerance},
                 {"checks", checks}};
  report.text += fmt::format("{} passed, {} failed\n", pass_count, failure_count);
  report.status = int(failure_count > 0);
  return report;
}

}  // namespace

void add_gradcheck(CLI::App& app) {
  add_command(app, "gradcheck",
              "Check the gradient of every op and model against finite differences",
              "  hopgrad gradcheck\n  hopgrad gradcheck --seed 3 --json", check_all_gradients);
}

}  // namespace hopgrad::cli
