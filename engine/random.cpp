#include "engine/random.hpp"

#include "engine/launch.hpp"

namespace hopgrad {

double Random::uniform() {
  const kernels::RandomKey bits = draw_key();
  return double((std::uint64_t{bits.a} << 32U | bits.b) >> 11U) * 0x1p-53;
}

Size Random::draw_integer(Size bound) { return Size(uniform() * double(bound)); }

Tensor Random::uniform(Shape shape, double low, double high, TensorType type) {
  const kernels::RandomKey key = draw_key();
  const auto draw = [&]<class T>(T /*scalar*/) {
    const Tensor values = Tensor::empty(shape, {get_dtype<T>()});
    T* out = values.data<T>();
    const Size count = shape.size();
    for (Size i = 0; i < count; ++i) {
      out[i] = T(low + (high - low) * 0x1p-32 * kernels::hash_index(key.a, key.b, i));
    }
    return values.convert_to(type);
  };
  return type.dtype == DType::float32 ? draw(float{}) : draw(double{});
}

Noise::Noise(std::uint64_t seed, Device device)
    : seed_(seed), step_(Tensor::zeros({}, {DType::uint32, device})) {}

Tensor Noise::draw_key() {
  if (!is_enabled()) throw Error("draw_key: the generator is disabled");
  Tensor key = Tensor::empty({kernels::RandomKey::kWords}, step_.type());
  const TensorType type{.device = step_.device()};
  HOPGRAD_LAUNCH(GenerateRandomKey, type, .count = 1, .seed = seed_, .step = step_.data(),
                 .key = key.data());
  return key;
}

}  // namespace hopgrad
