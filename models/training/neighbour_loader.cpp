#include "models/training/neighbour_loader.hpp"

#include <algorithm>
#include <ranges>
#include <unordered_set>
#include <utility>

#include "engine/ops/layout.hpp"
#include "models/training/batch_plan.hpp"

namespace hopgrad {

NeighbourLoader::NeighbourLoader(const Classifier& model, std::shared_ptr<const IndexedGraph> graph,
                                 Supervision supervision, std::vector<Index> nodes, Size batch_size,
                                 bool include_unlabelled, std::uint64_t seed)
    : model_(model),
      graph_(std::move(graph)),
      supervision_(supervision),
      nodes_(std::move(nodes)),
      batch_size_(batch_size),
      include_unlabelled_(include_unlabelled),
      seed_(seed) {}

Size NeighbourLoader::get_steps_per_epoch() const {
  constexpr Size kMaxStepCount = 4;
  return std::min(get_steps_per_pass(), kMaxStepCount);
}

LabelledNodes NeighbourLoader::get_batch(Size batch_index) {
  const auto get_key = [&](Size step) { return kernels::philox(seed_, Stream::batches, step); };
  if (const Size pass = batch_index / get_steps_per_pass();
      pass != std::exchange(shuffled_pass_, pass)) {
    shuffled_ = nodes_;
    Random(get_key(pass).a, Stream::batches).shuffle(shuffled_);
  }
  // The batches of a pass are equally large, so that the last one is not a small, noisy remainder.
  const auto get_start = [&](Size index) {
    return shuffled_.begin() + std::ssize(nodes_) * index / get_steps_per_pass();
  };
  std::vector<Index> targets(get_start(batch_index % get_steps_per_pass()),
                             get_start(batch_index % get_steps_per_pass() + 1));
  const Size labelled_count = std::ssize(targets);
  if (include_unlabelled_) {
    std::unordered_set<Index> seen(targets.begin(), targets.end());
    Random random(get_key(batch_index).b, Stream::batches);
    for (Size i = 0; i < batch_size_; ++i) {
      const auto other = Index(random.draw_integer(graph_->graph.get_node_count()));
      if (seen.insert(other).second) targets.push_back(other);
    }
  }
  return {model_,
          {graph_, targets, model_.type(), {kTrainingFanout, get_key(batch_index).c}},
          supervision_,
          labelled_count};
}

Tensor NeighbourLoader::get_prior_logits() const {
  return compute_prior_logits(select_rows(supervision_.labels, nodes_), supervision_.objective,
                              model_.type());
}

Variable compute_logits(const Classifier& model, const std::shared_ptr<const IndexedGraph>& graph,
                        std::span<const Index> nodes, Size batch_size) {
  Noise off = Noise::make_disabled();
  if (batch_size == 0) return model.bind({graph, nodes, model.type()})(off);
  std::vector<Variable> logits;
  for (const std::span<const Index> batch : nodes | std::views::chunk(batch_size)) {
    logits.push_back(model.bind({graph, batch, model.type(), {kPredictionFanout}})(off));
  }
  return concat_rows(logits);
}

}  // namespace hopgrad
