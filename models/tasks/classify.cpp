#include "models/tasks/classify.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "datasets/split.hpp"
#include "engine/ops/layout.hpp"
#include "models/make_classifier.hpp"
#include "models/training/batch_plan.hpp"

namespace hopgrad {
namespace {

double compute_median(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

void emit_diagnostic(const ClassifyProgress& progress, Severity severity,
                     const std::string& message) {
  if (progress.on_diagnostic) progress.on_diagnostic({severity, message});
}

// The loss of very few nodes has a high variance, and its minimum is often at the first epoch.
std::vector<Index> select_validation_nodes(const Split& split, const ClassifyProgress& progress) {
  constexpr std::size_t kMinValidationNodes = 10;
  std::vector<Index> nodes = split.validation;
  if (nodes.size() >= kMinValidationNodes) return nodes;
  emit_diagnostic(
      progress, Severity::warning,
      fmt::format("With only {} validation nodes, the training nodes help to choose the epoch",
                  nodes.size()));
  nodes.insert(nodes.end(), split.train.begin(), split.train.end());
  return nodes;
}

struct Run {
  Hyperparameters requested;  // model.hyperparameters also has the automatic choices
  RunResult result;
  TrainedModel model;
  std::vector<EpochMetrics> epochs;
  std::optional<Diagnostic> hops_diagnostic;
};

class Trainer {
 public:
  Trainer(const Dataset& data, const ClassifyJob& job, const ClassifyProgress& progress)
      : data_(data),
        supervision_(make_supervision(data)),
        job_(job),
        progress_(progress),
        untrained_(
            prepare_model(data, job.hyperparameters,
                          {.settings = get_default_embed_settings(data.graph.get_node_count()),
                           .seed = job.seed,
                           .device = job.device,
                           .checkpoint = job.checkpoint / "vectors"},
                          progress.on_diagnostic, progress.on_embedding)),
        monitored_(select_validation_nodes(data.split, progress)) {}

  bool is_stopped() const { return progress_.should_stop && progress_.should_stop(); }

  // Each trial and run has its own key in the checkpoint. Runs that confirm a trial have negative
  // indices, and so seeds that no other run has.
  Run train_once(const Hyperparameters& requested, int run_index, int trial = 0) const {
    Run run{requested, {}, untrained_, {}, {}};
    Hyperparameters& hyperparameters = run.model.hyperparameters = requested;
    run.hops_diagnostic = limit_hop_pairs(hyperparameters.model, data_.graph.adjacency);
    const std::shared_ptr<const IndexedGraph> input = get_input(run.model);
    const Graph& graph = input->graph;
    const Size batch_size = choose_batch_size(Pass::training, hyperparameters.model, *input,
                                              data_.classes(), hyperparameters.training.batch_size);
    if (batch_size > 0 && run_index == 0 && trial == 0) {
      emit_diagnostic(
          progress_, Severity::information,
          fmt::format("Training in batches of {} nodes, with sampled neighbours", batch_size));
    }
    hyperparameters.training.batch_size = batch_size;
    const std::uint64_t seed = job_.seed + run_index;
    const auto network =
        make_classifier(graph.features.columns, data_.classes(), hyperparameters.model,
                        Initialiser(seed, {.device = job_.device}));
    const TrainingCallbacks callbacks{
        [&](const EpochMetrics& epoch) {
          if (progress_.on_epoch) progress_.on_epoch(std::max(run_index, 0), epoch);
        },
        progress_.should_stop, job_.history_level,
        job_.checkpoint / fmt::format("run {}, trial {}, batch {}", run_index, trial, batch_size)};
    const History history =
        batch_size > 0
            ? train_in_batches(*network, input, hyperparameters.training, seed, callbacks)
            : train_full_batch(*network, input, hyperparameters.training, seed, callbacks);
    release_cached_buffers();

    const std::vector<Index> split_nodes = list_split_nodes();
    const Variable logits = compute_logits(
        *network, input, split_nodes,
        choose_batch_size(Pass::prediction, hyperparameters.model, *input, data_.classes()));
    const auto compute_scores =
        [&](const std::vector<Index>& nodes) -> std::optional<ClassificationMetrics> {
      if (nodes.empty()) return {};
      std::vector<Index> rows = nodes;
      for (Index& row : rows) {
        row = Index(std::ranges::lower_bound(split_nodes, row) - split_nodes.begin());
      }
      return score_classes({gather_rows(logits, rows), *run.model.objective},
                           select_rows(data_.labels, nodes));
    };
    run.result = {seed,
                  history.epochs.back().index,
                  history.best_epoch,
                  history.epochs[history.best_epoch - 1].validation_loss,
                  history.validation.selection_metric,
                  compute_scores(data_.split.train),
                  compute_scores(data_.split.validation),
                  compute_scores(data_.split.test)};
    if (hyperparameters.training.calibrate) {
      run.model.logit_factor = history.validation.inverse_temperature;
    }
    run.model.weights = network->get_state_dict();
    run.epochs = history.epochs;
    return run;
  }

  // Trials and runs share it, unless they normalise the features differently.
  std::shared_ptr<const IndexedGraph> get_input(const TrainedModel& model) const {
    if (!input_ || input_scaling_ != model.hyperparameters.scaling) {
      input_.reset();
      input_ = build_model_input(model, data_);
      input_scaling_ = model.hyperparameters.scaling;
    }
    return input_;
  }

  // The first run, with the best of the candidates.
  Run run_trials() const {
    Run best = train_once(job_.hyperparameters, 0);
    if (job_.trial_count == 1) return best;
    const auto report_trial = [&](auto... outcome) {
      if (progress_.on_trial) progress_.on_trial(outcome...);
    };
    // A trial that wins must win on further seeds too, so that one good seed cannot select unstable
    // settings.
    int best_index = 0;
    std::map<int, double> mean_metrics;
    const auto compute_mean_metric = [&](const Run& first, int trial) {
      if (!job_.confirm_trials) return 0.0;
      if (mean_metrics.contains(trial)) return mean_metrics[trial];
      constexpr int kSeedCount = 3;
      double total = first.result.selection_metric;
      for (int seed = 1; seed < kSeedCount && !is_stopped(); ++seed) {
        total += train_once(first.requested, -seed, trial).result.selection_metric;
      }
      return mean_metrics[trial] =
                 is_stopped() ? (trial == best_index ? 0 : INFINITY) : total / kSeedCount;
    };
    report_trial(0, job_.hyperparameters, &best.result, true);
    for (int trial = 1; trial < job_.trial_count && !is_stopped(); ++trial) {
      const Hyperparameters hyperparameters = job_.next_trial(trial, best.requested);
      try {
        Run candidate = train_once(hyperparameters, 0, trial);
        const bool is_best =
            candidate.result.selection_metric < best.result.selection_metric &&
            compute_mean_metric(candidate, trial) <= compute_mean_metric(best, best_index);
        if (is_best) best_index = trial;
        report_trial(trial, hyperparameters, &candidate.result, is_best);
        if (is_best) best = std::move(candidate);
      } catch (const DivergenceError&) {
        report_trial(trial, hyperparameters, nullptr, false);
      }
    }
    return best;
  }

 private:
  History train_full_batch(Classifier& network, const std::shared_ptr<const IndexedGraph>& graph,
                           const TrainingSettings& settings, std::uint64_t seed,
                           const TrainingCallbacks& callbacks) const {
    const bool all_rows = job_.all_rows || settings.consistency > 0;
    const LabelledNodes training(network, graph, supervision_, data_.split.train, all_rows);
    return train(network, training,
                 all_rows ? training.share_forward_pass(data_.labels, monitored_)
                          : LabelledNodes(network, graph, supervision_, monitored_),
                 settings, seed, callbacks);
  }

  // Epochs are evaluated on one fixed sample of the validation nodes and their neighbourhoods.
  History train_in_batches(Classifier& network, const std::shared_ptr<const IndexedGraph>& graph,
                           const TrainingSettings& settings, std::uint64_t seed,
                           const TrainingCallbacks& callbacks) const {
    if (job_.all_rows) {
      throw Error(fmt::format("`all_rows` requires a full batch, got `batch_size={}`",
                              settings.batch_size));
    }
    std::vector<Index> monitored = monitored_;
    Random(job_.seed, Stream::batches).shuffle(monitored);
    monitored.resize(std::min(std::ssize(monitored), kValidationBatchCount * settings.batch_size));
    const LabelledNodes validation(network, {graph, monitored, network.type(), {kTrainingFanout}},
                                   supervision_, std::ssize(monitored));
    return train(network,
                 NeighbourLoader(network, graph, supervision_, data_.split.train,
                                 settings.batch_size, settings.consistency > 0, seed),
                 validation, settings, seed, callbacks);
  }

  // Sorted and distinct.
  std::vector<Index> list_split_nodes() const {
    std::vector<Index> nodes;
    for (const auto subset : kSplitSubsets) {
      nodes.insert(nodes.end(), (data_.split.*subset).begin(), (data_.split.*subset).end());
    }
    std::ranges::sort(nodes);
    nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
    return nodes;
  }

  const Dataset& data_;
  Supervision supervision_;
  const ClassifyJob& job_;
  const ClassifyProgress& progress_;
  TrainedModel untrained_;
  std::vector<Index> monitored_;
  mutable std::shared_ptr<const IndexedGraph> input_;
  mutable RowNormalisation input_scaling_ = {};
};

}  // namespace

void check_labels(const Dataset& data) {
  constexpr Size kMaxLogitCount = 1 << 30;
  constexpr Size kMaxPlausibleClassCount = 100;
  if (data.labels.get_nonzero_count() == 0) {
    throw Error("no node has a label; name their column with `label`, or their file with `labels`");
  }
  if (data.classes() < 2) {
    throw Error(
        "expected labels of at least two classes, but all labels are equal; if only the positive "
        "nodes are listed, `default_label` names the class of the others");
  }
  if (data.classes() > kMaxPlausibleClassCount &&
      2 * data.classes() > data.labels.get_nonzero_count()) {
    throw Error(
        fmt::format("the {} labels fall into {} classes, so they look like ids or measurements",
                    data.labels.get_nonzero_count(), data.classes()));
  }
  if (data.classes() * data.graph.get_node_count() > kMaxLogitCount) {
    throw Error(fmt::format("{} nodes times {} classes is above the limit of 2^30",
                            data.graph.get_node_count(), data.classes()));
  }
  if (data.split.train.empty()) throw Error("the split has no labelled node to train on");
}

ClassifyResult classify_nodes(const Dataset& data, const ClassifyJob& job,
                              const ClassifyProgress& progress) {
  if (job.run_count < 1) {
    throw Error(fmt::format("train: `runs` must be at least 1, got {}", job.run_count));
  }
  check_labels(data);
  if (progress.on_start) progress.on_start(data, job);
  const Trainer trainer(data, job, progress);
  ClassifyResult result{};
  std::vector<double> epoch_milliseconds;
  for (int run_index = 0; run_index < job.run_count && (run_index == 0 || !trainer.is_stopped());
       ++run_index) {
    Run run =
        run_index == 0 ? trainer.run_trials() : trainer.train_once(result.requested, run_index);
    if (run_index == 0 && run.hops_diagnostic && progress.on_diagnostic) {
      progress.on_diagnostic(*run.hops_diagnostic);
    }
    for (const EpochMetrics& epoch : run.epochs) epoch_milliseconds.push_back(epoch.milliseconds);
    result.runs.push_back(std::move(run.result));
    if (run_index == 0 ||
        result.runs.back().selection_metric < result.runs[result.best_run].selection_metric) {
      result.best_run = run_index;
      result.requested = run.requested;
      result.model = std::move(run.model);
      result.history = std::move(run.epochs);
    }
    if (progress.on_run) progress.on_run(run_index, result.runs.back());
  }
  result.input = trainer.get_input(result.model);
  for (const auto& [name, weight] : result.model.weights) result.parameter_count += weight.size();

  const auto accuracy = [](const ClassificationMetrics& scores) { return scores.tally.accuracy(); };
  result.validation_accuracy = compute_mean_std(result.runs, &RunResult::validation, accuracy);
  result.test_accuracy = compute_mean_std(result.runs, &RunResult::test, accuracy);
  result.mean_epoch_count = double(epoch_milliseconds.size()) / double(result.runs.size());
  result.epoch_ms = compute_median(std::move(epoch_milliseconds));
  return result;
}

const Subset& select_evaluation_subset(const Split& split, std::span<const Subset> subsets) {
  return *std::ranges::find_if(
      subsets, [&](const Subset& subset) { return !(split.*subset.nodes).empty(); });
}

std::optional<MeanStd> compute_mean_std(
    const std::vector<RunResult>& runs, std::optional<ClassificationMetrics> RunResult::* subset,
    const std::function<std::optional<double>(const ClassificationMetrics&)>& get_metric) {
  std::vector<double> values;
  for (const RunResult& run : runs) {
    const std::optional<double> value = run.*subset ? get_metric(*(run.*subset)) : std::nullopt;
    if (!value) return {};
    values.push_back(*value);
  }
  return compute_mean_std(values);
}

const ConfusionCounts& get_evaluation_counts(const Dataset& data, const ClassifyResult& result) {
  return (result.runs[result.best_run].*select_evaluation_subset(data.split).scores)->tally;
}

std::optional<Index> find_only_prediction(const Dataset& data, const ClassifyResult& result) {
  const ConfusionCounts& counts = get_evaluation_counts(data, result);
  const bool has_several_classes =
      std::ranges::count(counts.get_actual_counts(), 0) + 1 < data.classes();
  return has_several_classes ? counts.find_only_prediction() : std::nullopt;
}

ConfusionCounts score_majority_baseline(const Dataset& data, std::span<const Index> nodes) {
  std::vector<Size> sizes(data.classes());
  for (const Index node : data.split.train) {
    for (const Index label : data.labels.row(node)) ++sizes[label];
  }
  const auto majority_class = Index(std::ranges::max_element(sizes) - sizes.begin());
  ConfusionCounts tally(data.classes());
  for (const Index node : nodes) tally.add(data.labels.row(node), {&majority_class, 1});
  return tally;
}

}  // namespace hopgrad
