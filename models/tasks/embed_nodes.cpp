#include "models/tasks/embed_nodes.hpp"

#include <fmt/core.h>

#include "models/dlegr.hpp"

namespace hopgrad {
namespace {

// `dataset_name` selects the paper's epsilon, which it does not use for links.
EmbedJob make_embed_job(const Dataset& data, const EmbeddingRequest& request,
                        std::string_view dataset_name) {
  const EmbedSettings preset =
      !request.preset ? get_default_embed_settings(data.graph.get_node_count())
      : request.preset == EmbeddingPreset::fast ? get_fast_embed_settings()
                                                : get_paper_embed_settings(dataset_name);
  const EmbedSettings settings = get_embedding_options().apply_values(preset, request.overrides);
  const std::string_view name =
      get_embedding_options().find_ineffective_option(settings, request.overrides);
  if (!name.empty()) {
    throw UsageError(fmt::format("`{}` has no effect with `orders=1`; omit it", name));
  }
  return {settings, request.job.seed, request.job.device};
}

LinkJob make_link_job(const Dataset& data, const EmbeddingRequest& request) {
  return {.embedding = make_embed_job(data, request, ""),
          .features = request.link_features,
          .constraints = get_link_constraints(data)};
}

void record_history(EmbedJob& job, std::vector<EmbedStep>& history) {
  job.on_step = [&history](const EmbedStep& step) {
    if (step.is_first) history.clear();
    history.push_back(step);
  };
}

}  // namespace

EmbeddingResult run_embedding(const Dataset& data, const EmbeddingRequest& request,
                              const JobCallbacks& callbacks) {
  EmbedJob job = make_embed_job(data, request, data.name);
  job.checkpoint =
      open_checkpoint(request.job, data, get_embedding_options().serialise_json(job.settings),
                      callbacks.on_diagnostic);
  EmbeddingResult result{job.settings, {}, {}, {}, job.checkpoint};
  if (request.job.keeps_history) record_history(job, result.history);
  if (request.keeps_network) {
    job.on_trained = [&](const Dlegr& last) {
      result.network = {last.get_state_dict(), job.settings.orders, compute_fingerprint(data)};
    };
  }
  result.vectors = embed_nodes(data.graph.adjacency, job, callbacks.on_stage);
  return result;
}

LinkEvaluationResult run_link_evaluation(const Dataset& data, const EmbeddingRequest& request,
                                         const JobCallbacks& callbacks) {
  LinkJob job = make_link_job(data, request);
  LinkEvaluationResult result{job.embedding.settings, job.features, {}, {}};
  if (request.job.keeps_history) record_history(job.embedding, result.history);
  result.evaluation = evaluate_links(data.graph.adjacency, job, callbacks.on_stage);
  return result;
}

LinkTrainingResult run_link_training(const Dataset& data, const EmbeddingRequest& request,
                                     const JobCallbacks& callbacks) {
  LinkJob job = make_link_job(data, request);
  const EmbedSettings& settings = job.embedding.settings;
  job.embedding.checkpoint = open_checkpoint(
      request.job, data,
      fmt::format("{} {}", int(job.features), get_embedding_options().serialise_json(settings)),
      callbacks.on_diagnostic);
  LinkPredictor predictor = fit_links(data.graph.adjacency, job, callbacks.on_stage);
  if (!predictor.scorer.is_fitted() && callbacks.on_diagnostic) {
    callbacks.on_diagnostic({Severity::warning,
                             "Too few edges could be held out to fit the scorer, so the scores "
                             "rank links but are not probabilities"});
  }
  return {settings, std::move(predictor), job.embedding.checkpoint};
}

}  // namespace hopgrad
