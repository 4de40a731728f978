// Fused attention on SIMD, for the equations in kernels/functors/attention.hpp. It has two
// optimisations:
//
// - exp(LeakyReLU(s + t)) = max(e^s e^t, e^0.2s e^0.2t). Exponentials are taken for each node, and
//   a pair costs two products and a maximum.
// - Heads lie across lanes. One shuffle spreads their weights over a vector of features, so any
//   number of heads of any width is read in place, without padding.
#if defined(HOPGRAD_CPU_ATTENTION_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HOPGRAD_CPU_ATTENTION_INL
#undef HOPGRAD_CPU_ATTENTION_INL
#else
#define HOPGRAD_CPU_ATTENTION_INL
#endif

#include <hwy/contrib/math/math-inl.h>

#include <algorithm>
#include <atomic>
#include <cmath>

#include "kernels/cpu/heads-inl.hpp"
#include "kernels/cpu/parallel.hpp"
#include "kernels/cpu/scratch.hpp"
#include "kernels/cpu/tables.hpp"
#include "kernels/functors/attention.hpp"

HWY_BEFORE_NAMESPACE();
namespace hopgrad::cpu::HWY_NAMESPACE {

using kernels::Word;

constexpr auto kSlope = float(kernels::kAttentionSlope);

// e^t is shared by all rows, so it must neither overflow nor underflow. s is shifted per row, and
// must only be small enough for an accurate shift. Larger scores fall back to the scalar runner.
constexpr float kMaxSourceScore = 40;
constexpr float kMaxTargetScore = 1000;

// One endpoint's factor of the weight, for each node and head: e^(score - shift) if s + t > 0, and
// otherwise e^(0.2 score - shift).
struct Factors {
  float* positive;
  float* negative;

  // Reserves `count` elements for each array at `memory`, and advances `memory`.
  Factors(float*& memory, Size count) : positive(memory), negative(memory + pad_to_lanes(count)) {
    memory += get_required_size(count);
  }
  static Size get_required_size(Size count) { return 2 * pad_to_lanes(count); }
  static Size pad_to_lanes(Size count) { return kernels::ceil_div(count, kLanes) * kLanes; }

  Factors advance_by(Size count) const {
    Factors advanced = *this;
    advanced.positive += count;
    advanced.negative += count;
    return advanced;
  }

  // Returns false if a score is NaN or its magnitude exceeds `limit`.
  bool try_fill(const float* scores, Size count, float limit, auto shift) const {
    std::atomic<bool> is_in_range = true;
    parallel_elements(count, [&](Size begin, Size end) {
      if (!fill_range(*this, scores, limit, shift, begin, end)) is_in_range = false;
    });
    return is_in_range;
  }

 private:
  HWY_FLATTEN static bool fill_range(Factors to, const float* scores, float limit, auto shift,
                                     Size begin, Size end) {
    int out_of_range = 0;
#pragma omp simd reduction(| : out_of_range)
    for (Size i = begin; i < end; ++i) {
      to.positive[i] = kernels::exp(scores[i] - shift(i));
      to.negative[i] = kernels::exp(kSlope * scores[i] - shift(i));
      out_of_range |= int(!(std::fabs(scores[i]) <= limit));
    }
    return out_of_range == 0;
  }
};

// The dropout hashes of every row, column and channel. Without dropout all are 1, which drops
// nothing.
struct DropoutHashes {
  Word* rows;
  Word* columns;
  Word* channels;

  DropoutHashes(kernels::Mask mask, Size row_count, Size column_count, Size channel_count)
      : rows(get_scratch<Word>(row_count + column_count + channel_count)),
        columns(rows + row_count),
        channels(columns + column_count) {
    if (!mask.key) {
      std::fill(rows, channels + channel_count, 1);
      return;
    }
    const auto key = kernels::RandomKey::load(mask.key);
    for (Size i = 0; i < row_count; ++i) rows[i] = kernels::hash_row(key, i);
    for (Size i = 0; i < column_count; ++i) columns[i] = kernels::hash_column(key, i);
    for (Size i = 0; i < channel_count; ++i) channels[i] = kernels::hash_channel(key, i);
  }
};

enum class Pass { inference, training, backward };

// The gathering node: a row in the forward pass, and a column in the backward pass.
template <class Panel>
struct Gatherer {
  using HeadHashes = hn::RebindToUnsigned<typename Panel::Tag>;
  typename Panel::HeadVector positive, negative;
  hn::Vec<HeadHashes> hash;  // the node's dropout hash times each channel's

