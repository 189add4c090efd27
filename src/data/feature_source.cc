#include "data/feature_source.h"

#include <utility>

#include "audio/resample.h"
#include "base/error.h"
#include "base/shell_command.h"
#include "base/strings.h"
#include "data/check/stale_features.h"
#include "data/check/unknown_settings.h"
#include "data/dir/location.h"
#include "data/recordings.h"
#include "io/table.h"
#include "io/wild_values.h"

namespace jebena {
namespace {

// Throws unless they are what `config` gives from the audio as it is now.
void CheckStoredFeatures(const DataDir &dir, const std::optional<FeatureConfig> &config) {
  const bool have_other_settings = config && !dir.feature_config && HaveOtherSettings(dir, *config);
  CheckFeaturesAreFresh(dir, have_other_settings ? std::nullopt : config);
  if (config && dir.feature_config && *config != *dir.feature_config)
    JEBENA_ERROR << dir.path << "/feats.conf says that the stored features were made with "
                 << SettingsOnOneLine(*dir.feature_config) << ", but " << SettingsOnOneLine(*config)
                 << " are needed. Make them again, or use --features=audio.";
  if (have_other_settings)
    JEBENA_ERROR << "The stored features of " << dir.path << " are not what "
                 << SettingsOnOneLine(*config) << " give from its audio. Make them again, or use "
                 << "--features=audio. If they are right, put those settings in its feats.conf.";
}

// Runs `action`, adding the utterance's id to any Error.
template <class Action>
auto Naming(const Utterance &utterance, const Action &action) {
  const UtteranceScope scope(utterance.id);
  try {
    return action();
  } catch (const Error &error) {
    const std::string prefix = "Utterance " + utterance.id + ": ";
    ThrowIfMachineIsAtFault(prefix, error, utterance.location);
    JEBENA_ERROR << prefix << error.what();
  }
}

}  // namespace

std::string SettingsOnOneLine(const FeatureConfig &config) {
  const std::string flags = Join(SplitWords(config.ToText()));
  return flags.empty() ? "the default settings" : flags;
}

void CheckFinite(const Matrix &features, const std::string &location) {
  constexpr float kLimit = 1e9f;
  if (const Index i = FindWildValue(features.Data(), features.NumElements(), kLimit); i >= 0)
    JEBENA_ERROR << "The features of " << location
                 << " are not finite, or far beyond any logarithm: frame " << i / features.NumCols()
                 << " holds " << features.Data()[i] << ".";
}

FeatureSource::FeatureSource(DataDir dir, const std::optional<FeatureConfig> &config)
    : dir_(std::move(dir)), config_(config ? config : dir_.feature_config) {
  if (FromAudio()) {
    if (!config_) config_ = FeatureConfig::ForTraining();
    recordings_ = std::make_unique<Recordings>(dir_.audio_cache_bytes);
  } else {
    CheckStoredFeatures(dir_, config);
  }
  if (config_) extractor_.emplace(*config_);
  dim_ = config_ ? config_->Dim() : FindStoredDim();
}

FeatureSource::FeatureSource(FeatureSource &&) noexcept = default;
FeatureSource &FeatureSource::operator=(FeatureSource &&) noexcept = default;
FeatureSource::~FeatureSource() = default;

// That of the first matrix that can be read and has rows.
Index FeatureSource::FindStoredDim() const {
  std::string first_error;
  for (const Utterance &utterance : dir_.utterances) {
    const UtteranceScope scope(utterance.id);
    try {
      const MatrixShape shape = ReadMatrixShape(utterance.location);
      if (shape.num_rows > 0) return shape.num_cols;
    } catch (const Error &error) {
      ThrowIfMachineIsAtFault("Utterance " + utterance.id + ": ", error, utterance.location);
      if (first_error.empty()) first_error = error.what();
    }
  }
  JEBENA_ERROR << dir_.path << "/feats.scp points to no features that can be read. " << first_error;
}

Index FeatureSource::NumFrames(Index utterance, double speed) const {
  JEBENA_CHECK(speed == 1 || FromAudio());
  CheckSpeed(speed);
  const Utterance entry = dir_.utterances[utterance];
  return Naming(entry, [&] {
    if (!FromAudio()) {
      const MatrixShape shape = ReadMatrixShape(entry.location);
      if (shape.num_rows > 0) CheckDim(shape.num_cols, entry.location);
      return shape.num_rows;
    }
    const Recordings::Length length = recordings_->Measure(entry);
    return extractor_->NumFrames(LengthAtSpeed(length.num_samples, speed), length.sample_rate);
  });
}

Wave FeatureSource::Play(Wave wave, const Playback &playback) const {
  if (playback.speed != 1) wave = ChangeSpeed(wave, playback.speed);
  if (!playback.distort) return wave;
  const FbankOptions &fbank = config_.value().fbank;
  if (wave.NumChannels() != 1)
    wave = fbank.channel >= 0 ? SelectChannel(wave, fbank.channel) : MixChannels(wave);
  // Augmentation runs at the lower of the audio's and the features' sample rates. Noise then adds
  // no band that the speech lacks, and the SNR counts no band that the features lack.
  if (wave.sample_rate > fbank.frames.SampleRate())
    wave = Resample(wave, fbank.frames.SampleRate());
  return playback.distort(std::move(wave));
}

Matrix FeatureSource::Compute(Wave wave, const Playback &playback) const {
  return extractor_.value().Compute(Play(std::move(wave), playback));
}

Wave FeatureSource::ReadAudio(Index utterance, double speed) const {
  JEBENA_CHECK(FromAudio());
  const Utterance entry = dir_.utterances[utterance];
  const Playback playback{speed, [](Wave wave) { return wave; }};
  return Naming(entry, [&] { return Play(recordings_->Read(entry), playback); });
}

FrameSpan FeatureSource::ReadFrames(Index utterance, const Playback &playback) const {
  JEBENA_CHECK(FromAudio());
  const Utterance entry = dir_.utterances[utterance];
  return Naming(entry, [&] { return Frame(Play(recordings_->Read(entry), playback)); });
}

Matrix FeatureSource::Read(Index utterance, const Playback &playback) const {
  JEBENA_CHECK((playback.speed == 1 && !playback.distort) || FromAudio());
  const Utterance entry = dir_.utterances[utterance];
  return Naming(entry, [&] {
    Matrix features = FromAudio() ? Compute(recordings_->Read(entry), playback)
                                  : ReadObject<Matrix>(entry.location);
    if (features.NumRows() == 0) return Matrix(0, dim_);
    CheckDim(features.NumCols(), entry.location);
    CheckFinite(features, entry.location);
    return features;
  });
}

void FeatureSource::CheckDim(Index dim, const std::string &location) const {
  if (dim == dim_) return;
  JEBENA_ERROR << "The features at " << location << " have " << dim << " columns, but "
               << (config_ ? SettingsOnOneLine(*config_) + " give " : "the directory's first have ")
               << dim_ << ".";
}

}  // namespace jebena
