#include "feat/framing.h"

#include <cmath>

#include "audio/wave.h"
#include "base/option_range.h"
#include "base/option_set.h"

namespace jebena {
namespace {

Index MillisecondsToSamples(double milliseconds, double rate) {
  return static_cast<Index>(rate * 0.001 * milliseconds);
}

// The angle runs from 0 to 2 pi over the frame.
double WindowAt(double angle, const FrameOptions &options) {
  const std::string &type = options.window_type;
  const double cosine = std::cos(angle), blackman = options.blackman_coeff;
  if (type == "povey") return std::pow(0.5 - 0.5 * cosine, 0.85);
  if (type == "hanning") return 0.5 - 0.5 * cosine;
  if (type == "hamming") return 0.54 - 0.46 * cosine;
  if (type == "sine") return std::sin(angle / 2);
  if (type == "blackman") return blackman - 0.5 * cosine + (0.5 - blackman) * std::cos(2 * angle);
  JEBENA_CHECK_EQ(type, "rectangular");
  return 1;
}

}  // namespace

void FrameOptions::Register(OptionSet *options) {
  options->Register("sample-frequency", &sample_frequency, "The sample rate of the audio, in Hz");
  options->Register("sample-scale", &sample_scale,
                    "The value of a full-scale sample: 32768 in Kaldi, 1 in icefall");
  options->Register("frame-length", &frame_length, "The length of a frame, in milliseconds");
  options->Register("frame-shift", &frame_shift, "The step between frames, in milliseconds");
  options->Register("snip-edges", &snip_edges,
                    "Keep only frames that fit in the audio; if false, mirror it at its ends");
  options->Register("center-frames", &center_frames,
                    "As in NeMo: centre frame t on sample t x shift, and pad the audio with zeros");
  options->Register("dither", &dither,
                    "The deviation of added noise, in steps of a 16-bit sample; 0 adds none");
  options->Register("remove-dc-offset", &remove_dc_offset, "Subtract each frame's mean");
  options->Register("preemphasis-coefficient", &preemphasis_coefficient,
                    "The share of the previous sample that is subtracted from each");
  options->RegisterChoice("window-type", &window_type,
                          {"povey", "hamming", "hanning", "rectangular", "sine", "blackman"},
                          "The window function");
  options->Register("blackman-coeff", &blackman_coeff, "The constant term of the Blackman window");
  options->Register("round-to-power-of-two", &round_to_power_of_two,
                    "Pad each frame with zeros to a power of two");
}

void FrameOptions::Check() const {
  CheckOptionRange("sample-frequency", sample_frequency, kMinSampleRate, kMaxSampleRate);
  if (sample_frequency != std::floor(sample_frequency))
    JEBENA_ERROR << "--sample-frequency is " << sample_frequency << ", but must be whole.";
  CheckOptionRange("sample-scale", sample_scale, 1e-3, 1e5);
  CheckOptionRange("frame-length", frame_length, 0, 1000);
  CheckOptionRange("frame-shift", frame_shift, 0, 10000);
  if (Length() < 2 || Shift() < 1)
    JEBENA_ERROR << "--frame-length and --frame-shift are in milliseconds, and must span at least "
                 << "2 samples and 1; they span " << Length() << " and " << Shift() << ".";
  CheckOptionRange("dither", dither, 0, kInt16Scale);
  CheckOptionRange("preemphasis-coefficient", preemphasis_coefficient, 0, 1);
  CheckOptionRange("blackman-coeff", blackman_coeff, 0, 1);
}

Index FrameOptions::Length() const { return MillisecondsToSamples(frame_length, sample_frequency); }

Index FrameOptions::Shift() const { return MillisecondsToSamples(frame_shift, sample_frequency); }

Index FrameOptions::PaddedLength() const {
  if (!round_to_power_of_two) return Length();
  Index length = 1;
  while (length < Length()) length *= 2;
  return length;
}

Index FrameOptions::NumFrames(Index num_samples) const {
  if (center_frames) return num_samples / Shift();
  if (!snip_edges) return (num_samples + Shift() / 2) / Shift();
  return num_samples < Length() ? 0 : 1 + (num_samples - Length()) / Shift();
}

Index FrameOptions::FirstSample(Index frame) const {
  if (center_frames) return frame * Shift() - Length() / 2;
  return frame * Shift() + (snip_edges ? 0 : Shift() / 2 - Length() / 2);
}

std::vector<float> FrameOptions::Window() const {
  std::vector<float> window(Length());
  const double step = 2 * M_PI / static_cast<double>(Length() - 1);
  for (Index i = 0; i < Length(); ++i)
    window[i] = static_cast<float>(WindowAt(step * static_cast<double>(i), *this));
  return window;
}

}  // namespace jebena
