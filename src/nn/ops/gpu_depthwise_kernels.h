#pragma once

#include "device/launch.h"
#include "tensor/layout.h"

// The utterances lie along one axis of positions, with gaps of zeros between them, so the inner
// loops test no boundary. A block copies a tile of 64 positions and 64 channels, and its margin, to
// shared memory. Each thread then takes one channel and 32 positions, and 8 taps at a time: 256
// multiply-adds in registers for 47 loads. A filter of over 32 time taps takes several pages of
// them, and each bin tap has pages of its own.

namespace jebena::kernels {

struct DepthwiseTiles {
  static constexpr bool kTakesBlock = true;
  static constexpr int kPositions = 64, kChannels = 64, kRun = 32, kPage = 32, kStep = 8;
  static constexpr int kRows = kPositions + kPage, kPacks = kChannels / kPackSize;

  Boundaries boundaries;
  Index num_utterances, gap, num_tiles;
  Index num_bins, num_channels, bin_reach;
  // Of the frames that an output reads, less its own. Those beyond every utterance are left out.
  Index first_offset, last_offset;
  // The weight for the offsets (i, j) is number centre + direction (i bin_taps + j) of a channel's.
  Index num_taps, centre, direction;

  JEBENA_INLINE Index NumStrips() const { return DivideRoundingUp(num_channels, kChannels); }
  JEBENA_INLINE Index BinTaps() const { return 2 * bin_reach + 1; }
  JEBENA_INLINE Index Tap(Index i, Index j) const {
    return centre + direction * (i * BinTaps() + j);
  }
  JEBENA_INLINE int PageSize(Index offset) const {
    return static_cast<int>(Min(last_offset + 1 - offset, Index{kPage}));
  }

  // The frame at each of `count` positions, or -1 in a gap.
  template <class Lanes>
  JEBENA_DEVICE void FindFrames(Index first, int count, Index *frames, Lanes lanes) const {
    lanes.For(count, [&](Index r) {
      const Index position = first + r;
      const Index u = LastAtMost(position, num_utterances,
                                 [&](Index i) { return boundaries.Begin(i) + i * gap; });
      frames[r] = position >= 0 && position - u * gap < boundaries.End(u) ? position - u * gap : -1;
    });
  }

  // Fills tile[count][kChannels] from one bin of the frames.
  template <bool kGated, class Lanes>
  JEBENA_DEVICE void Stage(View x, const Index *frames, int count, Index bin, Index first_channel,
                           float *tile, Lanes lanes) const {
    const int column = lanes.Lane() % kPacks * kPackSize;
    for (int r = lanes.Lane() / kPacks; r < count; r += Lanes::kSize / kPacks) {
      float values[kPackSize] = {};
      if (frames[r] >= 0) {
        const auto *row = lanes.Row(x, frames[r] * num_bins + bin);
        if constexpr (kGated) {
          lanes.OnPack(
              first_channel + column, num_channels,
              [&](int i, float a, float s) { values[i] = a * Sigmoid(s); }, row,
              row + num_channels);
        } else {
          lanes.OnPack(
              first_channel + column, num_channels, [&](int i, float a) { values[i] = a; }, row);
        }
      }
      JEBENA_UNROLL
      for (int i = 0; i < kPackSize; ++i) tile[r * kChannels + column + i] = values[i];
    }
  }

  // Calls visit(output, tap, input) for each of a thread's outputs and 8 taps. Once it is unrolled,
  // each input is loaded once, and arrays that the visit indexes stay in registers.
  template <class Visit>
  static JEBENA_DEVICE void ForEachPair(const float *inputs, Visit visit) {
    JEBENA_UNROLL
    for (int r = 0; r < kRun + kStep - 1; ++r) {
      const float input = inputs[r * kChannels];
      JEBENA_UNROLL
      for (int k = 0; k < kStep; ++k)
        if (r >= k && r - k < kRun) visit(r - k, k, input);
    }
  }
};

enum class DepthwisePass { kPlain, kAdding, kGated, kGatedBackward };

// With direction -1 the filter is mirrored, which gives the gradient of the input.
template <DepthwisePass kPass>
struct ConvolveDepthwise : DepthwiseTiles {
  struct alignas(16) Shared {
    float tile[kRows * kChannels];
    float weights[kPage][kChannels + 4];  // The pitch puts a warp's stores in different banks.
    Index frames[kRows];
  };
  View x, y;
  View gated;  // For kGatedBackward, the forward pass's x.
  const float *weight, *bias;

