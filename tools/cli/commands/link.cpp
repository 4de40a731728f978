#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "datasets/io/files.hpp"
#include "datasets/text/text.hpp"
#include "tools/cli/options/data_flags.hpp"
#include "tools/cli/options/job_flags.hpp"
#include "tools/cli/output/progress.hpp"
#include "tools/report/reports.hpp"
#include "tools/report/results_json.hpp"

namespace hopgrad::cli {
namespace {

struct LinkOptions {
  DataFlags data;
  EmbeddingRequest request;
  std::filesystem::path pairs, out, report;
  Size top = 0;
};

CommandResult format_link_evaluation(const LinkEvaluationResult& job) {
  const LinkEvaluation& result = job.evaluation;
  CommandResult report{
      report::serialise_link_metrics(result),
      fmt::format("{:<22}{:>7}{:>19}{:>9}\n", "Scorer", "AUROC", "Average precision", "F-score")};
  report.json["settings"] = report::serialise_settings(job.settings);
  const auto add_line = [&](std::string_view name, const RankingMetrics& scores) {
    report.text += fmt::format("{:<22}{:>7.1f}{:>19.1f}{:>9.1f}\n", name, 100 * scores.auroc,
                               100 * scores.average_precision, 100 * scores.f_score);
  };
  add_line(kLinkFeatureNames[std::size_t(job.features)], result.scores);
  for (const auto& [name, scores] : result.baselines) add_line(name, scores);
  report.text += fmt::format("On {} held-out edges and {} non-edges\n", result.edge_count,
                             result.non_edge_count);
  return report;
}

// The links go to the file if there is one, and else into the report.
CommandResult write_links(const Dataset& data, const EmbeddingRequest& request,
                          const LinkOptions& flags, const CommonFlags& common, Progress& display) {
  const std::vector<Edge> pairs =
      flags.top > 0 ? std::vector<Edge>() : read_pairs(flags.pairs, data, flags.data.layout());
  const LinkTrainingResult trained = run_link_training(
      data, request, {display.make_stage_callback(), display.make_diagnostic_callback()});
  const LinkPredictor& predictor = trained.predictor;

  std::optional<AtomicFileWriter> file;
  if (!flags.out.empty()) file.emplace(flags.out);
  CommandResult report{Json::object(), ""};
  const auto write = [&](std::string_view text) {
    file ? file->write(text) : void(report.text += text);
  };
  const bool as_json = common.json && !file;
  // Ids may hold control characters, which a terminal would obey.
  const auto format_field = [&](std::string_view text) {
    return escape_csv_field(!file && is_output_a_terminal() ? escape_control_characters(text)
                                                            : std::string(text));
  };
  // In a bipartite graph, the column of a suggested id implies its namespace.
  const auto& bipartition = predictor.constraints.bipartition;
  const bool writes_namespaces =
      !data.namespace_ends.empty() && (!bipartition || std::ranges::any_of(pairs, [&](Edge pair) {
        return !bipartition->sources.contains(pair.source) ||
               !bipartition->targets.contains(pair.target);
      }));
  if (as_json) report.json["links"] = Json::array();
  Size count = 0;
  const auto add_link_row = [&](const Link& link) {
    const double score = 1 / (1 + std::exp(-double(link.logit)));
    const auto [source, target] = link.pair;
    ++count;
    if (!as_json) {
      return write(fmt::format("{},{},{:.10g}{}\n", format_field(data.ids[source]),
                               format_field(data.ids[target]), score,
                               writes_namespaces
                                   ? fmt::format(",{},{}", format_field(data.get_namespace(source)),
                                                 format_field(data.get_namespace(target)))
                                   : ""));
    }
    Json& row = report.json["links"].emplace_back(
        Json{{"source", data.ids[source]}, {"target", data.ids[target]}, {"score", score}});
    if (writes_namespaces) {
      row["source_namespace"] = data.get_namespace(source);
      row["target_namespace"] = data.get_namespace(target);
    }
  };

  write(writes_namespaces ? "source,target,score,source_namespace,target_namespace\n"
                          : "source,target,score\n");
  if (flags.top > 0) {
    display.restart();
    const double recall = suggest_links(
        predictor, flags.top,
        [&](std::span<const Link> links) {
          std::for_each(links.begin(), links.end(), add_link_row);
        },
        display.make_stage_callback());
    report.json["recall"] = recall;
    if (recall < 1) {
      log_warning(
          fmt::format("The search was approximate. On a sample of nodes, its recall was {:.1f}%",
                      100 * recall));
    }
  } else {
    const std::vector<float> logits = predictor.scorer.compute_logits(predictor.graph, pairs);
    for (std::size_t i = 0; i < pairs.size(); ++i) add_link_row({pairs[i], logits[i]});
  }
  report.json.update({{"pairs", count},
                      {"fitted", predictor.scorer.is_fitted()},
                      {"settings", report::serialise_settings(trained.settings)}});
  if (!file) return report;
  file->commit();
  trained.checkpoint.remove_file();
  report.text = fmt::format("Wrote {} scored pairs to {}\n", count, quote_path(flags.out));
  return report;
}

CommandResult run_link(const LinkOptions& flags, const CommonFlags& common) {
  const Stopwatch clock;
  const bool predicts = flags.top > 0 || !flags.pairs.empty();
  if (!predicts && !flags.out.empty()) throw CLI::ValidationError("--out needs --pairs or --top");
  if (flags.top > 0 && flags.request.link_features != LinkFeatures::combined) {
    throw CLI::ValidationError("--top needs --scorer combined");
  }
  if (!flags.out.empty()) AtomicFileWriter::check(flags.out);
  const Dataset data = flags.data.load(common);
  check_output_is_not_input(flags.out, data, flags.pairs);
  check_extra_outputs({flags.out, flags.pairs}, {flags.report}, data);
  EmbeddingRequest request = flags.request;
  request.job =
      complete_request(request.job, common, get_checkpoint_path(flags.out), !flags.report.empty());

  Progress display(common.quiet);
  display.log_message("Predicting links of " + format_dataset_summary(data));
  CommandResult report;
  if (predicts) report = write_links(data, request, flags, common, display);
  std::optional<LinkEvaluationResult> evaluation;
  if (!predicts || !flags.report.empty()) {
    display.restart();
    evaluation = run_link_evaluation(data, request, {display.make_stage_callback()});
    if (!predicts) report = format_link_evaluation(*evaluation);
  }
  report.json.update({{"dataset", data.name},
                      {"scorer", kLinkFeatureNames[std::size_t(request.link_features)]},
                      {"seconds", clock.get_elapsed_seconds()}});
  if (!flags.report.empty()) {
    write_file(flags.report,
               report::render_link_report(data, *evaluation, clock.get_elapsed_seconds()));
    display.log_message("Wrote the report to " + quote_path(flags.report));
  }
  report.uses_standard_output = is_standard_output(flags.out) || is_standard_output(flags.report);
  return report;
}

}  // namespace

void add_link(CLI::App& app) {
  const auto flags = std::make_shared<LinkOptions>();
  CLI::App& command =
      add_command(app, "link", "Score or suggest links, or evaluate link prediction",
                  "  hopgrad link cora\n"
                  "  hopgrad link --edges friends.csv --top 10 --out suggestions.csv\n"
                  "  hopgrad link --edges friends.csv --pairs candidates.csv --out scores.csv",
                  [flags](const CommonFlags& common) { return run_link(*flags, common); });
  const FlagGroup group{command, "Links"};
  CLI::Option* top =
      group.add_integer("--top", flags->top, 1, 1'000'000,
                        "Suggest this many new links for each node, or each source if bipartite");
  add_path_option(command, "--pairs", flags->pairs, "Score these pairs, listed like edges")
      ->excludes(top)
      ->group(group.name);
  add_output_option(command, "--out", flags->out, {".csv"},
                    "The CSV file for the scores (default: standard output)")
      ->group(group.name);
  add_output_option(command, "--report", flags->report, {".html"},
                    "Also evaluate, and write an HTML report")
      ->group(group.name);
  add_choice<LinkFeatures>(command, "--scorer", flags->request.link_features, kLinkFeatureNames,
                           "Default combined; the others read the vectors alone")
      ->group(group.name);
  flags->data.add_to(command, LoadMode::links);
  add_embedding_flags(command, flags->request);
  add_checkpoint_flags(command, flags->request.job.checkpoint);
}

}  // namespace hopgrad::cli
