// Attention heads on SIMD: one value per head, and the panels of features that the values weight.
#if defined(HOPGRAD_CPU_HEADS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HOPGRAD_CPU_HEADS_INL
#undef HOPGRAD_CPU_HEADS_INL
#else
#define HOPGRAD_CPU_HEADS_INL
#endif

#include <algorithm>
#include <cstdint>
#include <span>

#include "kernels/cpu/lanes-inl.hpp"
#include "kernels/cpu/scratch.hpp"

HWY_BEFORE_NAMESPACE();
namespace hopgrad::cpu::HWY_NAMESPACE {

// One head in each lane of D, broadcast by a shuffle across the whole vector.
template <class D>
struct HeadsInLanes {
  using Tag = D;
  static constexpr Size kCount = hn::MaxLanes(D{});

  template <class Lanes>
  HWY_INLINE static hn::Vec<Lanes> load(Lanes d, const hn::TFromD<Lanes>* from) {
    return hn::LoadU(d, from);
  }
  static constexpr std::int32_t make_selector(std::int32_t head) { return head; }
  HWY_INLINE static Vector select_lanes(hn::Vec<D> by_head, const std::int32_t* selectors) {
    const auto indices = hn::SetTableIndices(Floats{}, selectors);
    if constexpr (kCount == kLanes) {
      return hn::TableLookupLanes(by_head, indices);
    } else {
      return hn::TableLookupLanes(hn::ZeroExtendVector(hn::Twice<D>{}, by_head), indices);
    }
  }
};

// Four heads, repeated in every 128-bit block: on AVX2, a shuffle across blocks is far slower.
struct HeadsInBlocks {
  using Tag = Floats;
  static constexpr Size kCount = 4;

  template <class Lanes>
  HWY_INLINE static hn::Vec<Lanes> load(Lanes d, const hn::TFromD<Lanes>* from) {
    return hn::LoadDup128(d, from);
  }
  static constexpr std::int32_t make_selector(std::int32_t head) {
    return 0x03020100 + head * 0x04040404;
  }
  HWY_INLINE static Vector select_lanes(Vector by_head, const std::int32_t* selectors) {
    const hn::RebindToSigned<Floats> d;
    return hn::BitCast(Floats{},
                       hn::TableLookupBytes(hn::BitCast(d, by_head), hn::Load(d, selectors)));
  }
};

// Half a vector of heads rarely straddles a cache line. Very narrow heads need a whole vector, or
// their features would not fill the registers.
using FewHeads = std::conditional_t<(kLanes > 8), HeadsInLanes<HalfFloats>, HeadsInBlocks>;
using ManyHeads = HeadsInLanes<Floats>;

// A range of feature columns that fits in the registers, and the heads that the range overlaps.
template <class Heads>
struct Panel {
  using Tag = typename Heads::Tag;
  using HeadVector = hn::Vec<Tag>;
  // Training keeps two sums for each vector.
  static constexpr int kMaxVectors = std::is_same_v<Heads, FewHeads> ? 4 : 2;

  Size first_column, columns, first_head, heads;
  HWY_ALIGN std::int32_t selectors[kMaxVectors * kLanes];  // select each column's head

  // Returns all panels of a row, which are valid until this thread's next call.
  static std::span<const Panel> build_panels(Size head_count, Size width) {
    auto* panels = get_scratch<Panel>(head_count + head_count * width / kLanes);
    std::size_t count = 0;
    for (Size start = 0; start < head_count * width; start += panels[count++].columns) {
      panels[count].set_range(start, head_count, width);
    }
    return {panels, count};
  }

  // Gives each lane of feature vector v the value of its head.
  HWY_INLINE Vector broadcast(HeadVector by_head, int v) const {
    return Heads::select_lanes(by_head, selectors + v * kLanes);
  }

  template <class T>
  HWY_INLINE auto load_heads(const T* row) const {
    return Heads::load(hn::Rebind<T, Tag>{}, row + first_head);
  }
  HWY_INLINE void store_heads(HeadVector value, float* row) const {
    const hn::CappedTag<float, Heads::kCount> d;
    HWY_ALIGN float lanes[kLanes];
    hn::Store(value, Tag{}, lanes);
    store_first(d, hn::Load(d, lanes), heads, row + first_head);
  }
  HWY_INLINE Vector load_features(int v, const float* row) const {
    return hn::LoadU(Floats{}, row + first_column + v * kLanes);
  }
  HWY_INLINE void store_features(Vector value, int v, float* row) const {
    store_first(Floats{}, value, columns - v * kLanes, row + first_column + v * kLanes);
  }

 private:
  void set_range(Size start, Size head_count, Size width) {
    first_column = start;
    first_head = start / width;
    const Size end = std::min(start + kMaxVectors * kLanes,
                              std::min(first_head + Heads::kCount, head_count) * width);
    columns = end - start;
    heads = (end - 1) / width + 1 - first_head;
    for (Size lane = 0; lane < kMaxVectors * kLanes; ++lane) {
      selectors[lane] =
          Heads::make_selector(std::int32_t(std::min(start + lane, end - 1) / width - first_head));
    }
  }
};

class Panels {
 public:
  Panels(Size heads, Size width) {
    if (heads > FewHeads::kCount && FewHeads::kCount * width <= kLanes) {
      many_ = Panel<ManyHeads>::build_panels(heads, width);
    } else {
      few_ = Panel<FewHeads>::build_panels(heads, width);
    }
  }

  // Calls f(panel, vector count) for each panel. The count is a compile-time constant.
  void for_each(const auto& f) const {
    visit_panels(few_, f);
    visit_panels(many_, f);
  }

 private:
  template <class P, class F>
  static void visit_panels(std::span<const P> panels, const F& f) {
    for (const P& panel : panels) {
      with_vector_count<P::kMaxVectors>(panel.columns, [&](auto vectors) { f(panel, vectors); });
    }
  }

  std::span<const Panel<FewHeads>> few_;
  std::span<const Panel<ManyHeads>> many_;
};

}  // namespace hopgrad::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
