#include "feat/fbank_batch.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <string_view>

#include "device/launch.h"

namespace jebena {
namespace kernels {

// Task i takes frames i, i + num_tasks, ... through its own scratch row, so scratch memory does not
// grow with the batch. The row has two halves of `padded` values, which the steps use in turn.
struct FbankOfFrames {
  const float *samples;        // All waves, end to end.
  const Index *wave_offsets;   // [utterances + 1]
  const Index *first_frames;   // [utterances]
  const RandomKey *dither;     // [utterances], or null.
  Boundaries utterances;       // The utterances' boundaries, in frames.
  const float *window;         // [length]
  const float *roots;          // [padded, 2]: exp(-2 pi i k / padded).
  const Index *filter_bins;    // [num_filters]: the first bin of each.
  const Index *filter_starts;  // [num_filters + 1], into filter_weights.
  const float *filter_weights;
  const float *transform;  // [filterbank_dim, dim], or null.
  float *scratch;          // [num_tasks, 2 * half_size]
  float *features;         // [num_frames, dim]
  Index num_tasks, num_frames, half_size;
  Index length, padded, shift, first_sample;
  Index num_filters, filterbank_dim, dim, first_mel_column, energy_column;
  float dither_deviation, scale, preemphasis, energy_floor, log_offset;
  bool center_frames, remove_dc_offset, use_energy, raw_energy, use_power, use_log;

  JEBENA_KERNEL(Index task) {
    float *a = scratch + 2 * task * half_size, *b = a + half_size;
    for (Index frame = task; frame < num_frames; frame += num_tasks) {
      Load(frame, a, lanes);
      const float energy = Prepare(a, b, lanes);
      float *power =
          (padded & (padded - 1)) == 0 ? FastSpectrum(b, a, lanes) : DirectSpectrum(b, a, lanes);
      if (!use_power) lanes.For(padded / 2, [&](Index k) { power[k] = sqrtf(power[k]); });
      float *row = features + frame * dim;
      float *filterbank = transform == nullptr ? row : (power == a ? b : a);
      Pool(power, energy, filterbank, lanes);
      if (transform != nullptr) Transform(filterbank, row, lanes);
    }
  }

  template <class Lanes>
  JEBENA_DEVICE void Load(Index frame, float *x, Lanes lanes) const {
    const Index u = utterances.UtteranceOf(frame),
                t = first_frames[u] + frame - utterances.Begin(u);
    const Index first = first_sample + t * shift, count = wave_offsets[u + 1] - wave_offsets[u];
    const float *wave = samples + wave_offsets[u];
    if (first >= 0 && first + length <= count) {
      lanes.For(length, [&](Index i) { x[i] = wave[first + i]; });
    } else {
      lanes.For(length, [&](Index i) {
        x[i] = PaddedSample(wave, count, first + i, center_frames, preemphasis);
      });
    }
    if (dither == nullptr) return;
    const RandomKey key = dither[u];
    lanes.For(length, [&](Index i) { x[i] += dither_deviation * key.Normal(t * length + i); });
  }

  // Centres and scales x, and writes it pre-emphasised, windowed and padded to y. Returns the
  // energy.
  template <class Lanes>
  JEBENA_DEVICE float Prepare(float *x, float *y, Lanes lanes) const {
    const float sum = remove_dc_offset ? lanes.Sum(length, [&](Index i) { return x[i]; }) : 0;
    const float mean = sum / static_cast<float>(length);
    const float raw = lanes.Sum(length, [&](Index i) {
      x[i] = (x[i] - mean) * scale;
      return x[i] * x[i];
    });
    const float windowed = lanes.Sum(length, [&](Index i) {
      y[i] = (x[i] - preemphasis * x[Max(i - 1, Index{0})]) * window[i];
      return y[i] * y[i];
    });
    lanes.For(padded - length, [&](Index i) { y[length + i] = 0; });
    return raw_energy ? raw : windowed;
  }

  // Stockham's FFT of z(n) = x(2n) + i x(2n + 1), which needs no reordering, and then the split
  // that PowerSpectrum derives. Returns whichever of x and spare holds the power.
  template <class Lanes>
  JEBENA_DEVICE float *FastSpectrum(float *x, float *spare, Lanes lanes) const {
    const Index half = padded / 2;
    for (Index stride = 1; stride < half; stride *= 2) {
      lanes.For(half / 2, [&](Index j) {
        const Index block = j & -stride;
        const float *p = x + 2 * j, *q = p + half, *root = roots + 4 * block;
        float *sum = spare + 2 * (j + block), *difference = sum + 2 * stride;
        const float real = p[0] - q[0], imag = p[1] - q[1];
        sum[0] = p[0] + q[0];
        sum[1] = p[1] + q[1];
        difference[0] = real * root[0] - imag * root[1];
        difference[1] = real * root[1] + imag * root[0];
      });
      float *const result = spare;
      spare = x;
      x = result;
    }
    lanes.For(half, [&](Index k) {
      const float *z = x + 2 * k, *mirror = x + 2 * ((half - k) & (half - 1)),
                  *root = roots + 2 * k;
      const float odd_real = z[1] + mirror[1], odd_imag = mirror[0] - z[0];
      const float real = (z[0] + mirror[0]) + (odd_real * root[0] - odd_imag * root[1]);
      const float imag = (z[1] - mirror[1]) + (odd_real * root[1] + odd_imag * root[0]);
      spare[k] = 0.25f * (real * real + imag * imag);
    });
    return spare;
  }

