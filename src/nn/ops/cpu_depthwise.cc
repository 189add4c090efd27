#include "nn/ops/cpu_depthwise.h"

#include <algorithm>

#include "base/parallel.h"
#include "device/cpu/cpu_vectors.h"
#include "device/cpu/thread_scratch.h"

namespace jebena {
namespace {

constexpr Index kSums = 8;  // Enough to hide the latency of a multiplication.
constexpr Index kTaskChannels = 64;

// The backward pass is the forward one with a mirrored filter, from dy to dx. The filter's gradient
// is then the same correlation again, with x in the place of the filter.
struct Pass {
  DepthwiseGeometry shape;
  const float *input, *filter, *bias;
  float *output;
  const float *x;  // Only in the backward pass.
  float *partial_sums;

  Index Before() const { return x != nullptr ? shape.after : shape.before; }
  // Of time tap i and bin tap j, both from 0.
  Index TapOffset(Index i, Index j) const {
    const Index tap = i * shape.BinTaps() + j;
    return (x != nullptr ? shape.NumTaps() - 1 - tap : tap) * shape.num_channels;
  }
};

// One vector of channels, in the frames of one block.
template <Index kLanes>
class Strip {
 public:
  JEBENA_INLINE Strip(const Pass &pass, Index channel, Index max_frames)
      : pass_(pass),
        shape_(pass.shape),
        channel_(channel),
        width_(std::min(kLanes, shape_.num_channels - channel)),
        time_taps_(shape_.TimeTaps()),
        tap_stride_(RoundUp(time_taps_, kSums)),
        column_size_((RoundUp(max_frames, kSums) + tap_stride_) | 1) {
    const Index filter_size = shape_.BinTaps() * tap_stride_,
                image_size = shape_.num_bins * column_size_;
    filter_ = static_cast<Floats *>(ThreadScratch(2 * (filter_size + image_size) * sizeof(Floats)));
    d_filter_ = filter_ + filter_size;
    input_ = d_filter_ + filter_size;
    x_ = input_ + image_size;
    if (pass.x != nullptr) Clear(d_filter_, filter_size);
    for (Index j = 0; j < shape_.BinTaps(); ++j) {
      for (Index i = 0; i < time_taps_; ++i)
        Load(pass.filter + pass.TapOffset(i, j), &filter_[j * tap_stride_ + i]);
    }
  }

  // The frames begin..end-1, which belong to one utterance.
  JEBENA_INLINE void Convolve(Index begin, Index end) {
    const Index u = shape_.boundaries.UtteranceOf(begin), origin = begin - pass_.Before();
    const Index count = end - begin;
    // A column holds the frames from `origin` on; outside first..stop-1 it has zeros.
    const Index first = std::max<Index>(shape_.boundaries.Begin(u) - origin, 0);
    const Index stop = std::min(shape_.boundaries.End(u) - origin, count + time_taps_ - 1);
    Gather(pass_.input, origin + first, stop - first, input_ + first);
    for (Index f = 0; f < shape_.num_bins; ++f) {
      Clear(input_ + f * column_size_, first);
      Clear(input_ + f * column_size_ + stop, RoundUp(count, kSums) + tap_stride_ - stop);
    }
    Floats bias{};
    if (pass_.bias != nullptr) Load(pass_.bias, &bias);
    for (Index t = 0; t < count; t += kSums) {
      const Index first_tap = std::max<Index>(first - t - (kSums - 1), 0);
      const Index num_taps = std::min(time_taps_, stop - t) - first_tap;
      for (Index f = 0; f < shape_.num_bins; ++f) {
        Floats sums[kSums] = {bias, bias, bias, bias, bias, bias, bias, bias};
        const Index left = f - shape_.bin_reach;
        for (Index j = std::max<Index>(-left, 0);
             j < std::min(shape_.BinTaps(), shape_.num_bins - left); ++j)
          Correlate(filter_ + j * tap_stride_ + first_tap,
                    input_ + (left + j) * column_size_ + t + first_tap, num_taps, sums);
#pragma GCC unroll 8
        for (Index r = 0; r < kSums; ++r)
          if (t + r < count) Store(sums[r], pass_.output + shape_.At(begin + t + r, f));
      }
    }
    if (pass_.x != nullptr) AddFilterGradient(begin, count);
  }

  JEBENA_INLINE void StoreFilterGradient(float *to) const {
    for (Index j = 0; j < shape_.BinTaps(); ++j) {
      for (Index i = 0; i < time_taps_; ++i)
        Store(d_filter_[j * tap_stride_ + i], to + pass_.TapOffset(i, j));
    }
  }

 private:
  using Floats = typename Vectors<kLanes>::Floats;

