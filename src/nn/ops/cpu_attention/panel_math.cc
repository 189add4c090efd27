#include "nn/ops/cpu_attention/panel_math.h"

#include <algorithm>
#include <type_traits>
#include <utility>

#include "device/cpu/cpu_transpose.h"
#include "device/vector_math.h"

namespace jebena {
namespace {

constexpr Index kPanelRowBytes = kPanelQueries * sizeof(float);
constexpr Index kRowsAhead = 64;  // Stored weights come from memory, and are fetched this early.

// Lets a generic lambda be RunVectorized's work. Its argument's `value` is the number of lanes.
template <class Body>
struct WithLanes {
  Body body;

  template <Index kLanes>
  JEBENA_INLINE void Run() const {
    const Body copy = body;  // Tells the compiler that no store changes the captures.
    copy(std::integral_constant<Index, kLanes>());
  }
};

template <class Body>
void Vectorized(const Body &body) {
  RunVectorized(WithLanes<Body>{body});
}

template <Index kCount, class Body>
JEBENA_INLINE void Unrolled(const Body &body) {
#pragma GCC unroll 16
  for (Index i = 0; i < kCount; ++i) body(i);
}

// Sums in registers: kRows rows of kVectors vectors.
template <Index kLanes, Index kRows, Index kVectors = kPanelQueries / kLanes>
struct SumTile {
  using Floats = typename Vectors<kLanes>::Floats;
  Floats sums[kRows][kVectors];

  // Calls body(sum, place) for each sum, with its place in a matrix of this stride.
  template <class Body>
  JEBENA_INLINE void ForEach(Index stride, const Body &body) {
    Unrolled<kRows>([&](Index r) {
      Unrolled<kVectors>([&](Index v) { body(sums[r][v], r * stride + v * kLanes); });
    });
  }
  JEBENA_INLINE void Clear() {
    ForEach(0, [](Floats &sum, Index) { sum = Floats{}; });
  }
  JEBENA_INLINE void Load(const float *from, Index stride = kPanelQueries) {
    ForEach(stride, [&](Floats &sum, Index place) { CopyVector<kLanes>(from + place, &sum); });
  }
  JEBENA_INLINE void Store(float *to, Index stride = kPanelQueries) {
    ForEach(stride, [&](Floats &sum, Index place) { CopyVector<kLanes>(&sum, to + place); });
  }

