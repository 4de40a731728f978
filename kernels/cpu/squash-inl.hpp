// Squash on narrow rows. kLanes rows fill `width` whole vectors, and a shuffle broadcasts each
// row's factor to its lanes.
#if defined(HOPGRAD_CPU_SQUASH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HOPGRAD_CPU_SQUASH_INL
#undef HOPGRAD_CPU_SQUASH_INL
#else
#define HOPGRAD_CPU_SQUASH_INL
#endif

#include <cstdint>

#include "kernels/cpu/dots-inl.hpp"
#include "kernels/cpu/team-inl.hpp"
#include "kernels/functors/capsules.hpp"

HWY_BEFORE_NAMESPACE();
namespace hopgrad::cpu::HWY_NAMESPACE {

class NarrowRows {
 public:
  static constexpr Size kMaxWidth = 2 * kLanes;

  static bool is_supported(const auto& p) {
    return p.width <= kMaxWidth && p.squared_norms && !p.coefficients;
  }

  explicit NarrowRows(Size width) {
    for (Size i = 0; i < width * kLanes; ++i) rows_[i] = std::int32_t(i / width);
  }

  // Gives each lane of the vector at element `at` the value of its row.
  HWY_INLINE Vector broadcast(const float* by_row, Size at) const {
    const Floats d;
    return hn::TableLookupLanes(hn::Load(d, by_row), hn::SetTableIndices(d, rows_ + at));
  }

 private:
  HWY_ALIGN std::int32_t rows_[kMaxWidth * kLanes];
};

HWY_INLINE void squash_lanes(const kernels::Squash<float>& p, const NarrowRows& rows, Size first) {
  const Floats d;
  const float* z = p.x + first * p.width;
  float* out = p.out + first * p.width;
  hn::StoreU(compute_lane_dots(z, z, kLanes, p.width), d, p.squared_norms + first);
  HWY_ALIGN float gains[kLanes];
  SimdTeam::for_each(
      kLanes, [&](Size i) { gains[i] = kernels::compute_squash_gain(p.squared_norms[first + i]); });
  for (Size at = 0; at < p.width * kLanes; at += kLanes) {
    hn::StoreU(hn::Mul(rows.broadcast(gains, at), hn::LoadU(d, z + at)), d, out + at);
  }
}

HWY_INLINE void squash_lanes(const kernels::SquashBackward<float>& p, const NarrowRows& rows,
                             Size first) {
  const Floats d;
  const float* y = p.out + first * p.width;
  const float* dy = p.dout + first * p.width;
  float* dx = p.dx + first * p.width;
  HWY_ALIGN float gains[kLanes];
  HWY_ALIGN float projection[kLanes];
  hn::Store(compute_lane_dots(y, dy, kLanes, p.width), d, projection);
  SimdTeam::for_each(kLanes, [&](Size i) {
    gains[i] = kernels::compute_squash_gain(p.squared_norms[first + i]);
    projection[i] *= kernels::compute_squash_log_slope(p.squared_norms[first + i]) / gains[i];
  });
  for (Size at = 0; at < p.width * kLanes; at += kLanes) {
    const Vector direct = hn::Mul(rows.broadcast(gains, at), hn::LoadU(d, dy + at));
    hn::StoreU(hn::MulAdd(rows.broadcast(projection, at), hn::LoadU(d, y + at), direct), d,
               dx + at);
  }
}

HWY_NOINLINE HWY_FLATTEN void squash_range(auto functor, const NarrowRows& rows, Size row,
                                           Size end) {
  for (; row + kLanes <= end; row += kLanes) squash_lanes(functor, rows, row);
  for (; row < end; ++row) functor(SimdTeam{}, row);
}

void squash_narrow_rows(const auto& functor) {
  const NarrowRows rows(functor.width);
  parallel_lane_rows(functor.rows, functor.width, [&](Size first, Size count) {
    squash_range(functor, rows, first, first + count);
  });
}

}  // namespace hopgrad::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
