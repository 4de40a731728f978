#include <cstdio>

#include "tools/cli/command.hpp"

namespace {

int run_command_line(int argc, char** argv) {
  using namespace hopgrad::cli;
  CLI::App app("hopgrad: deep learning on graphs", "hopgrad");
  app.set_version_flag("--version", "hopgrad " HOPGRAD_VERSION, "Print the version and exit");
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(34);
  add_train(app);
  add_predict(app);
  add_embed(app);
  add_evaluate(app);
  add_link(app);
  add_inspect(app);
  add_info(app);
  add_datasets(app);
  add_gradcheck(app);
  app.footer(
      "Examples:\n"
      "  hopgrad train sample\n"
      "  hopgrad train --edges transfers.csv --nodes accounts.csv --label risk --out run\n"
      "  hopgrad train cora --preset paper --runs 10\n"
      "  hopgrad embed --edges friends.csv --out vectors.csv\n"
      "  hopgrad train --help");
  app.callback([&] {
    if (!app.get_subcommands().empty()) return;
    std::fputs(app.help().c_str(), stderr);
    throw CLI::RuntimeError(kExitUsageError);
  });
  return parse_and_run(app, argc, argv);
}

}  // namespace

int main(int argc, char** argv) { return hopgrad::cli::run_guarded(run_command_line, argc, argv); }
