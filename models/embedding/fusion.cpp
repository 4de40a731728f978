#include "models/embedding/fusion.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/buffer_pool.hpp"
#include "engine/tape.hpp"
#include "models/dlegr.hpp"
#include "nn/algorithms/pca.hpp"

namespace hopgrad {
namespace {

double compute_mean_norm(const Variable& x) { return mean(sqrt(row_dots(x, x))).value().item(); }

// The fraction of an encoding's norm that is lost by averaging it over each node's neighbours: near
// 0 where linked nodes are alike, and near 1 where they have nothing in common.
double estimate_heterophily(const Tensor& encoding, const RandomWalk& walk) {
  const Variable unit = unit_rows(centre_columns(encoding));
  const double before = compute_mean_norm(unit);
  return before > 0
             ? std::clamp(1 - compute_mean_norm(centre_columns(propagate_features(walk, 1, unit))) /
                                  before,
                          0.0, 1.0)
             : 0;
}

// [nodes, 1]: the log of each degree, self-loop included, over the mean of those.
Variable compute_relative_log_degrees(const RandomWalk& walk) {
  const Variable logs = log(walk.neighbour_counts);
  return scale(logs, 1 / mean(logs).value().item());
}

Variable combine_encodings(std::vector<Tensor> encodings, const RandomWalk& walk,
                           const EmbedSettings& settings, Size width) {
  const double max_exponent = settings.epsilon > 1 ? double(encodings.size() - 1) : 0;
  std::vector<Variable> blocks;
  for (Tensor& encoding : encodings) {
    const Variable block = centre_columns(propagate_features(walk, 1, std::exchange(encoding, {})));
    const double weight = std::pow(settings.epsilon, double(blocks.size()) - max_exponent);
    blocks.push_back(scale(block, weight / std::max(compute_mean_norm(block), 1e-12)));
  }
  const Variable joined = concat_columns(std::exchange(blocks, {}));
  release_cached_buffers();  // nothing else has their size
  return unit_rows(settings.fusion == FusionMethod::pca
                       ? compute_principal_components(joined, width, -0.25)
                       : slice_columns(joined, 0, width));
}

}  // namespace

// Subspace iteration on M'M. In a directed graph M' differs from M, so M'M x is computed as the
// gradient of |M x|^2, up to a factor.
Variable compute_neighbour_profile(const RandomWalk& walk, Size width, Initialiser& init) {
  constexpr int kIterations = 3;
  const auto multiply_by_m = [&](const Variable& x) {
    return scale_rows(propagate_features(walk, 1, x), walk.root_stationary);
  };
  Tensor right = init.uniform({walk.root_stationary.get_row_count(), width}, 1);
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    const Variable x = Variable::parameter(right);
    Tape tape;
    const Variable left = multiply_by_m(x);
    tape.backward(sum(row_dots(left, left)));
    right = compute_principal_components(x.gradient(), width, -0.5).value();
  }
  return unit_rows(compute_principal_components(multiply_by_m(right), width, -0.25));
}

Tensor fuse_embeddings(std::vector<Tensor> encodings, const RandomWalk& walk,
                       const EmbedSettings& settings, Initialiser& init) {
  constexpr Size kMinProfileDimension = 8;
  const bool has_edges = walk.step.pattern.get_nonzero_count() > walk.step.pattern.get_row_count();
  if (!settings.profile || settings.dimension < kMinProfileDimension || !has_edges) {
    return combine_encodings(std::move(encodings), walk, settings, settings.dimension).value();
  }
  // The profile compensates for what averaging loses: always with the degree and, where more is
  // lost than kept, with the neighbours themselves.
  const double heterophily = estimate_heterophily(encodings[0], walk);
  const double excess = std::clamp(heterophily - (1 - heterophily), 0.0, 0.3);
  const auto neighbour_width = Size(2 * excess * double(settings.dimension));
  std::vector blocks = {combine_encodings(std::move(encodings), walk, settings,
                                          settings.dimension - neighbour_width - 1),
                        scale(compute_relative_log_degrees(walk), heterophily / 2)};
  if (neighbour_width > 0) {
    blocks.push_back(scale(compute_neighbour_profile(walk, neighbour_width, init), 8 * excess));
  }
  return unit_rows(concat_columns(blocks)).value();
}

}  // namespace hopgrad
