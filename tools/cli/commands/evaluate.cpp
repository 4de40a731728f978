#include "models/tasks/evaluate.hpp"

#include <fmt/core.h>

#include <memory>

#include "tools/cli/options/data_flags.hpp"
#include "tools/cli/output/progress.hpp"

namespace hopgrad::cli {
namespace {

struct EvaluateOptions {
  std::filesystem::path vectors;
  DataFlags data;
  EvaluationRequest request;
};

std::string format_evaluation(const EvaluationResult& result) {
  constexpr std::string_view kRowFormat = "{:<10}{:<14}{:<14}{:<14}{}\n";
  const auto format_score = [](MeanStd score) {
    return fmt::format("{:.1f} ± {:.1f}", 100 * score.mean, 100 * score.deviation);
  };
  std::string text =
      fmt::format("{:<10}{:<28}{}\n", "", "Top-k", "Thresholded at 0.5") +
      fmt::format(kRowFormat, "Labels", "Micro-F1", "Macro-F1", "Micro-F1", "Macro-F1");
  for (const auto& [fraction, top_k, thresholded] : result.metrics) {
    text += fmt::format(kRowFormat, fmt::format("{:g}%", 100 * fraction), format_score(top_k.micro),
                        format_score(top_k.macro), format_score(thresholded.micro),
                        format_score(thresholded.macro));
  }
  return text + fmt::format("{} nodes, {} runs\n", result.node_count, result.run_count);
}

CommandResult evaluate_file(const EvaluateOptions& flags, const CommonFlags& common) {
  const Stopwatch clock;
  const Dataset data = flags.data.load(common);
  EvaluationRequest request = flags.request;
  request.job = {common.seed, common.device};
  request.id_namespace = flags.data.get_namespace();
  Progress display(common.quiet);
  const EvaluationResult result = run_evaluation(
      data, read_embeddings(flags.vectors, {.encoding = flags.data.layout().encoding}), request,
      {display.make_stage_callback(), display.make_diagnostic_callback()});
  return {report::serialise_evaluation(data, result, clock.get_elapsed_seconds()),
          format_evaluation(result)};
}

}  // namespace

void add_evaluate(CLI::App& app) {
  const auto flags = std::make_shared<EvaluateOptions>();
  CLI::App& command = add_command(
      app, "evaluate", "Score any tool's node vectors by how well they predict labels",
      "  hopgrad evaluate vectors.npy cora\n"
      "  hopgrad evaluate vectors.emb --edges friends.csv --labels clubs.csv --shares 0.1,0.5",
      [flags](const CommonFlags& common) { return evaluate_file(*flags, common); });
  command.add_option("VECTORS", flags->vectors, "A .csv, .npy, .jsonl or word2vec file")
      ->required()
      ->type_name("");
  flags->data.add_to(command, LoadMode::edges);
  const FlagGroup group{command, "Scoring"};
  group
      .add_real("--shares", flags->request.train_fractions, 1e-6, 1,
                "Fractions of the labels to train on (default 0.1 to 0.9)")
      ->delimiter(',')
      ->allow_extra_args(false);
  group.add_integer("--runs", flags->request.run_count, 1, 1000,
                    "Random splits for each fraction (default 5)");
}

}  // namespace hopgrad::cli