  // The DFT by its definition, for the rare length that is no power of two.
  template <class Lanes>
  JEBENA_DEVICE float *DirectSpectrum(const float *x, float *power, Lanes lanes) const {
    lanes.For(padded / 2, [&](Index k) {
      float real = 0, imag = 0;
      for (Index n = 0, turn = 0; n < padded; ++n) {
        real += x[n] * roots[2 * turn];
        imag += x[n] * roots[2 * turn + 1];
        turn += turn + k < padded ? k : k - padded;
      }
      power[k] = real * real + imag * imag;
    });
    return power;
  }

  template <class Lanes>
  JEBENA_DEVICE void Pool(const float *power, float energy, float *row, Lanes lanes) const {
    lanes.For(num_filters, [&](Index m) {
      const float *bins = power + filter_bins[m], *weights = filter_weights + filter_starts[m];
      float sum = 0;
      for (Index i = 0; i < filter_starts[m + 1] - filter_starts[m]; ++i)
        sum += weights[i] * bins[i];
      row[first_mel_column + m] = use_log ? MelLog(sum, log_offset) : sum;
    });
    if (use_energy) lanes.Once([&] { row[energy_column] = FlooredLog(Max(energy, energy_floor)); });
  }

  template <class Lanes>
  JEBENA_DEVICE void Transform(const float *filterbank, float *row, Lanes lanes) const {
    lanes.SumInto(
        dim,
        [&](auto add) {
          for (Index m = 0; m < filterbank_dim; ++m)
            add([&](Index k) { return filterbank[m] * transform[m * dim + k]; });
        },
        [&](Index k, float sum) { row[k] = sum; });
  }
};

struct SubtractUtteranceMean {
  float *features;  // [frames, dim]
  Index dim;
  Boundaries utterances;

  JEBENA_KERNEL(Index u) {
    const Index begin = utterances.Begin(u), end = utterances.End(u);
    lanes.For(end > begin ? dim : 0, [&](Index c) {
      double sum = 0;
      for (Index t = begin; t < end; ++t) sum += features[t * dim + c];
      const auto mean = static_cast<float>(sum / static_cast<double>(end - begin));
      for (Index t = begin; t < end; ++t) features[t * dim + c] -= mean;
    });
  }
};

}  // namespace kernels

namespace {

// 16 MB: with the default frames, 4,096 rows, which fill a large GPU and fit in its cache.
constexpr Index kFbankScratchFloats = Index{1} << 22;

// Device memory for a kernel's arguments, freed with this object.
class FbankArrays {
 public:
  explicit FbankArrays(Device &device) : device_(device) {}

  template <class Element>
  Element *Allocate(Index count) {
    memory_.push_back(device_.Allocate(count * Index{sizeof(Element)}));
    return static_cast<Element *>(memory_.back().get());
  }
  // Null if there are no values.
  template <class Element>
  const Element *Upload(const std::vector<Element> &values) {
    if (values.empty()) return nullptr;
    auto *copy = Allocate<Element>(Size(values));
    device_.Upload(copy, values.data(), Size(values) * Index{sizeof(Element)});
    return copy;
  }