  // Adds a[r step] b[0], a[r step] b[1], ... to row r. If kPaired, odd lanes take a[r step + 1].
  template <bool kPaired = false>
  JEBENA_INLINE void AddOuterProduct(const float *a, Index step, const float *b) {
    Floats row[kVectors];
    Unrolled<kVectors>([&](Index v) { CopyVector<kLanes>(b + v * kLanes, &row[v]); });
    Unrolled<kRows>([&](Index r) {
      if constexpr (kPaired) {
        // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from a dependent alias.
        typedef std::uint64_t Pairs __attribute__((vector_size(4 * kLanes)));
        std::uint64_t pair;
        LoadVector(a + r * step, &pair);
        const auto factors = reinterpret_cast<Floats>(Pairs{} + pair);
        Unrolled<kVectors>([&](Index v) { sums[r][v] += row[v] * factors; });
      } else {
        Unrolled<kVectors>([&](Index v) { sums[r][v] += row[v] * a[r * step]; });
      }
    });
  }
};

// The rows of a panel that 12 registers hold.
constexpr Index PanelTileRows(Index lanes) { return 12 * lanes / kPanelQueries; }

template <Index kLanes, class Start, class Finish>
JEBENA_INLINE void MultiplyByChannels(const HeadProduct &product, const float *by_channel,
                                      const Start &start, const Finish &finish) {
  constexpr Index kRows = PanelTileRows(kLanes);
  for (Index j = 0; j < product.count; j += kRows) {
    SumTile<kLanes, kRows> tile;
    start(tile, j * kPanelQueries);
    const float *keys = product.keys.Row(j);
#pragma GCC unroll 2
    for (Index c = 0; c < product.width; ++c)
      tile.AddOuterProduct(keys + c, product.keys.stride, by_channel + c * kPanelQueries);
    finish(tile, j * kPanelQueries);
  }
}

template <Index kRows>
JEBENA_INLINE void PrefetchPanelRows(const float *panel, Index first) {
  Unrolled<kRows>([&](Index r) { Prefetch(panel, (first + r) * kPanelRowBytes); });
}

// kRows channels of WeightedSums, over some of the keys.
template <Index kLanes, Index kRows>
JEBENA_INLINE void WeighKeys(FloatRows keys, const float *by_key, Index count, bool accumulate,
                             float *by_channel) {
  SumTile<kLanes, kRows> tile;
  accumulate ? tile.Load(by_channel) : tile.Clear();
#pragma GCC unroll 2
  for (Index j = 0; j < count; ++j) {
    PrefetchPanelRows<1>(by_key, j + kRowsAhead);
    tile.AddOuterProduct(keys.Row(j), 1, by_key + j * kPanelQueries);
  }
  tile.Store(by_channel);
}

// KeySums::Add for kRows keys at a time while that many are left, and the first `num_tiles` times
// kVectors vectors of channels.
template <Index kLanes, bool kPaired, Index kVectors, Index kRows = kVectors == 3 ? 4 : 6>
JEBENA_INLINE void AddToKeyTiles(const float *by_key, Index count, FloatRows queries,
                                 FloatRows sums, Index num_tiles) {
  constexpr Index kStep = kPaired ? 2 : 1, kWidth = kVectors * kLanes;
  for (; count >= kRows; count -= kRows, by_key += kRows * kPanelQueries, sums = sums.From(kRows)) {
    PrefetchPanelRows<kRows>(by_key, kRowsAhead);
    for (Index c = 0; c < num_tiles * kWidth; c += kWidth) {
      SumTile<kLanes, kRows, kVectors> tile;
      tile.Load(sums.data + c, sums.stride);
      const float *weights = by_key, *query = queries.data + c;
#pragma GCC unroll 8
      for (Index q = 0; q < kPanelQueries; q += kStep, query += queries.stride) {
        asm("" : "+r"(weights), "+r"(query));  // Else GCC copies the factors to the stack.
        tile.template AddOuterProduct<kPaired>(weights + q, kPanelQueries, query);
      }
      tile.Store(sums.data + c, sums.stride);
    }
  }
  if constexpr (kRows > 1)
    AddToKeyTiles<kLanes, kPaired, kVectors, 1>(by_key, count, queries, sums, num_tiles);
}

template <bool kPaired>
void AddToKeys(const float *by_key, Index count, FloatRows queries, FloatRows sums,
               Index num_lanes) {
  Vectorized([=](auto lanes) {
    constexpr Index kLanes = decltype(lanes)::value;
    const Index vectors = DivideRoundingUp(num_lanes, kLanes);
    if (vectors == 1) return AddToKeyTiles<kLanes, kPaired, 1>(by_key, count, queries, sums, 1);
    const Index threes = vectors % 3 == 0 ? vectors / 3 : vectors % 2;
    if (threes > 0) AddToKeyTiles<kLanes, kPaired, 3>(by_key, count, queries, sums, threes);
    if (const Index done = 3 * threes; done < vectors)
      AddToKeyTiles<kLanes, kPaired, 2>(by_key, count, queries.From(0, done * kLanes),
                                        sums.From(0, done * kLanes), (vectors - done) / 2);
  });
}

constexpr Index kWidestPaired = 40;  // Beyond it, a half vector costs less than twice the sums.

// CopyScaledRows for as many channels, from `*first` on, as fill whole vectors.
template <Index kLanes>
JEBENA_INLINE void CopyScaledVectors(FloatRows from, Index count, Index width, FloatRows to,
                                     const float *scales, const float *bias, Index *first) {
  for (Index &c = *first; c + kLanes <= width; c += kLanes) {
    typename Vectors<kLanes>::Floats term{}, x;
    if (bias != nullptr) CopyVector<kLanes>(bias + c, &term);
#pragma GCC unroll 2
    for (Index i = 0; i < count; ++i) {
      Prefetch(from.Row(i) + c, kPanelQueries * from.stride * Index{sizeof(float)});
      CopyVector<kLanes>(from.Row(i) + c, &x);
      x = (x + term) * (scales != nullptr ? scales[i] : 1);
      CopyVector<kLanes>(&x, to.Row(i) + c);
    }
  }
}

// Passes a stream of vectors on, with lane m late by m steps, or by kLanes - 1 - m if kMirrored.
// There is a stage for each bit of the delay.
template <Index kLanes, bool kMirrored, Index kDelay = kLanes / 2>
struct DelayLine {
  using Floats = typename Vectors<kLanes>::Floats;
  Floats held[kDelay] = {};
  DelayLine<kLanes, kMirrored, kDelay / 2> rest;

