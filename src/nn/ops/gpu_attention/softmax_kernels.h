#pragma once

#include <cfloat>

#include "device/launch.h"
#include "nn/ops/attention_weights.h"

// The products leave zeros in the padding of the scores and of their gradient, and these kernels
// keep it so. A warp takes a row. It moves whole rows in packs, but adds the positional term with
// consecutive lanes on consecutive keys, since that term's place shifts from query to query.

namespace jebena::kernels {

// The positional term of the scores. `size` is 0 where it is left out, or comes from products.
struct PositionTerm {
  static constexpr int kGroup = 4;  // Channels that are taken together.

  View queries;        // P: [frames, heads x size].
  const float *table;  // [heads x size, num_offsets]; keys are consecutive along a row.
  Index size, num_offsets, zero_offset;
  View products;  // If not null, of PositionProducts.

  JEBENA_INLINE static Index FirstProduct(const AttentionRows::Row &row) {
    return 2 * row.offset + row.num_keys - 1 - row.position;
  }

  // Where a channel of the head has key 0 of the query at `position`. Those past its last repeat
  // it.
  JEBENA_INLINE const float *Keys(Index head, Index channel, Index position) const {
    return table + (head * size + Min(channel, size - 1)) * num_offsets + zero_offset - position;
  }

  // Zero past the head's last channel.
  template <class Lanes>
  JEBENA_DEVICE float Query(Index query, Index head, Index channel, Lanes lanes) const {
    return channel < size ? float{lanes.Row(queries, query)[head * size + channel]} : 0.0f;
  }
};

// Turns Q.K into weights, in place. Masked keys get weight 0. The scores stay in float32, in shared
// memory, so a row of several pieces is read twice: first for its maximum and sum.
struct ScoresToWeights {
  static constexpr Index kPiece = 1024;
  struct alignas(16) Shared {
    float scores[kPiece];
  };
  AttentionRows rows;
  Index num_queries;
  View scores;
  View penalties;  // If not null, receives what the backward pass adds to each score's gradient.
  PositionTerm positions;

  JEBENA_KERNEL(Index task) {
    const Index head = task / num_queries, query = task % num_queries;
    const AttentionRows::Row row = rows.At(query, head);
    Index begin = 0, end = row.num_keys;
    if (rows.mask.size < row.num_keys) {
      const Index chunk = row.position - row.position % rows.mask.size;
      begin = Max(chunk - rows.mask.LeftFrames(), Index{0});
      end = Min(chunk + rows.mask.size, end);
    }
    float *s = lanes.template SharedMemory<Shared>().scores;
    float largest = -FLT_MAX, sum = 0;
    const int last_pass = row.PaddedSize() > kPiece ? 1 : 0;
    for (int pass = 0; pass <= last_pass; ++pass) {
      for (Index first = 0; first < row.PaddedSize(); first += kPiece) {
        const Index size = Min(row.PaddedSize() - first, Index{kPiece});
        const Index low = Max(begin - first, Index{0}), high = Min(end - first, size);
        LoadPiece(row, query, head, first, size, s, lanes);
        const float top =
            Max(largest, lanes.Largest(high - low, [&](Index j) { return s[low + j]; }));
        const float part = lanes.Sum(size, [&](Index j) {
          return s[j] = j >= low && j < high ? QuickExp(s[j] - top) : 0.0f;
        });
        if (pass == 0) sum = sum * QuickExp(largest - top) + part;
        largest = top;
        if (pass == last_pass)
          lanes.Each(
              size, [scale = 1 / sum](float x, float &y) { y = x * scale; }, s,
              Writes(lanes.Row(scores, 0) + row.offset + first));
      }
    }
  }

