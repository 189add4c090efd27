#include "feat/feature_config.h"

#include <vector>

#include "base/error.h"
#include "base/files.h"
#include "base/option_set.h"
#include "base/strings.h"
#include "io/codec.h"

namespace jebena {
namespace {

// One line for each option, always in the same order.
std::vector<std::string> AllSettings(FeatureConfig config) {
  OptionSet options;
  config.Register(&options);
  return Split(options.ToConfigText(), '\n');
}

// Resets what has no effect on undithered features of mono audio at the right rate.
FeatureConfig Essentials(FeatureConfig config) {
  const FeatureConfig defaults;
  FbankOptions &fbank = config.fbank;
  fbank.channel = -1;
  fbank.allow_downsample = fbank.allow_upsample = fbank.mel.debug = false;
  fbank.frames.dither = 0;
  if (fbank.frames.window_type != "blackman") fbank.frames.blackman_coeff = 0;
  if (fbank.mel.high_freq <= 0) fbank.mel.high_freq += fbank.frames.sample_frequency / 2;
  if (fbank.mel.vtln_warp == 1) fbank.mel.vtln_low = fbank.mel.vtln_high = 0;
  if (!fbank.use_energy) {
    fbank.raw_energy = fbank.htk_compat = false;
    fbank.energy_floor = 0;
  }
  if (config.deltas.order == 0) config.deltas = defaults.deltas;
  return config;
}

}  // namespace

FeatureConfig FeatureConfig::ForTraining() {
  FeatureConfig config;
  config.fbank.frames.sample_scale = 1;
  config.fbank.frames.snip_edges = false;
  config.fbank.frames.dither = 0;
  config.fbank.mel.num_bins = 80;
  config.fbank.mel.high_freq = -400;
  return config;
}

FeatureConfig FeatureConfig::OfNemo(int num_bins) {
  FeatureConfig config;
  FrameOptions &frames = config.fbank.frames;
  frames.sample_scale = 1;
  frames.center_frames = true;
  frames.dither = 0;
  frames.remove_dc_offset = false;
  frames.window_type = "hanning";
  config.fbank.mel.num_bins = num_bins;
  config.fbank.mel.scale = MelScale::kSlaney;
  config.fbank.mel.low_freq = 0;
  config.fbank.log_offset = 0x1p-24f;
  return config;
}

FeatureConfig FeatureConfig::Parse(const std::string &text, const std::string &origin) {
  FeatureConfig config;
  OptionSet options;
  config.Register(&options);
  // These flags of compute-fbank-feats have no bearing on an utterance's features.
  std::string ignored;
  for (const char *name : {"min-duration", "max-feature-vectors", "output-format", "write-utt2dur",
                           "num-threads", "device"})
    options.Register(name, &ignored, "Ignored");
  bool ignored_flag = false;
  options.Register("mix-channels", &ignored_flag, "Ignored");
  options.ReadConfigText(text, origin);
  config.fbank.mel.debug = false;
  try {
    config.deltas.Check();
    const Fbank trial(config.fbank);
  } catch (const Error &) {
    RethrowNaming(origin);
  }
  return config;
}

FeatureConfig FeatureConfig::Read(const std::string &path) {
  FeatureConfig config = Parse(ReadFile(path), path);
  WarnOfEmptyFilters(config.fbank.mel, config.fbank.frames);
  return config;
}

std::string FeatureConfig::ToText() const {
  const std::vector<std::string> settings = AllSettings(*this), defaults = AllSettings({});
  std::string text;
  for (Index i = 0; i < Size(settings); ++i) {
    if (settings[i] != defaults[i]) text += settings[i] + "\n";
  }
  return text;
}

void FeatureConfig::Register(OptionSet *options) {
  fbank.Register(options);
  deltas.Register(options);
}

double FeatureConfig::FramesPerSecond() const {
  return fbank.frames.sample_frequency / static_cast<double>(fbank.frames.Shift());
}

bool operator==(const FeatureConfig &a, const FeatureConfig &b) {
  return AllSettings(Essentials(a)) == AllSettings(Essentials(b));
}

}  // namespace jebena