  HWY_INLINE Gatherer(const Panel& panel, Factors factors)
      : positive(panel.load_heads(factors.positive)),
        negative(panel.load_heads(factors.negative)),
        hash(hn::Zero(HeadHashes{})) {}

  HWY_INLINE void set_hash(const Panel& panel, Word node_hash, const Word* channels) {
    hash = hn::Mul(hn::Set(HeadHashes{}, node_hash), panel.load_heads(channels));
  }
};

// The nodes that a Gatherer reads.
struct Sources {
  Size heads, stride;
  Factors factors;
  const float* features;
  const float* delta;  // backward only
  const Word* hashes;
  std::int32_t threshold;
  const Index* prefetch_limit;  // the last pair, or null if the features fit in the cache
};

const Index* get_prefetch_limit(const auto& p) {
  const bool is_uncached =
      p.columns * p.heads * p.width > kMaxCachedElements && p.hop_lists.pairs > 0;
  return is_uncached ? p.hop_lists.nodes + p.hop_lists.pairs - 1 : nullptr;
}

// The sums of one node, and the loop over pairs that all three passes share.
template <int kVectors, Pass kPass, class Panel>
struct Sums {
  using Heads = typename Panel::Tag;
  using HeadVector = typename Panel::HeadVector;
  Vector weighted[kVectors], sloped[kVectors];
  HeadVector total, sloped_total;

  HWY_INLINE Sums() : total(hn::Zero(Heads{})), sloped_total(total) {
    for (int v = 0; v < kVectors; ++v) weighted[v] = sloped[v] = hn::Zero(Floats{});
  }

