#include "models/tasks/predict.hpp"

#include <fmt/core.h>

#include <memory>

#include "datasets/text/text.hpp"
#include "models/inference/prediction_table.hpp"
#include "models/tasks/model_file.hpp"
#include "tools/cli/options/data_flags.hpp"
#include "tools/cli/output/progress.hpp"
#include "tools/report/results_json.hpp"

namespace hopgrad::cli {
namespace {

struct PredictOptions {
  std::filesystem::path model, out;
  DataFlags data;
  Size batch_size = 0;
};

CommandResult predict_and_save(const PredictOptions& flags, const CommonFlags& common) {
  const Stopwatch clock;
  const TrainedModel model = load_model(model_path(flags.model));
  const Dataset data = flags.data.load(common, model.schema);
  check_output_is_not_input(flags.out, data, model_path(flags.model));
  AtomicFileWriter file(flags.out);

  Progress display(common.quiet);
  display.log_message("Predicting " + format_dataset_summary(data));
  const PredictionResult result = run_prediction(model, data, {common.device, flags.batch_size},
                                                 display.make_diagnostic_callback());
  const bool as_json = to_lower_case(flags.out.extension().string()) == ".jsonl";
  (as_json ? write_predictions_jsonl : write_predictions_csv)(file, data, model.classes,
                                                              result.predictions);
  file.commit();

  const double seconds = clock.get_elapsed_seconds();
  CommandResult report{report::serialise_prediction(data, model, result),
                       fmt::format("Wrote predictions for {} nodes to {} in {:.2f} s\n",
                                   data.graph.get_node_count(), quote_path(flags.out), seconds)};
  report.json.update({{"seconds", seconds}, {"out", flags.out.string()}});
  if (const auto& counts = result.labelled_nodes) {
    report.text +=
        fmt::format("Accuracy {:.1f}% on the {} labelled nodes, including any training nodes\n",
                    100 * counts->accuracy(), counts->get_row_count());
  }
  report.uses_standard_output = is_standard_output(flags.out);
  return report;
}

}  // namespace

void add_predict(CLI::App& app) {
  const auto flags = std::make_shared<PredictOptions>();
  CLI::App& command =
      add_command(app, "predict", "Classify nodes with a saved model",
                  "  hopgrad predict run/model.safetensors --edges tomorrow.csv --nodes "
                  "accounts.csv --out scores.csv",
                  [flags](const CommonFlags& common) { return predict_and_save(*flags, common); });
  command.add_option("MODEL", flags->model, "A model file, or the directory of `train --out`")
      ->required()
      ->type_name("");
  add_output_option(command, "--out", flags->out, {".csv", ".jsonl"},
                    "A CSV file, or one that ends in .jsonl")
      ->required();
  FlagGroup{command, "Options"}.add_integer(
      "--batch-size", flags->batch_size, 0, 1'000'000,
      "Nodes at a time, with sampled neighbours; 0 does so only if needed");
  flags->data.add_to(command, LoadMode::features);
}

}  // namespace hopgrad::cli
