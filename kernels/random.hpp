// The counter-based RNG. A random number is a pure function of seed, stream, step and index, and is
// therefore independent of the thread and the device.
#pragma once

#include <Random123/philox.h>

#include <cstdint>

#include "kernels/functor.hpp"

namespace hopgrad::kernels {

using Word = std::uint32_t;

// Each use of a seed has its own stream, so that extra draws in one use do not affect another.
enum class Stream : Word { weights, dropout, data, checks, splits, batches };

// 128 random bits, from which the random words of one tensor are derived.
struct RandomKey {
  static constexpr Size kWords = 4;
  Word a, b, c, d;

  HOPGRAD_INLINE static RandomKey load(const Word* words) {
    return {words[0], words[1], words[2], words[3]};
  }
};

HOPGRAD_INLINE RandomKey philox(std::uint64_t seed, Stream stream, std::uint64_t step) {
  const philox4x32_ctr_t counter = {{Word(step), Word(step >> 32U), Word(stream), 0}};
  const philox4x32_key_t key = {{Word(seed), Word(seed >> 32U)}};
  const philox4x32_ctr_t bits = philox4x32_R(10, counter, key);
  return {bits.v[0], bits.v[1], bits.v[2], bits.v[3]};
}

// Chris Wellons's "lowbias32" integer hash (public domain).
HOPGRAD_INLINE Word mix(Word x) {
  x = (x ^ (x >> 16U)) * 0x7feb352dU;
  x = (x ^ (x >> 15U)) * 0x846ca68bU;
  return x ^ (x >> 16U);
}

// Philox for every element would cost more than most ops. Two keyed hash rounds vectorise; one
// round would only permute the same words under every key. The period in `index` is 2^32.
HOPGRAD_INLINE Word hash_index(Word first_key, Word second_key, Size index) {
  return mix(mix(Word(index) ^ first_key) + second_key);
}

// A (row, column, channel) triple hashes to the product of three odd random words. Multiplication
// by an odd number permutes the words, so triples that differ in one coordinate are independent,
// and a loop over rows or columns costs one multiplication per pair.
HOPGRAD_INLINE Word hash_row(RandomKey key, Size row) { return hash_index(key.a, key.b, row) | 1U; }
HOPGRAD_INLINE Word hash_column(RandomKey key, Size column) {
  return hash_index(key.c, key.d, column) | 1U;
}
HOPGRAD_INLINE Word hash_channel(RandomKey key, Size channel) {
  return hash_index(key.b, key.c, channel) | 1U;
}

}  // namespace hopgrad::kernels
