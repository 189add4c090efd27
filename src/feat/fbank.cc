#include "feat/fbank.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/parallel.h"
#include "device/cpu/cpu_transpose.h"
#include "device/cpu/thread_scratch.h"
#include "feat/dither.h"
#include "feat/moments.h"
#include "feat/vector_log.h"

namespace jebena {
namespace {

const FbankOptions &Checked(const FbankOptions &options) {
  options.Check();
  return options;
}

// Adds term(i, &sum) for each i below `count`. Four sums in turn hide the adder's latency.
template <class Floats, class Term>
void SumTerms(Index count, const Term &term, Floats *sum) {
  Floats parts[4] = {};
  Index i = 0;
  for (; i + 4 <= count; i += 4) {
    for (Index j = 0; j < 4; ++j) term(i + j, &parts[j]);
  }
  for (; i < count; ++i) term(i, &parts[0]);
  *sum = (parts[0] + parts[1]) + (parts[2] + parts[3]);
}

// The inner loop has one vector's length, so that no lane falls to a scalar remainder.
template <class Floats, class Function>
void MapLanes(Floats *vectors, Index count, const Function &function) {
  constexpr Index kLanes = sizeof(Floats) / sizeof(float);
  for (Index i = 0; i < count; ++i) {
    auto *lanes = reinterpret_cast<float *>(vectors + i);
#pragma omp simd
    for (Index lane = 0; lane < kLanes; ++lane) lanes[lane] = function(lanes[lane]);
  }
}

}  // namespace

// Computes rows begin..end-1 of the features, as many at a time as a vector has lanes.
struct Fbank::Work {
  const Fbank &fbank;
  const FbankOptions &options;
  const Wave &wave;
  std::optional<RandomKey> dither;
  Index first_frame, begin, end;
  Matrix *features;

  template <Index kLanes>
  void Run() const {
    using Floats = typename Vectors<kLanes>::Floats;
    const Index length = Size(fbank.window_), padded = options.frames.PaddedLength();
    const Index size = std::max(padded, options.FilterbankDim());
    // The steps pass their results back and forth between two halves, which stay in the cache.
    auto *signal = static_cast<Floats *>(ThreadScratch(2 * size * sizeof(Floats)));
    Floats *spare = signal + size, *filterbank = signal;
    for (Index row = begin; row < end; row += kLanes) {
      const Index num_rows = std::min(kLanes, end - row);
      Load<kLanes>(first_frame + row, num_rows, reinterpret_cast<float *>(spare),
                   reinterpret_cast<float *>(signal));
      Floats energy{};
      Prepare(signal, &energy);
      for (Index i = length; i < padded; ++i) signal[i] = Floats{};
      fbank.spectrum_.Compute(signal, spare);
      if (!options.use_power) MapLanes(spare, padded / 2, [](float x) { return sqrtf(x); });
      Pool(spare, energy, filterbank);
      if (options.cepstra) TransformToCepstra(filterbank, spare);
      Transpose<kLanes>(reinterpret_cast<float *>(options.cepstra ? spare : filterbank), kLanes,
                        features->NumCols(), num_rows, features->Row(row), features->NumCols());
    }
  }

  // Puts `count` frames into the first lanes of `signal`. The other lanes' results are not used.
  template <Index kLanes>
  void Load(Index frame, Index count, float *copies, float *signal) const {
    const Index length = Size(fbank.window_), shift = options.frames.Shift();
    const Index first = options.frames.FirstSample(frame);
    if (!dither && IsWithinWave(first, (count - 1) * shift + length))
      return Transpose<kLanes>(wave.samples.Data() + first, shift, count, length, signal, kLanes);
    for (Index i = 0; i < count; ++i) {
      CopySamples(first + i * shift, length, copies + i * length);
      if (dither)
        AddDither(*dither, (frame + i) * length, options.frames.dither / kInt16Scale, length,
                  copies + i * length);
    }
    Transpose<kLanes>(copies, length, count, length, signal, kLanes);
  }

  bool IsWithinWave(Index first, Index count) const {
    return first >= 0 && first + count <= wave.NumSamples();
  }

  void CopySamples(Index first, Index count, float *copy) const {
    const float *samples = wave.samples.Data();
    if (IsWithinWave(first, count)) {
      std::copy_n(samples + first, count, copy);
    } else {
      for (Index i = 0; i < count; ++i)
        copy[i] = PaddedSample(samples, wave.NumSamples(), first + i, options.frames.center_frames,
                               options.frames.preemphasis_coefficient);
    }
  }