  // sums[r] += a[k] b[k + r], over k < count.
  JEBENA_INLINE static void Correlate(const Floats *a, const Floats *b, Index count,
                                      Floats (&sums)[kSums]) {
    for (Index k = 0; k < count; ++k, ++b) {
      asm("" : "+r"(b));  // Else GCC keeps the last values of b in registers, and spills the sums.
#pragma GCC unroll 8
      for (Index r = 0; r < kSums; ++r) sums[r] += a[k] * b[r];
    }
  }

  JEBENA_INLINE void AddFilterGradient(Index begin, Index count) {
    Gather(pass_.x, begin, count, x_);
    for (Index j = 0; j < shape_.BinTaps(); ++j) {
      const Index shift = j - shape_.bin_reach;
      for (Index i = 0; i < time_taps_; i += kSums) {
        Floats sums[kSums] = {};
        for (Index f = std::max<Index>(-shift, 0); f < shape_.num_bins - std::max<Index>(shift, 0);
             ++f)
          Correlate(x_ + f * column_size_, input_ + (f + shift) * column_size_ + i, count, sums);
#pragma GCC unroll 8
        for (Index r = 0; r < kSums; ++r) d_filter_[j * tap_stride_ + i + r] += sums[r];
      }
    }
  }

  // Into a column for each bin.
  JEBENA_INLINE void Gather(const float *image, Index begin, Index count, Floats *columns) const {
    for (Index f = 0; f < shape_.num_bins; ++f) {
      const float *from = image + shape_.At(begin, f);
      for (Index t = 0; t < count; ++t, from += shape_.At(1, 0)) {
        Prefetch(from + channel_, 96);  // For the next strips.
        Load(from, &columns[f * column_size_ + t]);
      }
    }
  }

  JEBENA_INLINE static void Clear(Floats *vectors, Index count) {
    for (Index i = 0; i < count; ++i) vectors[i] = Floats{};
  }
  JEBENA_INLINE void Load(const float *channels, Floats *to) const {
    if (width_ == kLanes) {
      CopyVector<kLanes>(channels + channel_, to);
    } else {
      *to = Floats{};
      std::memcpy(to, channels + channel_, width_ * sizeof(float));
    }
  }
  JEBENA_INLINE void Store(const Floats &from, float *channels) const {
    Prefetch(channels + channel_, 96);
    if (width_ == kLanes) {
      CopyVector<kLanes>(&from, channels + channel_);
    } else {
      const Floats copy = from;  // Keeps `from` in its register.
      std::memcpy(channels + channel_, &copy, width_ * sizeof(float));
    }
  }

  const Pass pass_;
  const DepthwiseGeometry shape_;
  const Index channel_, width_, time_taps_, tap_stride_, column_size_;
  Floats *filter_, *d_filter_;  // [bin taps, tap_stride]
  Floats *input_, *x_;          // [bins, column_size]
};

struct Task {
  const Pass &pass;
  RowBlocks blocks;
  Index block, first_channel;

  template <Index kLanes>
  JEBENA_INLINE void Run() const {
    const DepthwiseGeometry &shape = pass.shape;
    const Index end_channel = std::min(first_channel + kTaskChannels, shape.num_channels);
    for (Index channel = first_channel; channel < end_channel; channel += kLanes) {
      Strip<kLanes> strip(pass, channel, blocks.block_size);
      for (Index begin = blocks.Begin(block), end = 0; begin < blocks.End(block); begin = end) {
        end =
            std::min(blocks.End(block), shape.boundaries.End(shape.boundaries.UtteranceOf(begin)));
        strip.Convolve(begin, end);
      }
      if (pass.x != nullptr)
        strip.StoreFilterGradient(pass.partial_sums + block * shape.NumTaps() * shape.num_channels);
    }
  }
};

void RunPass(const Pass &pass, const RowBlocks &blocks) {
  const Index num_groups = DivideRoundingUp(pass.shape.num_channels, kTaskChannels);
  const Index grain = blocks.num_rows * pass.shape.num_bins < 32 ? 8 : 1;
  ParallelFor(blocks.Count() * num_groups, grain, [&](Index begin, Index end) {
    for (Index task = begin; task < end; ++task)
      RunVectorized(Task{pass, blocks, task / num_groups, task % num_groups * kTaskChannels});
  });
}

}  // namespace

void ConvolveDepthwiseOnCpu(const DepthwiseGeometry &shape, const RowBlocks &blocks, const float *x,
                            const float *filter, const float *bias, float *y) {
  RunPass({shape, x, filter, bias, y, nullptr, nullptr}, blocks);
}

void ConvolveDepthwiseBackwardOnCpu(const DepthwiseGeometry &shape, const RowBlocks &blocks,
                                    const float *x, const float *filter, const float *dy, float *dx,
                                    float *partial_sums) {
  RunPass({shape, dy, filter, nullptr, dx, x, partial_sums}, blocks);
}

}  // namespace jebena
