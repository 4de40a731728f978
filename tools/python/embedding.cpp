// Embedding and link prediction.
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/tuple.h>

#include <memory>
#include <utility>

#include "datasets/ingest/graph_files.hpp"
#include "datasets/io/files.hpp"
#include "tools/python/core.hpp"
#include "tools/report/reports.hpp"
#include "tools/report/results_json.hpp"

namespace hopgrad::python {
namespace {

EmbeddingRequest make_embedding_request(const JobRequest& job,
                                        const std::optional<std::string>& preset,
                                        const std::string& settings) {
  EmbeddingRequest request{.job = job, .overrides = get_embedding_options().parse_json(settings)};
  if (!preset) return request;
  const auto found = std::ranges::find(kEmbeddingPresetNames, *preset);
  if (found == kEmbeddingPresetNames.end()) {
    throw Error("preset must be 'fast', 'paper' or None, got '" + *preset + "'");
  }
  request.preset = EmbeddingPreset(found - kEmbeddingPresetNames.begin());
  return request;
}

template <class Result>
struct FinishedJob {
  const Dataset& data;
  Result result;
  double seconds;
};

template <auto kRunJob>
auto run_without_gil(const Dataset& data, const EmbeddingRequest& request, nb::handle listener) {
  const Stopwatch clock;
  GilReleasedProgress progress(listener);
  auto result =
      kRunJob(data, request, {progress.make_stage_callback(), progress.make_diagnostic_callback()});
  if constexpr (requires { result.checkpoint; }) result.checkpoint.remove_file();
  return FinishedJob<decltype(result)>{data, std::move(result), clock.get_elapsed_seconds()};
}

using FinishedEmbedding = FinishedJob<EmbeddingResult>;
using FinishedEvaluation = FinishedJob<LinkEvaluationResult>;

struct FittedLinks {
  std::shared_ptr<const Dataset> data;  // the predictor refers to its adjacency matrix
  LinkPredictor predictor;
};

FittedLinks fit_dataset_links(const std::shared_ptr<const Dataset>& data,
                              const EmbeddingRequest& request, nb::handle listener) {
  return {data, run_without_gil<run_link_training>(*data, request, listener).result.predictor};
}

auto get_link_state(const FittedLinks& links) {
  const Dataset& data = *links.data;
  std::vector<Index> pairs;
  for (const auto [source, target] : data.edge_table.rows) {
    pairs.insert(pairs.end(), {source, target});
  }
  const auto [cosine, allocation, degree, intercept] =
      links.predictor.scorer.get_combined_weights();
  return std::tuple(data.ids, data.schema.namespaces, data.namespace_ends,
                    to_numpy(std::move(pairs)), to_numpy(data.edge_table.weights),
                    to_numpy(links.predictor.graph.vectors.to_vector<float>()),
                    std::vector{cosine, allocation, degree, intercept});
}

using LinkState =
    std::tuple<std::vector<std::string>, std::vector<std::string>, std::vector<Index>,
               InputArray<Index>, InputArray<float>, InputArray<float>, std::vector<float>>;

// The vectors are restored on the CPU.
void restore_link_state(FittedLinks& links, const LinkState& state) {
  const auto& [ids, namespaces, namespace_ends, pairs, edge_weights, vectors, weights] = state;
  const auto data = std::make_shared<Dataset>();
  const Size node_count = std::ssize(ids);
  data->ids = ids;
  data->schema.namespaces = namespaces;
  data->namespace_ends = namespace_ends;
  data->edge_table = {parse_edges(pairs, node_count), to_vector(edge_weights), {}};
  data->set_edges(node_count, data->edge_table.rows, Direction::undirected,
                  data->edge_table.weights);
  const Tensor rows =
      Tensor::from(to_vector(vectors), {node_count, Size(vectors.size()) / node_count});
  const LinkScorer scorer(
      CombinedWeights{weights.at(0), weights.at(1), weights.at(2), weights.at(3)});
  new (&links)
      FittedLinks{data, {{data->graph.adjacency, rows}, scorer, get_link_constraints(*data)}};
}

auto suggest_top_links(const FittedLinks& links, Size count, nb::handle listener) {
  if (count < 1) throw Error("top must be at least 1, got " + std::to_string(count));
  std::vector<Index> pairs;
  std::vector<float> logits;
  {
    GilReleasedProgress progress(listener);
    const auto on_links = [&](std::span<const Link> suggested) {
      for (const auto& [pair, logit] : suggested) {
        pairs.insert(pairs.end(), {pair.source, pair.target});
        logits.push_back(logit);
      }
    };
    suggest_links(links.predictor, count, on_links, progress.make_stage_callback());
  }
  return std::pair(to_numpy(std::move(pairs)), to_numpy(std::move(logits)));
}

auto compute_pair_logits(const FittedLinks& links, Table& pairs) {
  std::vector<float> logits;
  {
    const nb::gil_scoped_release released;
    logits = links.predictor.scorer.compute_logits(
        links.predictor.graph, convert_pair_table(std::exchange(pairs, {}), *links.data));
  }
  return to_numpy(std::move(logits));
}

}  // namespace

void bind_embedding(nb::module_& module) {
  const nb::call_guard<nb::gil_scoped_release> without_gil;
  const nb::keep_alive<0, 1> keeps_data_alive;
  const nb::class_<EmbeddingRequest> request_class(module, "EmbeddingRequest");
  module.def("make_embedding_request", make_embedding_request, nb::arg("job"),
             nb::arg("preset").none(), nb::arg("settings"));
  nb::class_<FinishedEmbedding>(module, "Embedding")
      .def("get_vectors",
           [](const FinishedEmbedding& job) {
             return to_numpy(job.result.vectors.to_vector<float>());
           })
      .def(
          "write_report",
          [](const FinishedEmbedding& job, const std::string& path) {
            write_file(path, report::render_embedding_report(job.data, job.result, job.seconds));
          },
          without_gil);
  nb::class_<FinishedEvaluation>(module, "LinkEvaluation")
      .def("serialise_metrics",
           [](const FinishedEvaluation& job) {
             return report::serialise_json(report::serialise_link_metrics(job.result.evaluation));
           })
      .def(
          "write_report",
          [](const FinishedEvaluation& job, const std::string& path) {
            write_file(path, report::render_link_report(job.data, job.result, job.seconds));
          },
          without_gil);
  nb::class_<FittedLinks>(module, "Links")
      .def_prop_ro("namespaces",
                   [](const FittedLinks& links) { return links.data->schema.namespaces; })
      .def("__getstate__", get_link_state)
      .def("__setstate__", restore_link_state)
      .def("compute_logits", compute_pair_logits)
      .def("suggest", suggest_top_links);
  module.def("embed", run_without_gil<run_embedding>, keeps_data_alive);
  module.def("evaluate_links", run_without_gil<run_link_evaluation>, keeps_data_alive);
  module.def("fit_links", fit_dataset_links);
}

}  // namespace hopgrad::python