  // Centres, scales, pre-emphasises and windows the frames. Gives their energies, if used.
  template <class Floats>
  void Prepare(Floats *signal, Floats *energy) const {
    const Index length = Size(fbank.window_);
    const float *window = fbank.window_.data();
    const float scale = options.frames.sample_scale;
    const float preemphasis = options.frames.preemphasis_coefficient;
    Floats mean{};
    if (options.frames.remove_dc_offset) {
      SumTerms(
          length, [&](Index i, Floats *sum) { *sum += signal[i]; }, &mean);
      mean /= static_cast<float>(length);
    }
    const auto add_centred_square = [&](Index i, Floats *sum) {
      const Floats centred = (signal[i] - mean) * scale;
      *sum += centred * centred;
    };
    if (options.use_energy && options.raw_energy) SumTerms(length, add_centred_square, energy);
    Floats previous = signal[0] - mean;
    for (Index i = 0; i < length; ++i) {
      const Floats current = signal[i] - mean;
      signal[i] = (current - preemphasis * previous) * scale * window[i];
      previous = current;
    }
    if (options.use_energy && !options.raw_energy)
      SumTerms(
          length, [&](Index i, Floats *sum) { *sum += signal[i] * signal[i]; }, energy);
  }

  template <class Floats>
  void Pool(const Floats *power, const Floats &energy, Floats *filterbank) const {
    const auto floored_log = [](float x) { return VectorLog<double>(Floored(x)); };
    Floats *mel = filterbank + options.FirstMelColumn();
    const Index num_filters = Size(fbank.filters_);
    for (Index m = 0; m < num_filters; ++m) {
      const MelFilter &filter = fbank.filters_[m];
      const Floats *bin = power + filter.first_bin;
      Floats sum{};
      for (const float weight : filter.weights) sum += weight * *bin++;
      mel[m] = sum;
    }
    if (options.use_log_fbank && options.log_offset > 0) {
      MapLanes(mel, num_filters,
               [offset = options.log_offset](float x) { return VectorLog<double>(x + offset); });
    } else if (options.use_log_fbank) {
      MapLanes(mel, num_filters, floored_log);
    }
    if (!options.use_energy) return;
    filterbank[options.EnergyColumn()] = energy;
    MapLanes(filterbank + options.EnergyColumn(), 1, [&, floor = options.energy_floor](float x) {
      return floored_log(x < floor ? floor : x);
    });
  }

  template <class Floats>
  void TransformToCepstra(const Floats *filterbank, Floats *cepstra) const {
    const Matrix &transform = fbank.cepstral_transform_;
    for (Index k = 0; k < transform.NumCols(); ++k)
      SumTerms(
          transform.NumRows(),
          [&](Index m, Floats *sum) { *sum += filterbank[m] * transform(m, k); }, cepstra + k);
  }
};

Fbank::Fbank(const FbankOptions &options)
    : options_(Checked(options)),
      window_(options.frames.Window()),
      filters_(MakeMelFilters(options.mel, options.frames)),
      spectrum_(options.frames.PaddedLength()),
      cepstral_transform_(options.CepstralTransform()) {}

Matrix Fbank::Compute(const Wave &wave, std::optional<RandomKey> dither) const {
  Matrix features = ComputeFrames(wave, 0, options_.frames.NumFrames(wave.NumSamples()), dither);
  if (options_.subtract_mean) SubtractFromRows(Moments(features).Mean(), &features);
  return features;
}

Matrix Fbank::ComputeFrames(const Wave &wave, Index first_frame, Index num_frames,
                            std::optional<RandomKey> dither) const {
  JEBENA_CHECK_EQ(wave.NumChannels(), 1);
  JEBENA_CHECK_EQ(wave.sample_rate, options_.frames.SampleRate());
  if (options_.frames.dither == 0) dither.reset();
  constexpr Index kMostLanes = 16;
  Matrix features(num_frames, options_.Dim());
  ParallelFor(DivideRoundingUp(num_frames, kMostLanes), 16, [&](Index begin, Index end) {
    RunVectorized(Work{*this, options_, wave, dither, first_frame, begin * kMostLanes,
                       std::min(end * kMostLanes, num_frames), &features});
  });
  return features;
}

}  // namespace jebena
