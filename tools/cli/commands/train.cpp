#include "models/tasks/train.hpp"

#include <fmt/core.h>

#include <memory>

#include "tools/cli/options/data_flags.hpp"
#include "tools/cli/options/job_flags.hpp"
#include "tools/cli/output/output_directory.hpp"
#include "tools/cli/output/training_progress.hpp"
#include "tools/cli/output/training_text.hpp"
#include "tools/report/reports.hpp"
#include "tools/report/results_json.hpp"

namespace hopgrad::cli {
namespace {

constexpr const char* kTunedSettingsName = "tuned.json";  // in the working directory

struct TrainOptions {
  DataFlags data;
  TrainingRequest request;
  std::filesystem::path out, config_path;
  bool compare = false;
  bool no_report = false;
};

// The model is saved before the report is made, so that a failure there loses only the report.
void save_training(OutputDirectory& directory, const Dataset& data, const JobRequest& job,
                   const TrainingResult& result, double seconds, CommandResult& report) {
  const InferenceSession model(result.training.model, result.training.input, job.device);
  const Predictions predictions = model.predict();
  directory.write_results(result.training.model, predictions, report.json);
  if (!result.interrupted) result.checkpoint.remove_file();
  try {
    if (job.keeps_history) {
      directory.write_report(
          report::render_training_report(data, result, model, predictions, seconds));
    }
  } catch (const std::exception& error) {
    log_warning(fmt::format("the model and predictions are saved, but the report failed: {}",
                            error.what()));
    report.status = kExitFailure;
  }
  report.text += directory.describe_written_files();
}

CommandResult train_and_save(const TrainOptions& flags, const CommonFlags& common) {
  const Stopwatch clock;
  const bool has_out = !flags.out.empty();
  TrainingRequest request = flags.request;
  request.job = complete_request(request.job, common, has_out ? flags.out / "checkpoint" : "",
                                 has_out && !flags.no_report);
  request.selection.check_options();
  const Dataset data = flags.data.load(common);
  TrainingProgress progress(common.quiet);
  ClassifyProgress callbacks = progress.make_callbacks();
  if (flags.compare) {
    const ComparisonResult result = run_comparison(data, request, callbacks);
    return {report::serialise_comparison(data, result, clock.get_elapsed_seconds()),
            format_comparison(data, result)};
  }

  const bool is_tuning = request.tuning_trial_count > 0;
  std::optional<OutputDirectory> directory;
  if (has_out) {
    directory.emplace(flags.out, data, flags.config_path, request.job.keeps_history);
  } else if (is_tuning) {
    AtomicFileWriter::check(find_unused_path(kTunedSettingsName));
  }
  callbacks.should_stop = [&] {
    if (has_out || is_tuning) defer_interrupt();  // there is something to save from now on
    return is_interrupted();
  };
  TrainingResult result = run_training(data, request, callbacks);
  result.diagnostics.render_messages(format_flag);
  if (result.interrupted) {
    Progress(common.quiet)
        .log_message("Interrupted, so saving the best so far. Ctrl-C again stops at once");
    if (directory) directory->protect_finished_model();
  }

  const double seconds = clock.get_elapsed_seconds();
  CommandResult report{report::serialise_training(data, request, result, seconds),
                       format_training_result(data, result.training, seconds)};
  report.json["warnings"] = get_warnings();
  const std::filesystem::path settings_path =
      directory ? directory->get_settings_path() : find_unused_path(kTunedSettingsName);
  if (has_out || is_tuning) report.json["config"] = settings_path.string();
  if (directory) {
    save_training(*directory, data, request.job, result, seconds, report);
  } else if (is_tuning) {
    write_file(settings_path, serialise_json(report.json["settings"]));
  }
  if (is_tuning) {
    report.text +=
        fmt::format("To use the best settings again: --config {}\n", quote_path(settings_path));
  }
  if (has_out && result.interrupted) {
    report.text += "To continue, run the same command with --resume\n";
  }
  if (result.interrupted) report.status = kExitInterrupted;
  return report;
}

}  // namespace

void add_train(CLI::App& app) {
  const auto flags = std::make_shared<TrainOptions>();
  CLI::App& command = add_command(
      app, "train", "Train a node classifier and score it",
      "  hopgrad train sample\n"
      "  hopgrad train --edges transfers.csv --nodes accounts.csv --label risk --out run\n"
      "  hopgrad train cora --preset paper --runs 10\n"
      "  hopgrad train pubmed --model gcn --json\n"
      "  hopgrad train cora --compare\n"
      "  hopgrad train citeseer --tune 30 --out run",
      [flags](const CommonFlags& common) { return train_and_save(*flags, common); });
  add_directory_option(command, "--out", flags->out,
                       "A directory for the predictions, the model and a report");
  command.add_flag("--no-report", flags->no_report, "Do not write report.html")->needs("--out");
  flags->data.add_to(command, LoadMode::all);
  add_training_flags(command, get_training_options().get_specs(), flags->request.selection,
                     flags->config_path);
  add_checkpoint_flags(command, flags->request.job.checkpoint);
  const FlagGroup group{command, "Runs"};
  group.add_integer(
      "--runs", flags->request.run_count, 1, 10'000,
      "Train this many times, with successive seeds (default 1, or 3 with --compare)");
  group.add_integer("--tune", flags->request.tuning_trial_count, 1, 100'000,
                    "Try this many settings on the validation nodes, and save the best");
  command
      .add_flag("--compare", flags->compare,
                "One table of the majority class, MLP, GCN, GAT and MAGCN")
      ->excludes("--model", "--out", "--tune")
      ->group(group.name);
  command
      .add_flag("--all-rows", flags->request.all_rows,
                "Compute every node, not only those a loss needs (for timing)")
      ->group("Runs");
}

}  // namespace hopgrad::cli
