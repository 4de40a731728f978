#include "nn/algorithms/tsne.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/ops.hpp"
#include "kernels/threads.hpp"
#include "nn/algorithms/pca.hpp"

namespace hopgrad {
namespace {

constexpr double kPerplexity = 30;
constexpr int kExaggeratedSteps = 100;
constexpr int kSteps = 400;
constexpr float kExaggeration = 12;

struct Affinity {
  Index neighbour;
  float value;  // p_ij
};
using AffinityLists = std::vector<std::vector<Affinity>>;

// Replaces the squared distances in `affinities` with Gaussian probabilities, whose precision is
// found by bisection to match `perplexity`.
void convert_to_probabilities(std::vector<Affinity>& affinities, double perplexity) {
  const double nearest = affinities.front().value;
  const double range = std::max(affinities.back().value - nearest, 1e-30);
  double low = -5;
  double high = 20;
  double precision = 0;
  double total = 0;
  for (int step = 0; step < 20; ++step) {
    precision = std::exp((low + high) / 2) / range;
    total = 0;
    double moment = 0;
    for (const Affinity& affinity : affinities) {
      const auto exponent = float(precision * (affinity.value - nearest));
      const float weight = std::exp(-std::min(exponent, 80.0F));
      total += weight;
      moment += weight * exponent;
    }
    const double entropy = std::log(total) + moment / total;
    (entropy > std::log(perplexity) ? low : high) = (low + high) / 2;
  }
  for (Affinity& affinity : affinities) {
    affinity.value = float(std::exp(precision * (nearest - affinity.value)) / total);
  }
}

// Symmetrised, so a pair may be listed twice. All values sum to 1.
AffinityLists compute_affinities(const Variable& x) {
  const Size rows = x.get_row_count();
  const double perplexity = std::clamp(double(rows - 1) / 3, 1.0, kPerplexity);
  const Size count = std::min(rows - 1, Size(3 * perplexity));
  const std::vector<float> dots = matmul_transposed(x.value(), x.value()).to_vector<float>();
  const std::vector<float> squares = row_dots(x, x).value().to_vector<float>();
  AffinityLists nearest(rows);
  parallel_for(rows, [&](Size i) {
    std::vector<Affinity> all;
    all.reserve(rows);
    for (Index j = 0; j < rows; ++j) {
      if (j != i) all.push_back({j, squares[i] + squares[j] - 2 * dots[i * rows + j]});
    }
    nearest[i].resize(count);
    const auto key = [](const Affinity& affinity) {
      return std::pair(affinity.value, affinity.neighbour);
    };
    std::ranges::partial_sort_copy(all, nearest[i], {}, key, key);
    convert_to_probabilities(nearest[i], perplexity);
  });
  AffinityLists affinities(rows);
  for (Index i = 0; i < rows; ++i) {
    for (const auto [j, value] : nearest[i]) {
      affinities[i].push_back({j, value / float(2 * rows)});
      affinities[j].push_back({i, value / float(2 * rows)});
    }
  }
  return affinities;
}

using Axes = std::array<std::vector<float>, 2>;

struct Forces {
  std::array<float, 2> attraction, repulsion;
  float q_sum;  // the sum over the other points of q = 1 / (1 + squared distance)
};

Forces compute_forces(Size i, const Axes& positions, const std::vector<Affinity>& affinities) {
  const float* x = positions[0].data();
  const float* y = positions[1].data();
  const Size count = std::ssize(positions[0]);
  float repulsion_x = 0;
  float repulsion_y = 0;
  float q_sum = 0;
#pragma omp simd reduction(+ : repulsion_x, repulsion_y, q_sum)
  for (Size j = 0; j < count; ++j) {
    const float dx = x[i] - x[j];
    const float dy = y[i] - y[j];
    const float q = 1 / (1 + dx * dx + dy * dy);
    q_sum += q;
    repulsion_x += q * q * dx;
    repulsion_y += q * q * dy;
  }
  Forces forces{{}, {repulsion_x, repulsion_y}, q_sum - 1};
  for (const auto [j, value] : affinities) {
    const float dx = x[i] - x[j];
    const float dy = y[i] - y[j];
    const float attraction = value / (1 + dx * dx + dy * dy);
    forces.attraction = {forces.attraction[0] + attraction * dx,
                         forces.attraction[1] + attraction * dy};
  }
  return forces;
}

// Scaled principal components, with noise that separates identical rows.
Axes make_initial_positions(const Variable& x) {
  const std::vector<double> components =
      compute_principal_components(x, 2, -0.5).value().to_vector();
  Random random(0, Stream::data);
  Axes positions;
  for (std::size_t i = 0; i < components.size(); ++i) {
    positions[i % 2].push_back(float(
        1e-4 * (components[i] * std::sqrt(double(x.get_row_count())) + 0.01 * random.uniform())));
  }
  return positions;
}

}  // namespace

std::vector<Point> tsne(const Tensor& vectors) {
  constexpr Size kBlock = 64;
  const Size rows = vectors.get_row_count();
  std::vector<Point> points(rows);
  if (rows < 2) return points;
  const Variable x = centre_columns(vectors);
  const AffinityLists affinities = compute_affinities(x);
  Axes positions = make_initial_positions(x);
  Axes velocities = {std::vector<float>(rows), std::vector<float>(rows)};
  Axes gains = {std::vector<float>(rows, 1), std::vector<float>(rows, 1)};
  std::vector<Forces> forces(rows);
  for (int step = 0; step < kSteps; ++step) {
    parallel_for(kernels::ceil_div(rows, kBlock), [&](Size block) {
      for (Size i = block * kBlock; i < std::min(rows, (block + 1) * kBlock); ++i) {
        forces[i] = compute_forces(i, positions, affinities[i]);
      }
    });
    float q_sum = 1e-30F;
    for (const Forces& force : forces) q_sum += force.q_sum;
    const float exaggeration = step < kExaggeratedSteps ? kExaggeration : 1;
    const float rate = float(rows) / exaggeration;  // Belkina et al. 2019
    for (std::size_t axis = 0; axis < 2; ++axis) {
      for (Size i = 0; i < rows; ++i) {
        const float gradient =
            exaggeration * forces[i].attraction[axis] - forces[i].repulsion[axis] / q_sum;
        float& velocity = velocities[axis][i];
        float& gain = gains[axis][i];
        gain = gradient * velocity < 0 ? gain + 0.2F : std::max(gain * 0.8F, 0.01F);
        velocity = std::clamp(0.8F * velocity - rate * gain * gradient, -5.0F, 5.0F);
        positions[axis][i] += velocity;
      }
    }
  }
  for (Size i = 0; i < rows; ++i) points[i] = {positions[0][i], positions[1][i]};
  return points;
}

}  // namespace hopgrad