  JEBENA_INLINE void Pass(Index step, Floats *x) {
    const Floats earlier = held[step % kDelay];
    held[step % kDelay] = *x;
    TakeLateLanes(earlier, x, std::make_integer_sequence<int, kLanes>());
    if constexpr (kDelay > 1) rest.Pass(step, x);
  }

  static constexpr int Source(int lane) {
    return ((lane & kDelay) != 0) != kMirrored ? kLanes + lane : lane;
  }
  template <int... kLane>
  JEBENA_INLINE static void TakeLateLanes(const Floats &earlier, Floats *x,
                                          std::integer_sequence<int, kLane...> /*lanes*/) {
#ifdef __clang__
    *x = __builtin_shufflevector(*x, earlier, Source(kLane)...);
#else
    *x = __builtin_shuffle(*x, earlier, typename Vectors<kLanes>::Ints{Source(kLane)...});
#endif
  }
};
template <Index kLanes, bool kMirrored>
struct DelayLine<kLanes, kMirrored, 0> {};

// to(i, q) = from(i - q, q), or from(i - (15 - q), q) if kMirrored.
template <Index kLanes, bool kMirrored>
JEBENA_INLINE void DelayColumns(const float *from, Index count, float *to) {
  for (Index q = 0; q < kPanelQueries; q += kLanes) {
    const Index least_delay = kMirrored ? kPanelQueries - kLanes - q : q;
    DelayLine<kLanes, kMirrored> line;
    for (Index first = -kLanes; first < count; first += kLanes) {
      Unrolled<kLanes>([&](Index step) {
        typename Vectors<kLanes>::Floats x;
        CopyVector<kLanes>(from + (first + step - least_delay) * kPanelQueries + q, &x);
        line.Pass(step, &x);
        CopyVector<kLanes>(&x, to + (first + step) * kPanelQueries + q);
      });
    }
  }
}

template <class Body>
JEBENA_INLINE void ForEachQuery(const Body &body) {
#pragma omp simd
  for (Index q = 0; q < kPanelQueries; ++q) body(q);
}

}  // namespace

void CopyScaledRows(FloatRows from, Index count, Index width, FloatRows to, const float *scales,
                    const float *bias) {
  Vectorized([=](auto lanes) {
    constexpr Index kLanes = decltype(lanes)::value;
    constexpr Index kRun = 8;  // Rows at a time: no more than a set of the cache holds.
    for (Index i = 0; i < count; i += kRun) {
      const Index num_rows = std::min(kRun, count - i);
      const float *own_scales = scales != nullptr ? scales + i : nullptr;
      Index c = 0;
      CopyScaledVectors<kLanes>(from.From(i), num_rows, width, to.From(i), own_scales, bias, &c);
      CopyScaledVectors<4>(from.From(i), num_rows, width, to.From(i), own_scales, bias, &c);
      CopyScaledVectors<1>(from.From(i), num_rows, width, to.From(i), own_scales, bias, &c);
    }
  });
}

void AddRowProducts(FloatRows a, FloatRows b, Index count, Index width, float *sums) {
  for (Index i = 0; i < count; ++i) {
    const float *x = a.Row(i), *y = b.Row(i);
    Quad partial{}, left, right;
    Index c = 0;
    for (; c + 4 <= width; c += 4) {
      LoadVector(x + c, &left);
      LoadVector(y + c, &right);
      partial += left * right;
    }
    sums[i] += (partial[0] + partial[2]) + (partial[1] + partial[3]);
    for (; c < width; ++c) sums[i] += x[c] * y[c];
  }
}

void RowsToPanel(FloatRows rows, Index width, float *panel) {
  Vectorized([=](auto lanes) {
    Transpose<decltype(lanes)::value>(rows.data, rows.stride, kPanelQueries, width, panel,
                                      kPanelQueries);
  });
}

void PanelToRows(float *panel, Index width, const float *scales, Index count, FloatRows rows) {
  Vectorized([=](auto lanes) {
    for (Index c = 0; c < width && scales != nullptr; ++c)
      ForEachQuery([&](Index q) { panel[c * kPanelQueries + q] *= scales[q]; });
    Transpose<decltype(lanes)::value>(panel, kPanelQueries, width, count, rows.data, rows.stride);
  });
}

void HeadProduct::Scores(const float *by_channel, bool accumulate, float *by_key,
                         const float *upcoming) const {
  Vectorized([=, product = *this](auto lanes) {
    constexpr Index kLanes = decltype(lanes)::value;
    MultiplyByChannels<kLanes>(
        product, by_channel,
        [&](auto &tile, Index place) {
          if (upcoming != nullptr) PrefetchPanelRows<PanelTileRows(kLanes)>(upcoming + place, 0);
          accumulate ? tile.Load(by_key + place) : tile.Clear();
        },
        [&](auto &tile, Index place) { tile.Store(by_key + place); });
  });
}

void HeadProduct::ScoreGradients(const float *by_channel, const float *means, const float *weights,
                                 float *by_key) const {
  Vectorized([=, product = *this](auto lanes) {
    constexpr Index kLanes = decltype(lanes)::value;
    using Floats = typename Vectors<kLanes>::Floats;
    MultiplyByChannels<kLanes>(
        product, by_channel,
        [&](auto &tile, Index place) {
          PrefetchPanelRows<PanelTileRows(kLanes)>(weights + place, kRowsAhead);
          tile.Clear();
        },
        [&](auto &tile, Index place) {
          tile.ForEach(kPanelQueries, [&](Floats &sum, Index i) {
            Floats mean, weight;
            CopyVector<kLanes>(means + i % kPanelQueries, &mean);
            CopyVector<kLanes>(weights + place + i, &weight);
            sum = (sum - mean) * weight;
          });
          tile.Store(by_key + place);
        });
  });
}

void HeadProduct::WeightedSums(const float *by_key, float *by_channel) const {
  Vectorized([=, product = *this](auto lanes) {
    constexpr Index kLanes = decltype(lanes)::value;
    constexpr Index kRows = PanelTileRows(kLanes), kFewerRows = kRows * 2 / 3;
    // So many keys at a time stay in the L1 cache while they meet all channels.
    for (Index j = 0; j < product.count; j += kRowsAhead) {
      const Index num_keys = std::min(kRowsAhead, product.count - j);
      for (Index c = 0; c < product.width;) {
        const FloatRows part = product.keys.From(j, c);
        const float *weights = by_key + j * kPanelQueries;
        float *sums = by_channel + c * kPanelQueries;
        if (const Index left = product.width - c; left <= kFewerRows || left == 2 * kFewerRows) {
          WeighKeys<kLanes, kFewerRows>(part, weights, num_keys, j > 0, sums);
          c += kFewerRows;
        } else {
          WeighKeys<kLanes, kRows>(part, weights, num_keys, j > 0, sums);
          c += kRows;
        }
      }
    }
  });
}

KeySums::KeySums(float *memory, Index width)
    : width_(width),
      is_paired_(width < kWidestPaired && width % 8 == 4),
      sums_{memory, RoundUp(is_paired_ ? 2 * width : width, kPanelQueries)} {}

Index KeySums::NumFloats(Index num_keys, Index max_width) {
  return num_keys *
         RoundUp(std::max(max_width, 2 * std::min(max_width, kWidestPaired)), kPanelQueries);
}

void KeySums::Clear(Index num_keys) const { std::fill(sums_.data, sums_.Row(num_keys), 0.0f); }

void KeySums::Add(Index first_key, Index count, const float *by_key, FloatRows queries) const {
  if (!is_paired_) return AddToKeys<false>(by_key, count, queries, sums_.From(first_key), width_);
  alignas(64) float memory[kPanelQueries * kWidestPaired];
  const FloatRows pairs{memory, sums_.stride};
  for (Index q = 0; q < kPanelQueries; q += 2) {
    const float *even = queries.Row(q), *odd = queries.Row(q + 1);
    float *both = pairs.Row(q / 2);
#pragma omp simd
    for (Index c = 0; c < pairs.stride / 2; ++c) {
      both[2 * c] = even[c];
      both[2 * c + 1] = odd[c];
    }
  }
  AddToKeys<true>(by_key, count, pairs, sums_.From(first_key), 2 * width_);
}

void KeySums::CopyTo(Index first_key, Index count, FloatRows rows) const {
  if (!is_paired_) return CopyScaledRows(sums_.From(first_key), count, width_, rows);
  for (Index j = 0; j < count; ++j) {
    const float *both = sums_.Row(first_key + j);
    float *row = rows.Row(j);
#pragma omp simd
    for (Index c = 0; c < width_; ++c) row[c] = both[2 * c] + both[2 * c + 1];
  }
}

void OffsetsToKeys(const float *by_offset, Index count, float *by_key) {
  Vectorized([=](auto lanes) {
    DelayColumns<decltype(lanes)::value, false>(by_offset + (kPanelQueries - 1) * kPanelQueries,
                                                count, by_key);
  });
}

void KeysToOffsets(float *by_key, Index count, float *by_offset) {
  constexpr Index kMargin = (kPanelQueries - 1) * kPanelQueries;
  std::fill_n(by_key - kMargin, kMargin, 0.0f);
  std::fill_n(by_key + count * kPanelQueries, kMargin, 0.0f);
  Vectorized([=](auto lanes) {
    DelayColumns<decltype(lanes)::value, true>(by_key, count + kPanelQueries - 1, by_offset);
  });
}

void PanelSoftmax(const float *scores, Index count, float *powers, float *scales) {
  Vectorized([=](auto /*lanes*/) {
    alignas(64) float largest[kPanelQueries], sum[kPanelQueries], witness[kPanelQueries];
    ForEachQuery([&](Index q) {
      largest[q] = scores[(count - 1) * kPanelQueries + q];
      sum[q] = witness[q] = 0;
    });
    for (Index j = 0; j + 1 < count; j += 2) {
      const float *two = scores + j * kPanelQueries;
      ForEachQuery(
          [&](Index q) { largest[q] = Max(largest[q], Max(two[q], two[kPanelQueries + q])); });
    }
    for (Index j = 0; j < count; ++j) {
      ForEachQuery([&](Index q) {
        const float exponent = scores[j * kPanelQueries + q] - largest[q], power = Decay(exponent);
        powers[j * kPanelQueries + q] = power;
        sum[q] += power;
        witness[q] += exponent;  // Keeps the NaN that Decay may lose.
      });
    }
    ForEachQuery([&](Index q) { scales[q] = std::isnan(witness[q]) ? witness[q] : 1 / sum[q]; });
  });
}

}  // namespace jebena
