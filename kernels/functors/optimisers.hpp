// Parameter updates. Weight decay is L2: decay * weight is added to the gradient.
#pragma once

#include "kernels/functor.hpp"
#include "kernels/math.hpp"

namespace hopgrad::kernels {

template <class T>
struct SgdUpdate {
  Size count;
  T rate, decay, momentum;
  const T* gradient;
  T* velocity;
  T* weight;

  HOPGRAD_INLINE void operator()(Size i) const {
    velocity[i] = momentum * velocity[i] + gradient[i] + decay * weight[i];
    weight[i] -= rate * velocity[i];
  }
};

// Advances Adam's two bias corrections, 1 - beta^step, by one step. They are in device memory, so
// that a replayed step advances them.
template <class T>
struct AdamBiasCorrection {
  Size count;                // 1
  T mean_rate, square_rate;  // 1 - beta
  T* corrections;

  HOPGRAD_INLINE void operator()(Size /*only*/) const {
    corrections[0] += mean_rate * (1 - corrections[0]);
    corrections[1] += square_rate * (1 - corrections[1]);
    corrections[2] = 1 / corrections[1];  // saves AdamUpdate a division per weight
  }
};

template <class T>
struct AdamUpdate {
  Size count;
  T rate, decay, mean_rate, square_rate, epsilon;
  const T* corrections;
  const T* gradient;
  T* mean;
  T* square;
  T* weight;

  HOPGRAD_INLINE void operator()(Size i) const {
    const T g = gradient[i] + decay * weight[i];
    const T m = mean[i] + mean_rate * (g - mean[i]);
    const T v = square[i] + square_rate * (g * g - square[i]);
    mean[i] = m;
    square[i] = v;
    weight[i] -= rate * m / (corrections[0] * (sqrt(v * corrections[2]) + epsilon));
  }
};

}  // namespace hopgrad::kernels