  // The scores of `size` keys from `first` on, with their positional term.
  template <class Lanes>
  JEBENA_DEVICE void LoadPiece(const AttentionRows::Row &row, Index query, Index head, Index first,
                               Index size, float *s, Lanes lanes) const {
    const Index num_keys = Min(row.num_keys - first, size);
    lanes.Each(
        size, [](float x, float &y) { y = x; }, lanes.Row(scores, 0) + row.offset + first,
        Writes(s));
    if (positions.products.data != nullptr) {
      const auto *term = lanes.Row(positions.products, 0) + positions.FirstProduct(row) + first;
      lanes.For(num_keys, [&](Index j) { s[j] += term[j]; });
    }
    for (Index channel = 0; channel < positions.size; channel += PositionTerm::kGroup) {
      float p[PositionTerm::kGroup];
      const float *keys[PositionTerm::kGroup];
      JEBENA_UNROLL
      for (int i = 0; i < PositionTerm::kGroup; ++i) {
        p[i] = positions.Query(query, head, channel + i, lanes);
        keys[i] = positions.Keys(head, channel + i, row.position) + first;
      }
      lanes.For(num_keys, [&](Index j) {
        float sum = s[j];
        JEBENA_UNROLL
        for (int i = 0; i < PositionTerm::kGroup; ++i) sum += p[i] * keys[i][j];
        s[j] = sum;
      });
    }
    if (penalties.data != nullptr)
      lanes.Each(
          size,
          [](float score, float &penalty) {
            penalty = fabsf(score) > kLargeScore ? copysignf(kScorePenalty, score) : 0.0f;
          },
          s, Writes(lanes.Row(penalties, 0) + row.offset + first));
  }

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    traffic.Passes(scores.data, 2);
    traffic.Columns(positions.queries, rows.num_heads * positions.size);
  }
};

// Turns the weights' gradient into the scores', in place, and gives the positional term its share.
// A task takes every num_chunks-th block of queries of one head. The table's gradient is a sum
// along the diagonals of the scores' gradient, so for that each thread takes one diagonal of the
// block.
struct ScoresToWeightsBackward {
  static constexpr bool kTakesBlock = true;
  static constexpr int kQueries = 32, kLoadsAtOnce = 8, kGroup = PositionTerm::kGroup;
  struct alignas(16) Shared {
    struct alignas(16) {
      float p[kGroup];
      Index diagonal;                // Of the entry with offset 0.
      int first_offset, end_offset;  // Those that the row has.
    } queries[kQueries];
  };
  AttentionRows rows;
  Index num_queries, num_chunks;
  View weights, gradient, penalties;
  PositionTerm positions;
  View d_position_queries;
  float *partial_sums;  // [heads, chunks, size, num_offsets]
  unsigned *counters;
  float *d_table;

  JEBENA_KERNEL(Index task) {
    const Index head = task / num_chunks, chunk = task % num_chunks;
    const Index head_size = positions.size * positions.num_offsets;
    float *of_head = partial_sums + head * num_chunks * head_size,
          *own = of_head + chunk * head_size;
    lanes.For(head_size, [&](Index j) { own[j] = 0; });
    for (Index first = chunk * kQueries; first < num_queries; first += num_chunks * kQueries) {
      const Index end = Min(first + kQueries, num_queries);
      for (Index query = first + lanes.Lane() / 32; query < end; query += Lanes::kNumWarps)
        DifferentiateRow(query, head, lanes.Warp());
      for (Index channel = 0; channel < positions.size; channel += kGroup)
        SumDiagonals(first, end, head, channel, own, lanes);
    }
    if (head_size > 0 &&
        lanes.AddUp(of_head, head_size, chunk, num_chunks, counters + head * num_chunks))
      lanes.For(head_size, [&](Index j) { d_table[head * head_size + j] = of_head[j]; });
  }

