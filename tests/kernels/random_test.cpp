#include "kernels/random.hpp"

#include <cmath>

#include "kernels/functors/dropout.hpp"
#include "tests/support/numbers.hpp"

namespace hopgrad::test {
namespace {

constexpr Size kDraws = 40'000;

// The absolute z-score of the number of hits, if each draw hits with probability `fraction`.
double compute_z_score(double fraction, const std::function<bool(Size)>& hit) {
  double hits = 0;
  for (Size i = 0; i < kDraws; ++i) hits += double(hit(i));
  return std::abs(hits - fraction * kDraws) / std::sqrt(kDraws * fraction * (1 - fraction));
}

}  // namespace

TEST_CASE("Philox matches its published test vector") {
  const kernels::RandomKey bits = kernels::philox(0, Stream::weights, 0);
  CHECK(std::vector{bits.a, bits.b, bits.c, bits.d} ==
        std::vector{0x6627e8d5U, 0xe169c58dU, 0xbc57ac4cU, 0x9b00dbd8U});
}

TEST_CASE("dropout drops elements at its rate, independently across elements and masks") {
  for (const double rate : {0.1, 0.5, 0.6}) {
    Noise noise(3);
    const auto draw = [&] {
      return get_values(dropout(Tensor::full({2 * kDraws}, 1), rate, noise));
    };
    const Numbers first = draw();
    const Numbers second = draw();
    CHECK(compute_z_score(rate, [&](Size i) { return first[i] == 0; }) < 4);
    CHECK(compute_z_score(rate * rate, [&](Size i) { return first[i] + second[i] == 0; }) < 4);
    for (const Size gap : {1, 2, 16, 64, 4096}) {
      CHECK(compute_z_score(rate * rate, [&](Size i) { return first[i] + first[i + gap] == 0; }) <
            4.5);
    }
  }
}

TEST_CASE("pair dropout is independent across rows, columns, channels and direction") {
  constexpr double kRate = 0.5;
  const Tensor key = Noise(5).draw_key();
  const auto mask = kernels::Mask::make_for_rate(key.data<kernels::Word>(), kRate);
  const auto dropped = [&](Size i, Size down, Size across, Size channel) {
    return mask.get_pair_factor<float>(i / 200 * 2 + down, i % 200 * 2 + across, channel) == 0;
  };
  CHECK(compute_z_score(0.5, [&](Size i) { return dropped(i, 0, 0, 0); }) < 4);
  CHECK(compute_z_score(0.5, [&](Size i) { return dropped(i, 0, 0, 0) == dropped(i, 1, 0, 0); }) <
        4);
  CHECK(compute_z_score(0.5, [&](Size i) { return dropped(i, 0, 0, 0) == dropped(i, 0, 1, 0); }) <
        4);
  CHECK(compute_z_score(0.5, [&](Size i) { return dropped(i, 0, 0, 0) == dropped(i, 0, 0, 1); }) <
        4);
  const auto mirrored = [&](Size i) { return dropped(i % 200 * 200 + i / 200, 1, 0, 0); };
  CHECK(compute_z_score(0.5, [&](Size i) { return dropped(i, 0, 1, 0) == mirrored(i); }) < 4);
  // A mask made by adding or xor-ing a row's and a column's word would fail this one.
  CHECK(compute_z_score(0.5, [&](Size i) {
          return (dropped(i, 0, 0, 0) == dropped(i, 0, 1, 0)) ==
                 (dropped(i, 1, 0, 0) == dropped(i, 1, 1, 0));
        }) < 4);
}

TEST_CASE("Random is uniform and depends on the seed and the stream") {
  Random random(1, Stream::data);
  CHECK(compute_z_score(0.25, [&](Size) { return random.uniform() < 0.25; }) < 4);
  CHECK(compute_z_score(1.0 / 7, [&](Size) { return random.draw_integer(7) == 6; }) < 4);
  CHECK(Random(1, Stream::data).uniform() == Random(1, Stream::data).uniform());
  CHECK(Random(1, Stream::data).uniform() != Random(2, Stream::data).uniform());
  CHECK(Random(1, Stream::data).uniform() != Random(1, Stream::weights).uniform());
}

}  // namespace hopgrad::test
