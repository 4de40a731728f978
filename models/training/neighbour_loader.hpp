#pragma once

#include <memory>
#include <vector>

#include "models/training/labelled_nodes.hpp"

namespace hopgrad {

// Training nodes in batches, each with a new sample of its neighbourhood. A batch depends only on
// the seed and its index, so training can resume at any of them.
class NeighbourLoader {
 public:
  // With `include_unlabelled`, a batch also has the outputs of as many random nodes, for a
  // consistency loss. The model and the labels must outlive this.
  NeighbourLoader(const Classifier& model, std::shared_ptr<const IndexedGraph> graph,
                  Supervision supervision, std::vector<Index> nodes, Size batch_size,
                  bool include_unlabelled, std::uint64_t seed);

  // An epoch is one pass over the nodes, or part of one, so that its time is bounded.
  Size get_steps_per_epoch() const;

  LabelledNodes get_batch(Size batch_index);

  Tensor get_prior_logits() const;

 private:
  Size get_steps_per_pass() const { return kernels::ceil_div(std::ssize(nodes_), batch_size_); }

  const Classifier& model_;
  std::shared_ptr<const IndexedGraph> graph_;
  Supervision supervision_;
  std::vector<Index> nodes_, shuffled_;
  Size batch_size_, shuffled_pass_ = -1;
  bool include_unlabelled_;
  std::uint64_t seed_;
};

// Without dropout: [nodes, classes]. A batch size of 0 is exact; otherwise neighbours are sampled.
Variable compute_logits(const Classifier& model, const std::shared_ptr<const IndexedGraph>& graph,
                        std::span<const Index> nodes, Size batch_size);

}  // namespace hopgrad