  HWY_INLINE void gather_pairs(const Panel& panel, const Gatherer<Panel>& self, const Sources& from,
                               const Index* node, const Index* end) {
    const Heads dh;
    const hn::RebindToSigned<Heads> di;
    for (; node != end; ++node) {
      if (from.prefetch_limit) {
        const Size ahead = node[std::min(kPrefetchDistance, from.prefetch_limit - node)];
        const Size head = ahead * from.heads + panel.first_head;
        prefetch<kVectors * kLanes>(from.features + ahead * from.stride + panel.first_column);
        __builtin_prefetch(from.factors.positive + head);
        __builtin_prefetch(from.factors.negative + head);
        if constexpr (kPass != Pass::inference) __builtin_prefetch(from.hashes + ahead);
        if constexpr (kPass == Pass::backward) __builtin_prefetch(from.delta + head);
      }
      const Size at = *node * from.heads;
      const HeadVector positive =
          hn::Mul(self.positive, panel.load_heads(from.factors.positive + at));
      const HeadVector negative =
          hn::Mul(self.negative, panel.load_heads(from.factors.negative + at));
      HeadVector weight = hn::Max(positive, negative);
      HeadVector sloped_weight = weight;
      if constexpr (kPass != Pass::backward) total = hn::Add(total, weight);
      if constexpr (kPass != Pass::inference) {
        sloped_weight = hn::IfThenElse(hn::Gt(positive, negative), positive,
                                       hn::Mul(negative, hn::Set(dh, kSlope)));
        sloped_total =
            kPass == Pass::training
                ? hn::Add(sloped_total, sloped_weight)
                : hn::MulAdd(sloped_weight, panel.load_heads(from.delta + at), sloped_total);
        const auto hash =
            hn::Mul(self.hash, hn::Set(hn::RebindToUnsigned<Heads>{}, from.hashes[*node]));
        const auto kept =
            hn::RebindMask(dh, hn::Gt(hn::BitCast(di, hash), hn::Set(di, from.threshold)));
        weight = hn::IfThenElseZero(kept, weight);
        sloped_weight = hn::IfThenElseZero(kept, sloped_weight);
      }
      const float* features = from.features + *node * from.stride;
      for (int v = 0; v < kVectors; ++v) {
        const Vector x = panel.load_features(v, features);
        weighted[v] = hn::MulAdd(panel.broadcast(weight, v), x, weighted[v]);
        if constexpr (kPass != Pass::inference) {
          sloped[v] = hn::MulAdd(panel.broadcast(sloped_weight, v), x, sloped[v]);
        }
      }
    }
  }
};

struct Tables {
  Factors target, source;
  DropoutHashes hashes;
};

template <int kVectors, Pass kPass, class Panel>
HWY_NOINLINE HWY_FLATTEN void attend_panel(kernels::AttentionForward<float> p, Tables tables,
                                           Panel panel, Size begin, Size end) {
  using HeadVector = typename Panel::HeadVector;
  const typename Panel::Tag dh;
  const Size stride = p.heads * p.width;
  const Sources from{.heads = p.heads,
                     .stride = stride,
                     .factors = tables.source,
                     .features = p.x,
                     .delta = nullptr,
                     .hashes = tables.hashes.columns,
                     .threshold = p.mask.threshold,
                     .prefetch_limit = get_prefetch_limit(p)};
  for (Size row = begin; row < end; ++row) {
    Gatherer self(panel, tables.target.advance_by(row * p.heads));
    Sums<kVectors, kPass, Panel> sums;
    const Index* next = p.hop_lists.begin(row);
    for (Size hop = 0; hop < p.hop_lists.hops; ++hop) {
      // A hop continues the previous hop's sums, unless each hop has its own dropout mask.
      if constexpr (kPass == Pass::training) {
        self.set_hash(panel, tables.hashes.rows[row], tables.hashes.channels + hop * p.heads);
        if (p.mask.key) {
          sums = {};
          next = p.hop_lists.begin(row);
        }
      }
      sums.gather_pairs(panel, self, from, next, p.hop_lists.end(row, hop));
      next = p.hop_lists.end(row, hop);

      const Size slot = hop * p.rows + row;
      const HeadVector one = hn::Set(dh, 1);
      const HeadVector total = next == p.hop_lists.begin(row) ? one : sums.total;
      const HeadVector inverse = hn::Div(one, total);
      const HeadVector scale = hn::Mul(inverse, hn::Set(dh, float(p.mask.keep_scale)));
      for (int v = 0; v < kVectors; ++v) {
        panel.store_features(hn::Mul(sums.weighted[v], panel.broadcast(scale, v)), v,
                             p.out + slot * stride);
      }
      if (kPass == Pass::inference || !p.out_derivative) continue;

      const HeadVector mean_slope = hn::Mul(sums.sloped_total, inverse);
      for (int v = 0; v < kVectors; ++v) {
        const Vector centred =
            hn::NegMulAdd(panel.broadcast(mean_slope, v), sums.weighted[v], sums.sloped[v]);
        panel.store_features(hn::Mul(centred, panel.broadcast(scale, v)), v,
                             p.out_derivative + slot * stride);
      }
      const HeadVector s = panel.load_heads(p.target_scores + row * p.heads);
      const HeadVector shift = hn::Max(s, hn::Mul(s, hn::Set(dh, kSlope)));
      panel.store_heads(hn::Add(shift, hn::Log(dh, total)), p.log_normaliser + slot * p.heads);
    }
  }
}

template <int kVectors, class Panel>
HWY_NOINLINE HWY_FLATTEN void attend_backward_panel(kernels::AttentionGradient<float> p,
                                                    Tables tables, Panel panel, Size begin,
                                                    Size end) {
  const Size stride = p.heads * p.width;
  const Vector keep_scale = hn::Set(Floats{}, float(p.mask.keep_scale));
  for (Size column = begin; column < end; ++column) {
    Gatherer self(panel, tables.source.advance_by(column * p.heads));
    Sums<kVectors, Pass::backward, Panel> sums;
    for (Size hop = 0; hop < p.hop_lists.hops; ++hop) {
      const Size slot = hop * p.rows;
      const Sources from{.heads = p.heads,
                         .stride = stride,
                         .factors = tables.target.advance_by(slot * p.heads),
                         .features = p.dout + slot * stride,
                         .delta = p.delta + slot * p.heads,
                         .hashes = tables.hashes.rows,
                         .threshold = p.mask.threshold,
                         .prefetch_limit = get_prefetch_limit(p)};
      self.set_hash(panel, tables.hashes.columns[column], tables.hashes.channels + hop * p.heads);
      sums.gather_pairs(panel, self, from, p.hop_lists.begin(column), p.hop_lists.end(column, hop));
    }
    for (int v = 0; v < kVectors; ++v) {
      panel.store_features(hn::Mul(sums.weighted[v], keep_scale), v, p.dx + column * stride);
      panel.store_features(hn::Mul(sums.sloped[v], keep_scale), v, p.sloped_dx + column * stride);
    }
    panel.store_heads(sums.sloped_total, p.sloped_delta + column * p.heads);
  }
}

// The factors are uninitialised.
Tables make_empty_tables(const auto& p, Size target_count) {
  const Size source_count = p.columns * p.heads;
  auto* memory = get_scratch<float>(Factors::get_required_size(target_count) +
                                    Factors::get_required_size(source_count));
  return {{memory, target_count},
          {memory, source_count},
          {p.mask, p.rows, p.columns, p.hop_lists.hops * p.heads}};
}

bool try_fill_source(const auto& p, const Tables& tables) {
  return tables.source.try_fill(p.source_scores, p.columns * p.heads, kMaxSourceScore,
                                [](Size) { return 0.0F; });
}

// Calls work(panel, vectors, begin, end) for every panel of every range of rows.
void for_each_panel_range(const auto& p, const auto& work) {
  const Panels panels(p.heads, p.width);
  parallel_rows(p.get_extent(), [&](Size begin, Size end) {
    const Size step = get_prefetch_limit(p) ? kUncachedBlockRows : end - begin;
    for (Size first = begin; first < end; first += step) {
      panels.for_each([&](const auto& panel, auto vectors) {
        work(panel, vectors, first, std::min(first + step, end));
      });
    }
  });
}

inline void run_attention(const kernels::AttentionForward<float>& p) {
  const Tables tables = make_empty_tables(p, p.rows * p.heads);
  const auto activated = [target = p.target_scores](Size i) {
    return kernels::make_attention_activation<float>().compute_value(target[i]);
  };
  if (!try_fill_source(p, tables) ||
      !tables.target.try_fill(p.target_scores, p.rows * p.heads, kMaxTargetScore, activated)) {
    return run_scalar(p);
  }
  for_each_panel_range(p, [&](const auto& panel, auto vectors, Size begin, Size end) {
    if (p.mask.key || p.out_derivative) {
      attend_panel<vectors, Pass::training>(p, tables, panel, begin, end);
    } else {
      attend_panel<vectors, Pass::inference>(p, tables, panel, begin, end);
    }
  });
}

inline void run_attention_backward(const kernels::AttentionGradient<float>& p) {
  const Size per_hop = p.rows * p.heads;
  const Tables tables = make_empty_tables(p, p.hop_lists.hops * per_hop);
  bool is_factored = try_fill_source(p, tables);
  for (Size hop = 0; hop < p.hop_lists.hops && is_factored; ++hop) {
    const float* shifts = p.log_normaliser + hop * per_hop;
    is_factored = tables.target.advance_by(hop * per_hop)
                      .try_fill(p.target_scores, per_hop, kMaxTargetScore,
                                [shifts](Size i) { return shifts[i]; });
  }
  if (!is_factored) return run_scalar(p);
  for_each_panel_range(p, [&](const auto& panel, auto vectors, Size begin, Size end) {
    attend_backward_panel<vectors>(p, tables, panel, begin, end);
  });
}

}  // namespace hopgrad::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
