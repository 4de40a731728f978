// Dropout and sampling. No mask is stored: the backward pass derives it again from the same key.
#pragma once

#include <cstdint>

#include "kernels/functor.hpp"
#include "kernels/random.hpp"

namespace hopgrad::kernels {

// Writes the next `key` and increments `step`. The counter is in device memory, not a launch
// argument, so that a replayed training step draws new masks.
template <class T>
struct GenerateRandomKey {
  Size count;  // 1
  std::uint64_t seed;
  Word* step;
  Word* key;

  HOPGRAD_INLINE void operator()(Size /*only*/) const {
    const RandomKey next_key = philox(seed, Stream::dropout, (*step)++);
    key[0] = next_key.a;
    key[1] = next_key.b;
    key[2] = next_key.c;
    key[3] = next_key.d;
  }
};

// One dropout mask. A null `key` keeps every element.
struct Mask {
  const Word* key = nullptr;
  std::int32_t threshold = INT32_MIN;  // signed, because SIMD comparisons are
  double keep_scale = 1;               // 1 / (1 - rate)

  static Mask make_for_rate(const Word* key, double rate) {
    return {key, static_cast<std::int32_t>(rate * 0x1p32 - 0x1p31), 1 / (1 - rate)};
  }

  template <class T>
  HOPGRAD_INLINE T get_factor(Word word) const {
    return static_cast<std::int32_t>(word) > threshold ? T(keep_scale) : T(0);
  }

  template <class T>
  HOPGRAD_INLINE T get_pair_factor(Size row, Size column, Size channel) const {
    if (!key) return 1;
    const RandomKey k = RandomKey::load(key);
    return get_factor<T>(hash_row(k, row) * hash_column(k, column) * hash_channel(k, channel));
  }
};

template <class T>
struct Dropout {
  Size count;
  Mask mask;
  const T* x;
  T* out;

  HOPGRAD_INLINE T compute_value(Size i) const {
    return x[i] * mask.get_factor<T>(hash_index(mask.key[0], mask.key[1], i));
  }
};

// out[i] is 1 with probability probabilities[i], and otherwise 0.
template <class T>
struct Bernoulli {
  Size count;
  const Word* key;
  const T* probabilities;
  T* out;

  HOPGRAD_INLINE T compute_value(Size i) const {
    const T uniform = T(std::int32_t(hash_index(key[0], key[1], i) >> 8U)) * T(0x1p-24);
    const T p = probabilities[i];
    return uniform < p ? T(1) : (uniform >= p ? T(0) : p);
  }
};

// Dropout of sparse values, keyed by row, column and channel as in fused attention.
template <class T>
struct PairDropout {
  Size rows;
  const Index* offsets;
  const Index* columns;
  Mask mask;
  Size channel;
  const T* x;
  T* y;

  Rows get_extent() const { return {rows, 4, offsets}; }
  HOPGRAD_INLINE void operator()(auto team, Size row) const {
    const Size start = offsets[row];
    team.for_each(offsets[row + 1] - start, [&](Size i) {
      y[start + i] = x[start + i] * mask.get_pair_factor<T>(row, columns[start + i], channel);
    });
  }
};

}  // namespace hopgrad::kernels