  template <class Lanes>
  JEBENA_DEVICE void DifferentiateRow(Index query, Index head, Lanes lanes) const {
    const AttentionRows::Row row = rows.At(query, head);
    const Index size = row.PaddedSize();
    const auto *a = lanes.Row(weights, 0) + row.offset;
    auto *g = lanes.Row(gradient, 0) + row.offset;
    const float mean = lanes.SumOfEach(
        size, [](float w, float dw) { return w * dw; }, a, g);
    lanes.Each(
        size, [&](float w, float &dw) { dw = w * (dw - mean); }, a, Updates(g));
    if (penalties.data != nullptr)
      lanes.Each(
          size, [](float penalty, float &ds) { ds += penalty; },
          lanes.Row(penalties, 0) + row.offset, Updates(g));
    if (positions.products.data != nullptr) {
      auto *d_products = lanes.Row(positions.products, 0) + positions.FirstProduct(row);
      lanes.For(row.num_keys, [&](Index j) { d_products[j] = g[j]; });
    }
    for (Index first = 0; first < positions.size; first += kGroup) {
      float sums[kGroup] = {};
      const float *keys[kGroup];
      JEBENA_UNROLL
      for (int i = 0; i < kGroup; ++i) keys[i] = positions.Keys(head, first + i, row.position);
      lanes.For(row.num_keys, [&](Index j) {
        const float ds = g[j];
        JEBENA_UNROLL
        for (int i = 0; i < kGroup; ++i) sums[i] += ds * keys[i][j];
      });
      auto *dp = lanes.Row(d_position_queries, query) + head * positions.size + first;
      JEBENA_UNROLL
      for (int i = 0; i < kGroup; ++i) {
        const float total = lanes.Total(sums[i]);
        if (lanes.Lane() == 0 && first + i < positions.size) dp[i] = total;
      }
    }
  }

  template <class Lanes>
  JEBENA_DEVICE void SumDiagonals(Index first, Index end, Index head, Index channel, float *d_head,
                                  Lanes lanes) const {
    auto &queries = lanes.template SharedMemory<Shared>().queries;
    lanes.For(kQueries, [&](Index q) {
      const Index query = Min(first + q, end - 1);
      const AttentionRows::Row row = rows.At(query, head);
      for (int i = 0; i < kGroup; ++i)
        queries[q].p[i] = positions.Query(query, head, channel + i, lanes);
      queries[q].diagonal = row.offset + row.position;
      queries[q].first_offset = static_cast<int>(-row.position);
      queries[q].end_offset = static_cast<int>((first + q < end ? row.num_keys : 0) - row.position);
    });
    const int low = -lanes.Largest(kQueries, [&](Index q) { return -queries[q].first_offset; });
    const int high = lanes.Largest(kQueries, [&](Index q) { return queries[q].end_offset; });
    const auto *ds = lanes.Row(gradient, 0);
    lanes.For(high - low, [&](Index diagonal) {
      const int offset = low + static_cast<int>(diagonal);
      float sums[kGroup] = {};
      JEBENA_DO_NOT_UNROLL
      for (int part = 0; part < kQueries; part += kLoadsAtOnce) {
        JEBENA_UNROLL
        for (int q = 0; q < kLoadsAtOnce; ++q) {
          const auto &query = queries[part + q];
          const bool is_inside = offset >= query.first_offset && offset < query.end_offset;
          const float g = is_inside ? float{ds[query.diagonal + offset]} : 0.0f;
          JEBENA_UNROLL
          for (int i = 0; i < kGroup; ++i) sums[i] += g * query.p[i];
        }
      }
      JEBENA_UNROLL
      for (int i = 0; i < kGroup; ++i) {
        if (channel + i < positions.size)
          d_head[(channel + i) * positions.num_offsets + positions.zero_offset + offset] += sums[i];
      }
    });
  }

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    traffic.Passes(gradient.data, 2);
    traffic.Passes(partial_sums, 2);
    for (const View part : {positions.queries, d_position_queries})
      traffic.Columns(part, rows.num_heads * positions.size);
  }
};

struct SpreadOverNonZero {
  AttentionRows rows, flat_rows;
  View weights, flat;

  JEBENA_KERNEL(Index query) {
    const AttentionRows::Row row = rows.At(query, 0);
    const auto *a = lanes.Row(weights, 0) + row.offset;
    const float share = 1 / lanes.SumOfEach(
                                row.PaddedSize(), [](float w) { return w > 0 ? 1.0f : 0.0f; }, a);
    lanes.Each(
        row.PaddedSize(), [&](float w, float &y) { y = w > 0 ? share : 0.0f; }, a,
        Writes(lanes.Row(flat, 0) + flat_rows.At(query, 0).offset));
  }

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    traffic.Passes(weights.data, 1.0 / rows.num_heads);
  }
};

}  // namespace jebena::kernels