  JEBENA_KERNEL(Index task) {
    Shared &shared = lanes.template SharedMemory<Shared>();
    const Index first_channel = task % NumStrips() * kChannels, bin = task / NumStrips() % num_bins;
    const Index first_position = task / NumStrips() / num_bins * kPositions;
    const int c = lanes.Lane() % kChannels;
    float *own = shared.tile + lanes.Lane() / kChannels * kRun * kChannels + c;
    const float start =
        bias != nullptr && first_channel + c < num_channels ? bias[first_channel + c] : 0;
    float sums[kRun];
    JEBENA_UNROLL
    for (int r = 0; r < kRun; ++r) sums[r] = start;

    for (Index offset = first_offset; offset <= last_offset; offset += kPage) {
      const int size = PageSize(offset), padded = (size + kStep - 1) / kStep * kStep;
      FindFrames(first_position + offset, kRows, shared.frames, lanes);
      for (Index j = Max(-bin_reach, -bin); j <= Min(bin_reach, num_bins - 1 - bin); ++j) {
        Stage<kPass == DepthwisePass::kGated>(x, shared.frames, kPositions + padded - 1, bin + j,
                                              first_channel, shared.tile, lanes);
        for (int k = lanes.Lane() % kStep; k < padded; k += kStep) {
          for (int i = lanes.Lane() / kStep; i < kChannels; i += Lanes::kSize / kStep)
            shared.weights[k][i] = k < size && first_channel + i < num_channels
                                       ? weight[(first_channel + i) * num_taps + Tap(offset + k, j)]
                                       : 0;
        }
        lanes.Barrier();
        JEBENA_DO_NOT_UNROLL
        for (int first = 0; first < padded; first += kStep) {
          float w[kStep];
          JEBENA_UNROLL
          for (int k = 0; k < kStep; ++k) w[k] = shared.weights[first + k][c];
          ForEachPair(own + first * kChannels,
                      [&](int r, int k, float input) { sums[r] += w[k] * input; });
        }
        lanes.Barrier();
      }
    }

    JEBENA_UNROLL
    for (int r = 0; r < kRun; ++r) own[r * kChannels] = sums[r];
    FindFrames(first_position, kPositions, shared.frames, lanes);
    const int column = lanes.Lane() % kPacks * kPackSize;
    for (int r = lanes.Lane() / kPacks; r < kPositions; r += Lanes::kSize / kPacks) {
      if (shared.frames[r] >= 0)
        Store(shared.tile + r * kChannels + column, shared.frames[r] * num_bins + bin,
              first_channel + column, lanes);
    }
  }

  template <class Lanes>
  JEBENA_DEVICE void Store(const float *sums, Index row, Index first, Lanes lanes) const {
    auto *to = lanes.Row(y, row);
    if constexpr (kPass == DepthwisePass::kGatedBackward) {
      const auto *from = lanes.Row(gated, row);
      lanes.OnPack(
          first, num_channels,
          [&](int i, float a, float s, float &da, float &ds) {
            const float gate = Sigmoid(s);
            da = sums[i] * gate;
            ds = da * a * (1 - gate);
          },
          from, from + num_channels, Writes(to), Writes(to + num_channels));
    } else if constexpr (kPass == DepthwisePass::kAdding) {
      lanes.OnPack(
          first, num_channels, [&](int i, float &sum) { sum += sums[i]; }, Updates(to));
    } else {
      lanes.OnPack(
          first, num_channels, [&](int i, float &sum) { sum = sums[i]; }, Writes(to));
    }
  }

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    if (kPass == DepthwisePass::kAdding) traffic.Passes(y.data, 2);
  }
};