 private:
  Device &device_;
  std::vector<std::shared_ptr<void>> memory_;
};

void SetFbankScalars(const FbankOptions &options, kernels::FbankOfFrames *kernel) {
  const FrameOptions &frames = options.frames;
  kernel->length = frames.Length();
  kernel->padded = frames.PaddedLength();
  kernel->shift = frames.Shift();
  kernel->first_sample = frames.FirstSample(0);
  kernel->num_filters = options.mel.num_bins;
  kernel->filterbank_dim = options.FilterbankDim();
  kernel->dim = options.Dim();
  kernel->first_mel_column = options.FirstMelColumn();
  kernel->energy_column = options.EnergyColumn();
  kernel->half_size = std::max(kernel->padded, kernel->filterbank_dim);
  kernel->dither_deviation = frames.dither / kInt16Scale;
  kernel->scale = frames.sample_scale;
  kernel->preemphasis = frames.preemphasis_coefficient;
  kernel->energy_floor = options.energy_floor;
  kernel->log_offset = options.log_offset;
  kernel->center_frames = frames.center_frames;
  kernel->remove_dc_offset = frames.remove_dc_offset;
  kernel->use_energy = options.use_energy;
  kernel->raw_energy = options.raw_energy;
  kernel->use_power = options.use_power;
  kernel->use_log = options.use_log_fbank;
}

void UploadFbankTables(const FbankOptions &options, FbankArrays *arrays,
                       kernels::FbankOfFrames *kernel) {
  std::vector<float> roots, weights;
  const double step = -2 * M_PI / static_cast<double>(kernel->padded);
  for (Index k = 0; k < kernel->padded; ++k) {
    roots.push_back(static_cast<float>(std::cos(step * static_cast<double>(k))));
    roots.push_back(static_cast<float>(std::sin(step * static_cast<double>(k))));
  }
  std::vector<Index> first_bins, starts = {0};
  for (const MelFilter &filter : MakeMelFilters(options.mel, options.frames)) {
    first_bins.push_back(filter.first_bin);
    weights.insert(weights.end(), filter.weights.begin(), filter.weights.end());
    starts.push_back(Size(weights));
  }
  kernel->window = arrays->Upload(options.frames.Window());
  kernel->roots = arrays->Upload(roots);
  kernel->filter_bins = arrays->Upload(first_bins);
  kernel->filter_starts = arrays->Upload(starts);
  kernel->filter_weights = arrays->Upload(weights);
  kernel->transform = arrays->Upload(options.CepstralTransform().Values());
}

struct WaveFrames {
  const Wave *wave;
  Index first, count;
};

Tensor FbankOfWaveFrames(const FbankOptions &options, const std::vector<WaveFrames> &spans,
                         const std::vector<RandomKey> &dither, Device &device) {
  JEBENA_CHECK(dither.empty() || dither.size() == spans.size());
  std::vector<Index> wave_offsets = {0}, first_frames, lengths;
  for (const auto &[wave, first, count] : spans) {
    JEBENA_CHECK_EQ(wave->NumChannels(), 1);
    JEBENA_CHECK_EQ(wave->sample_rate, options.frames.SampleRate());
    wave_offsets.push_back(wave_offsets.back() + wave->NumSamples());
    first_frames.push_back(first);
    lengths.push_back(count);
  }
  const Layout layout(device, lengths);
  Tensor features =
      Tensor::Empty(device, {layout.NumFrames(), options.Dim()}, ElementType::kFloat32, layout);

  FbankArrays arrays(device);
  kernels::FbankOfFrames kernel{};
  SetFbankScalars(options, &kernel);
  UploadFbankTables(options, &arrays, &kernel);
  auto *samples = arrays.Allocate<float>(wave_offsets.back());
  for (Index u = 0; u < Size(spans); ++u)
    device.Upload(samples + wave_offsets[u], spans[u].wave->samples.Data(),
                  spans[u].wave->NumSamples() * Index{sizeof(float)});
  kernel.samples = samples;
  kernel.first_frames = arrays.Upload(first_frames);
  kernel.wave_offsets = arrays.Upload(wave_offsets);
  if (options.frames.dither != 0) kernel.dither = arrays.Upload(dither);
  kernel.utterances = layout.OnDevice();
  kernel.num_frames = layout.NumFrames();
  kernel.num_tasks =
      std::min(kernel.num_frames, DivideRoundingUp(kFbankScratchFloats, 2 * kernel.half_size));
  kernel.scratch = arrays.Allocate<float>(kernel.num_tasks * 2 * kernel.half_size);
  kernel.features = features.Data();
  Launch(device, kernel.num_tasks, 16 * kernel.padded, kernel);
  if (options.subtract_mean)
    Launch(device, layout.NumUtterances(), layout.MaxLength() * options.Dim(),
           kernels::SubtractUtteranceMean{features.Data(), options.Dim(), layout.OnDevice()});
  return features;
}

}  // namespace

Tensor ComputeFbankBatch(const FbankOptions &options, const std::vector<Wave> &waves,
                         const std::vector<RandomKey> &dither, Device &device) {
  options.Check();
  std::vector<WaveFrames> whole;
  whole.reserve(waves.size());
  for (const Wave &wave : waves)
    whole.push_back({&wave, 0, options.frames.NumFrames(wave.NumSamples())});
  return FbankOfWaveFrames(options, whole, dither, device);
}

Tensor ComputeFbankOfSpans(const FbankOptions &options, const std::vector<const FrameSpan *> &spans,
                           Device &device) {
  options.Check();
  std::vector<WaveFrames> frames;
  frames.reserve(spans.size());
  for (const FrameSpan *span : spans)
    frames.push_back({&span->wave, span->first_frame, span->num_frames});
  return FbankOfWaveFrames(options, frames, {}, device);
}

bool ComputesFeatures(const DeviceTraits &device, const FbankOptions &options) {
  const char *on_host = std::getenv("JEBENA_HOST_FEATURES");
  return device.is_gpu && options.use_log_fbank && !options.subtract_mean &&
         (on_host == nullptr || std::string_view(on_host) != "1");
}

}  // namespace jebena
