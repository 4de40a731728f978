#include "models/inspection/inspect.hpp"

#include <fmt/format.h>

#include <memory>

#include "datasets/ingest/node_lookup.hpp"
#include "datasets/io/files.hpp"
#include "datasets/io/memory.hpp"
#include "engine/dot.hpp"
#include "models/dlegr.hpp"
#include "models/make_classifier.hpp"
#include "models/tasks/model_file.hpp"
#include "models/training/batch_plan.hpp"
#include "tools/cli/options/data_flags.hpp"
#include "tools/cli/options/job_flags.hpp"
#include "tools/cli/output/inspection_text.hpp"
#include "tools/cli/output/progress.hpp"

namespace hopgrad::cli {
namespace {

struct InspectOptions {
  DataFlags data;
  HyperparameterSelection selection;
  std::string model;
  std::optional<std::string> node;
  std::filesystem::path dot, dump, config_path;
  bool unfused = false;
};

// With --node, the explanation is printed instead of the trace.
struct InspectionInput {
  std::shared_ptr<const Dataset> data;  // a model refers to it, so it must not move
  InspectionTarget target;
  std::string model;
  std::optional<CommandResult> explanation = {};
};

InspectionInput make_classifier_input(const TrainedModel& model, Dataset loaded,
                                      const InspectOptions& flags, const CommonFlags& common) {
  const auto owner = std::make_shared<const Dataset>(std::move(loaded));
  const Dataset& data = *owner;
  const std::string name(kModelNames[std::size_t(model.hyperparameters.model.model)]);
  if (!flags.node) {
    InspectionTarget target = make_inspection_target(model, data, common.seed, common.device);
    return {owner, std::move(target), name};
  }
  const std::string& id_namespace = flags.data.get_namespace();
  if (!id_namespace.empty() && data.namespace_ends.empty()) {
    throw Error(fmt::format("`namespace` names {:?}, but the graph has none", id_namespace));
  }
  const std::optional<Index> node = NodeLookup(data).find_node(*flags.node, id_namespace);
  if (!node) {
    throw Error(fmt::format(
        "no node has the id {:?}{}", *flags.node,
        id_namespace.empty() ? "" : fmt::format(" in the namespace {:?}", id_namespace)));
  }
  const auto session = std::make_shared<InferenceSession>(model, data, common.device);
  CommandResult explanation =
      format_inspection(explain_prediction(*session, *node), *node, model, data);
  return {
      owner,
      {[=] { return compute_logit_margin(session->compute_logits({&*node, 1}).named("logits")); },
       session->network->parameters(), ""},
      name,
      std::move(explanation)};
}

InspectionInput make_dlegr_input(const DlegrNetwork& network, Dataset data,
                                 const CommonFlags& common) {
  InspectionTarget target = make_inspection_target(network, data, common.device);
  return {std::make_shared<const Dataset>(std::move(data)), std::move(target), "dlegr"};
}

InspectionInput make_untrained_input(const InspectOptions& flags, const CommonFlags& common) {
  const auto model_name = std::ranges::find(kModelNames, flags.model);
  HyperparameterSelection selection = flags.selection;
  if (model_name != kModelNames.end()) {
    selection.overrides["model"] = {double(model_name - kModelNames.begin())};
  }
  selection.check_options();
  Dataset data = flags.data.load(common);
  if (data.classes() < 2) {
    throw Error(
        fmt::format("an untrained classifier requires at least two classes, found {}; set --label, "
                    "or --model dlegr",
                    data.classes()));
  }
  Progress display(common.quiet);
  TrainedModel model = prepare_model(
      data, selection.choose_candidates(data)[0],
      {get_default_embed_settings(data.graph.get_node_count()), common.seed, common.device},
      display.make_diagnostic_callback(), display.make_stage_callback());
  choose_batch_size(Pass::training, model.hyperparameters.model, IndexedGraph(data.graph),
                    data.classes());  // throws if the model cannot fit
  model.weights = make_classifier(model.get_feature_count(), data.classes(),
                                  model.hyperparameters.model, Initialiser(common.seed))
                      ->get_state_dict();
  if (flags.node) log_warning("This model is untrained; give a saved one as --model FILE");
  return make_classifier_input(model, std::move(data), flags, common);
}

InspectionInput load_inspection_input(const InspectOptions& flags, const CommonFlags& common) {
  if (flags.model.empty() || std::ranges::count(kModelNames, flags.model) > 0) {
    return make_untrained_input(flags, common);
  }
  const std::filesystem::path path = model_path(flags.model);
  if (flags.model != "dlegr" && !exists(path)) {
    throw CLI::ValidationError(fmt::format("--model needs {}, dlegr or a model file, got {:?}",
                                           fmt::join(kModelNames, ", "), flags.model));
  }
  if (flags.selection.paper || flags.selection.saved || !flags.selection.overrides.empty()) {
    throw CLI::ValidationError("settings have no effect on DLEGR or a saved model; omit them");
  }
  const bool is_dlegr = flags.model == "dlegr" || is_dlegr_file(path);
  if (!is_dlegr) {
    const TrainedModel model = load_model(path);
    return make_classifier_input(model, flags.data.load(common, model.schema), flags, common);
  }
  if (flags.node) {
    throw CLI::ValidationError("--node needs a classifier, since DLEGR has no classes");
  }
  if (flags.model != "dlegr") {
    const DlegrNetwork saved = load_dlegr(path);
    return make_dlegr_input(saved, flags.data.adapt_to_embedding(saved.reader_version).load(common),
                            common);
  }
  Dataset data = flags.data.adapt_to_embedding().load(common);
  const EmbedSettings settings;
  Initialiser init(common.seed);
  const DlegrNetwork network{
      create_network(data.graph.get_node_count(), settings, init).get_state_dict(), settings.orders,
      compute_fingerprint(data)};
  return make_dlegr_input(network, std::move(data), common);
}

CommandResult run_inspection(const InspectOptions& flags, const CommonFlags& common) {
  if (!flags.dot.empty()) AtomicFileWriter::check(flags.dot);
  if (!flags.dump.empty() && exists(flags.dump) && !is_empty(flags.dump)) {
    throw Error(fmt::format("--dump needs a new or empty directory, but {} holds files",
                            quote_path(flags.dump)));
  }
  const InspectionInput input = load_inspection_input(flags, common);
  check_output_is_not_input(flags.dot, *input.data, model_path(flags.model));
  // The first pass also builds transposes and allocates memory, which would distort the timings.
  std::optional<Trace> trace;
  // A trace's memory is hard to estimate, since an unfused op stores several elements for each
  // pair.
  const auto check_memory = [](const OpEvent& event) {
    if (event.tensor.size() < 1 << 18) return;
    require_memory(16 * double(event.tensor.size()) + (64 << 20), "the next op",
                   "omit --unfused, or lower --hops, --heads or --sample");
  };
  for (int pass = 0; pass < 2; ++pass) {
    trace.emplace();
    if (flags.unfused) trace->unfuse();
    if (pass == 0) trace->observe(check_memory);
    trace_both_passes(input.target, *trace);
  }
  CommandResult report = input.explanation ? *input.explanation : format_inspection(*trace);
  if (!input.explanation) {
    report.text.insert(
        0, fmt::format("{} on {}; {}\n\n", input.model, format_dataset_summary(*input.data),
                       input.target.description));
  }
  report.json.update({{"dataset", input.data->name}, {"model", input.model}});
  if (!flags.dot.empty()) {
    write_file(flags.dot, to_dot(*trace));
    report.uses_standard_output = is_standard_output(flags.dot);
    report.text += fmt::format("Wrote the graph to {}\n", quote_path(flags.dot));
  }
  if (!flags.dump.empty()) {
    report.text += fmt::format("Wrote {} arrays to {}\n", dump_trace(*trace, flags.dump),
                               quote_path(flags.dump));
  }
  return report;
}

}  // namespace

void add_inspect(CLI::App& app) {
  const auto flags = std::make_shared<InspectOptions>();
  CLI::App& command =
      add_command(app, "inspect", "Show a model's values and gradients, or explain a prediction",
                  "  hopgrad inspect sample\n"
                  "  hopgrad inspect cora --preset paper --hops 2 --heads 1 --unfused\n"
                  "  hopgrad inspect cora --model gcn --dot gcn.dot --dump arrays\n"
                  "  hopgrad inspect cora --model run --node 17",
                  [flags](const CommonFlags& common) { return run_inspection(*flags, common); });
  command
      .add_option("--model", flags->model,
                  "magcn (the default), gat, gcn, mlp or dlegr, untrained; or a saved "
                  "model or its directory")
      ->type_name("NAME|FILE");
  command.add_flag("--unfused", flags->unfused, "Show each step inside attention and routing");
  add_output_option(command, "--dot", flags->dot, {".dot"}, "Write the graph of ops for Graphviz");
  add_directory_option(command, "--dump", flags->dump, "Write every value and gradient as .npy");
  command
      .add_option_function<std::string>(
          "--node", [flags](const std::string& id) { flags->node = id; },
          "Explain this node's prediction; --namespace selects among equal ids")
      ->type_name("ID");
  flags->data.add_to(command, LoadMode::all);
  add_training_flags(command, get_forward_pass_specs(), flags->selection, flags->config_path);
}

}  // namespace hopgrad::cli