// A group is a strip of channels, a bin tap and a page. A task takes every num_chunks-th tile of
// one group. Its row of partial sums has the bias's gradient, and then that of each tap.
template <bool kGated>
struct DepthwiseFilterGradient : DepthwiseTiles {
  struct alignas(16) Shared {
    float inputs[kRows * kChannels], gradients[kPositions * kChannels];
    Index input_frames[kRows], frames[kPositions];
  };
  View x, dy;
  Index num_groups, num_chunks, row_size;
  float *partial_sums;  // [groups, chunks, row_size]
  unsigned *counters;
  float *d_weight, *d_bias;

  JEBENA_KERNEL(Index task) {
    Shared &shared = lanes.template SharedMemory<Shared>();
    const Index group = task % num_groups, chunk = task / num_groups;
    const Index first_channel = group % NumStrips() * kChannels;
    const Index j = group / NumStrips() % BinTaps() - bin_reach;
    const Index offset = first_offset + group / NumStrips() / BinTaps() * kPage;
    const int size = PageSize(offset), padded = (size + kStep - 1) / kStep * kStep;
    const int own = lanes.Lane() / kChannels * kRun * kChannels + lanes.Lane() % kChannels;
    float sums[1 + kPage] = {};
    for (Index tile = chunk; tile < num_tiles; tile += num_chunks) {
      FindFrames(tile * kPositions + offset, kRows, shared.input_frames, lanes);
      FindFrames(tile * kPositions, kPositions, shared.frames, lanes);
      for (Index bin = Max(-j, Index{0}); bin < Min(num_bins - j, num_bins); ++bin) {
        Stage<kGated>(x, shared.input_frames, kPositions + padded - 1, bin + j, first_channel,
                      shared.inputs, lanes);
        Stage<false>(dy, shared.frames, kPositions, bin, first_channel, shared.gradients, lanes);
        lanes.Barrier();
        AddTile(shared.inputs + own, shared.gradients + own, padded, sums);
        lanes.Barrier();
      }
    }

    float *of_group = partial_sums + group * num_chunks * row_size;
    JEBENA_UNROLL
    for (int k = 0; k <= kPage; ++k) shared.inputs[k * Lanes::kSize + lanes.Lane()] = sums[k];
    lanes.For(row_size, [&](Index i) {
      const float *halves = shared.inputs + i / kChannels * Lanes::kSize + i % kChannels;
      of_group[chunk * row_size + i] = halves[0] + halves[kChannels];
    });
    if (!lanes.AddUp(of_group, row_size, chunk, num_chunks, counters + group * num_chunks)) return;
    lanes.For((1 + size) * kChannels, [&](Index i) {
      const Index channel = first_channel + i % kChannels, k = i / kChannels - 1;
      if (channel >= num_channels) return;
      if (k >= 0) d_weight[channel * num_taps + Tap(offset + k, j)] = of_group[i];
      if (k < 0 && j == 0 && offset == first_offset) d_bias[channel] = of_group[i];
    });
  }

  static JEBENA_DEVICE void AddTile(const float *inputs, const float *gradients, int num_used,
                                    float (&sums)[1 + kPage]) {
    float g[kRun];
    JEBENA_UNROLL
    for (int r = 0; r < kRun; ++r) {
      g[r] = gradients[r * kChannels];
      sums[0] += g[r];
    }
    JEBENA_UNROLL
    for (int first = 0; first < kPage; first += kStep) {
      if (first < num_used)
        ForEachPair(inputs + first * kChannels,
                    [&](int r, int k, float input) { sums[1 + first + k] += g[r] * input; });
    }
  }

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    traffic.Passes(partial_sums, 2);
  }
};

}  // namespace jebena::kernels
