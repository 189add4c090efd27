#include "feat/mel_filters.h"

#include <algorithm>
#include <cmath>

#include "base/option_range.h"
#include "base/option_set.h"

namespace jebena {
namespace {

double ToMel(double hertz) { return 1127 * std::log1p(hertz / 700); }
double ToHertz(double mel) { return 700 * std::expm1(mel / 1127); }

// Vocal tract length normalisation: frequencies between two knees are divided by the warp, and
// straight lines join that stretch to `low` and `high`, which stay in place.
void WarpCorners(const MelOptions &options, double low, double high, double nyquist,
                 std::vector<double> *corners) {
  const double warp = options.vtln_warp;
  CheckOptionRange("vtln-warp", warp, 0.1, 10);
  const double vtln_high = options.vtln_high + (options.vtln_high < 0 ? nyquist : 0);
  const double low_knee = options.vtln_low * std::max(1.0, warp);
  const double high_knee = vtln_high * std::min(1.0, warp);
  const bool is_ordered = low < options.vtln_low && low_knee < high_knee && vtln_high < high;
  if (!is_ordered)
    JEBENA_ERROR << "--vtln-low and --vtln-high give " << options.vtln_low << " to " << vtln_high
                 << " Hz, which must be a range within the filters' " << low << " to " << high
                 << " Hz.";
  for (double &corner : *corners) {
    const double hertz = ToHertz(corner);
    const double knee = std::clamp(hertz, low_knee, high_knee), end = hertz < knee ? low : high;
    corner = ToMel(end + (hertz - end) * (knee / warp - end) / (knee - end));
  }
}

// Slaney's scale in units of its knee at 1 kHz, above which 27/15 units are a factor of 6.4.
const double kSlaneyLogStep = std::log(6.4) * 15 / 27;
double ToSlaney(double hertz) {
  return hertz < 1000 ? hertz / 1000 : 1 + std::log(hertz / 1000) / kSlaneyLogStep;
}
double FromSlaney(double mel) {
  return 1000 * (mel < 1 ? mel : std::exp((mel - 1) * kSlaneyLogStep));
}

// In Kaldi's mel, on either scale. Filter m rises from corner m, peaks at m + 1 and ends at m + 2.
std::vector<double> FilterCorners(const MelOptions &options, double nyquist) {
  CheckOptionRange("num-mel-bins", options.num_bins, 3, 4096);
  const double low = options.low_freq;
  const double high = options.high_freq + (options.high_freq > 0 ? 0 : nyquist);
  const bool is_ordered = 0 <= low && low < high && high <= nyquist;
  if (!is_ordered)
    JEBENA_ERROR << "--low-freq and --high-freq give " << low << " to " << high
                 << " Hz, which must be a range within 0 to " << nyquist
                 << " Hz, half of --sample-frequency.";
  std::vector<double> corners(options.num_bins + 2);
  const double step = (ToMel(high) - ToMel(low)) / (options.num_bins + 1);
  for (int m = 0; m < Size(corners); ++m) corners[m] = ToMel(low) + m * step;
  if (options.scale == MelScale::kSlaney) {
    const double slaney_step = (ToSlaney(high) - ToSlaney(low)) / (options.num_bins + 1);
    for (Index m = 0; m < Size(corners); ++m)
      corners[m] = ToMel(FromSlaney(ToSlaney(low) + m * slaney_step));
  }
  if (options.vtln_warp != 1) WarpCorners(options, low, high, nyquist, &corners);
  return corners;
}

double Triangle(double x, double left, double peak, double right) {
  return std::min((x - left) / (peak - left), (right - x) / (right - peak));
}

}  // namespace

void MelOptions::Register(OptionSet *options) {
  options->Register("num-mel-bins", &num_bins, "The number of mel filters");
  options->RegisterChoice("mel-scale", &scale,
                          {{"kaldi", MelScale::kKaldi}, {"slaney", MelScale::kSlaney}},
                          "slaney gives the filters of equal area that NeMo and librosa have");
  options->Register("low-freq", &low_freq, "Where the lowest filter starts, in Hz");
  options->Register("high-freq", &high_freq,
                    "Where the highest filter ends, in Hz; if not positive, relative to Nyquist");
  options->Register("vtln-warp", &vtln_warp, "The factor that the filters' frequencies shrink by");
  options->Register("vtln-low", &vtln_low, "The lower knee of the warp, in Hz");
  options->Register("vtln-high", &vtln_high,
                    "The upper knee of the warp, in Hz; if negative, relative to Nyquist");
  options->Register("debug-mel", &debug, "Log the span of each mel filter");
}

std::vector<MelFilter> MakeMelFilters(const MelOptions &options, const FrameOptions &frames) {
  const std::vector<double> corners = FilterCorners(options, frames.sample_frequency / 2.0);
  const double bin_width = frames.sample_frequency / static_cast<double>(frames.PaddedLength());
  std::vector<MelFilter> filters(options.num_bins);
  for (Index m = 0; m < Size(filters); ++m) {
    const double left = corners[m], peak = corners[m + 1], right = corners[m + 2];
    MelFilter &filter = filters[m];
    filter.first_bin = static_cast<Index>(ToHertz(left) / bin_width) + 1;
    for (Index bin = filter.first_bin; bin < frames.PaddedLength() / 2; ++bin) {
      const double mel = ToMel(static_cast<double>(bin) * bin_width);
      if (mel >= right) break;
      filter.weights.push_back(static_cast<float>(
          options.scale == MelScale::kKaldi
              ? Triangle(mel, left, peak, right)
              : Triangle(ToHertz(mel), ToHertz(left), ToHertz(peak), ToHertz(right)) * 2 /
                    (ToHertz(right) - ToHertz(left))));
    }
    if (options.debug)
      JEBENA_LOG << "Mel filter " << m << " spans " << ToHertz(left) << " to " << ToHertz(right)
                 << " Hz, with " << Size(filter.weights) << " bins of the spectrum.";
  }
  return filters;
}

void WarnOfEmptyFilters(MelOptions options, const FrameOptions &frames) {
  options.debug = false;
  const std::vector<MelFilter> filters = MakeMelFilters(options, frames);
  const Index num_empty = std::count_if(filters.begin(), filters.end(),
                                        [](const MelFilter &f) { return f.weights.empty(); });
  if (num_empty > 0)
    JEBENA_WARN << "No bin of the spectrum lies within " << num_empty << " of the "
                << options.num_bins << " mel filters, whose output is therefore constant. "
                << "Lower --num-mel-bins, or raise --low-freq or --frame-length.";
}

}  // namespace jebena
