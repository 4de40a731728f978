// Seeded random numbers that are identical on every platform, unlike std:: distributions.
#pragma once

#include <cstdint>

#include "engine/tensor.hpp"
#include "kernels/random.hpp"

namespace hopgrad {

using kernels::Stream;

// A sequence of numbers on the host, for initial weights and generated data.
class Random {
 public:
  Random(std::uint64_t seed, Stream stream) : seed_(seed), stream_(stream) {}

  double uniform();               // in [0, 1)
  Size draw_integer(Size bound);  // in [0, bound)

  template <class T>
  void shuffle(std::vector<T>& items) {
    for (Size i = std::ssize(items) - 1; i > 0; --i) {
      std::swap(items[i], items[draw_integer(i + 1)]);
    }
  }

  Tensor uniform(Shape shape, double low, double high, TensorType type = {});

 private:
  kernels::RandomKey draw_key() { return kernels::philox(seed_, stream_, step_++); }

  std::uint64_t seed_;
  Stream stream_;
  std::uint64_t step_ = 0;
};

// The generator of dropout masks. Each op that takes a Noise draws the next key.
class Noise {
 public:
  explicit Noise(std::uint64_t seed, Device device = Device::cpu);

  // For evaluation: dropout does nothing.
  static Noise make_disabled() { return {}; }
  bool is_enabled() const { return step_.defined(); }

  Tensor draw_key();

  // For a checkpoint.
  Size get_offset() const { return Size(step_.item()); }
  void set_offset(Size offset) const {
    step_.copy_from(Tensor::full({}, double(offset), step_.type()));
  }

 private:
  Noise() = default;

  std::uint64_t seed_ = 0;
  Tensor step_;
};

}  // namespace hopgrad
