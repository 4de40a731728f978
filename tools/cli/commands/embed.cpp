#include <fmt/core.h>

#include <memory>

#include "datasets/formats/embedding_io.hpp"
#include "datasets/io/files.hpp"
#include "models/tasks/model_file.hpp"
#include "tools/cli/options/data_flags.hpp"
#include "tools/cli/options/job_flags.hpp"
#include "tools/cli/output/progress.hpp"
#include "tools/report/reports.hpp"
#include "tools/report/results_json.hpp"

namespace hopgrad::cli {
namespace {

struct EmbedOptions {
  DataFlags data;
  EmbeddingRequest request;
  std::filesystem::path out, report, network;
};

CommandResult embed_and_save(const EmbedOptions& flags, const CommonFlags& common) {
  const Stopwatch clock;
  const Dataset data = flags.data.load(common);
  check_output_is_not_input(flags.out, data);
  check_output_is_not_input(get_ids_path(flags.out), data);
  check_extra_outputs({flags.out, get_ids_path(flags.out)}, {flags.report, flags.network}, data);
  EmbeddingRequest request = flags.request;
  request.job =
      complete_request(request.job, common, get_checkpoint_path(flags.out), !flags.report.empty());
  request.keeps_network = !flags.network.empty();
  std::vector<std::string> ids = get_qualified_ids(data);
  check_vector_output(flags.out, ids);

  Progress display(common.quiet);
  display.log_message("Embedding " + format_dataset_summary(data));
  const EmbeddingResult result = run_embedding(
      data, request, {display.make_stage_callback(), display.make_diagnostic_callback()});
  const Tensor& vectors = result.vectors;
  const Stopwatch writing;
  write_embeddings(flags.out,
                   {std::move(ids), vectors.get_column_count(), vectors.to_vector<float>()});
  const double seconds = clock.get_elapsed_seconds();
  CommandResult report{
      {{"dataset", data.name},
       {"nodes", vectors.get_row_count()},
       {"dim", vectors.get_column_count()},
       {"seconds", seconds},
       {"write_seconds", writing.get_elapsed_seconds()},
       {"out", flags.out.string()},
       {"settings", report::serialise_settings(result.settings)}},
      fmt::format("Wrote {} vectors of dimension {} to {} in {:.2f} s\n", vectors.get_row_count(),
                  vectors.get_column_count(), quote_path(flags.out), seconds)};
  if (!flags.network.empty()) write_file(flags.network, serialise_dlegr(result.network));
  result.checkpoint.remove_file();
  if (!flags.report.empty()) {
    write_file(flags.report, report::render_embedding_report(data, result, seconds));
    report.text += fmt::format("Wrote the report to {}\n", quote_path(flags.report));
  }
  report.uses_standard_output =
      std::ranges::any_of(std::array{flags.out, flags.report, flags.network}, is_standard_output);
  return report;
}

}  // namespace

void add_embed(CLI::App& app) {
  const auto flags = std::make_shared<EmbedOptions>();
  CLI::App& command = add_command(
      app, "embed", "Compute node embeddings from the edges",
      "  hopgrad embed sample --out vectors.csv\n"
      "  hopgrad embed --edges friends.csv --nodes people.csv --out vectors.npy --preset fast",
      [flags](const CommonFlags& common) { return embed_and_save(*flags, common); });
  add_output_option(command, "--out", flags->out, {".csv", ".npy", ".emb", ".jsonl"},
                    "A .csv, .npy, .emb or .jsonl file, or - for CSV on standard output")
      ->required();
  add_output_option(command, "--report", flags->report, {".html"}, "Also write an HTML report");
  add_output_option(command, "--save-network", flags->network, {".safetensors"},
                    "Also save the last network, for `inspect`");
  flags->data.add_to(command, LoadMode::edges);
  add_embedding_flags(command, flags->request);
  add_checkpoint_flags(command, flags->request.job.checkpoint);
}

}  // namespace hopgrad::cli
