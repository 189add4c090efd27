#include "recognizer/engine/inputs.h"

#include <algorithm>
#include <atomic>
#include <memory>

#include "audio/audio_stream.h"
#include "audio/channel_mixer.h"
#include "data/model_input.h"
#include "data/recordings.h"
#include "feat/feature_stream.h"
#include "io/wild_values.h"

namespace jebena {
namespace {

std::atomic<bool> warns_of_each_input{false};

class AudioFrames {
 public:
  AudioFrames(WaveBlocks read, std::string name, ChannelChoice channel, const FeatureConfig &config)
      : read_(std::move(read)),
        name_(std::move(name)),
        channel_(std::move(channel)),
        config_(config) {}

  AudioBlock Next() {
    const std::optional<Wave> wave = read_();
    if (!wave && streams_.empty())
      return {{FrameSpan{{config_.fbank.frames.SampleRate(), Matrix(1, 0)}}}, /*is_last=*/true};
    if (streams_.empty()) {
      WarnIfNarrowBand(name_, wave->sample_rate, config_);
      no_samples_ = {wave->sample_rate, Matrix(wave->NumChannels(), 0)};
    }
    AudioBlock block{{}, /*is_last=*/!wave};
    const std::vector<Wave> signals = SignalsOf(wave ? *wave : no_samples_, block.is_last);
    for (Index i = 0; i < Size(signals); ++i) {
      if (i == Size(streams_)) streams_.emplace_back(config_.fbank, signals[i].sample_rate);
      block.signals.push_back(
          streams_[i].Accept(signals[i].samples.Data(), signals[i].NumSamples(), block.is_last));
    }
    return block;
  }

 private:
  std::vector<Wave> SignalsOf(const Wave &wave, bool is_last) {
    try {
      if (!channel_.IsMix()) return channel_.Apply(wave);
      // The model's settings may name a channel.
      if (config_.fbank.channel >= 0 && wave.NumChannels() > 1)
        return {SelectChannel(wave, config_.fbank.channel)};
      return {mixer_.Accept(wave, is_last)};
    } catch (const Error &error) {
      JEBENA_ERROR << name_ << ": " << error.what();
    }
  }

  WaveBlocks read_;
  std::string name_;
  ChannelChoice channel_;
  const FeatureConfig &config_;
  ChannelMixer mixer_;
  Wave no_samples_;
  std::vector<FrameStream> streams_;
};

template <class... Arguments>
std::function<AudioBlock()> FramesOfAudio(const Arguments &...arguments) {
  return [frames = std::make_shared<AudioFrames>(arguments...)] { return frames->Next(); };
}

InputOpener OpenerOfAudio(const std::function<std::function<AudioBlock()>(Index)> &open_audio,
                          const FeatureConfig &config) {
  InputOpener open = [open_audio, &config](Index i) {
    return
        [&config, read = open_audio(i), streams = std::make_shared<std::vector<SpanFeatures>>()] {
          const AudioBlock audio = read();
          FeatureBlock block{{}, audio.is_last};
          for (Index s = 0; s < Size(audio.signals); ++s) {
            if (s == Size(*streams)) streams->emplace_back(config);
            block.signals.push_back((*streams)[s].Accept(audio.signals[s], audio.is_last));
          }
          return block;
        };
  };
  open.audio = open_audio;
  return open;
}

// Gives use(the utterance's audio). FeatureSource::Read would not tell the audio's rate.
template <class Use>
auto WithAudioOf(const Utterance &utterance, const FeatureSource &source, Recordings *recordings,
                 const Use &use) {
  try {
    Wave wave = recordings->Read(utterance);
    WarnIfNarrowBand(utterance.id, wave.sample_rate, source.Config().value());
    return use(std::move(wave));
  } catch (const Error &error) {
    Rethrow(error, "Utterance " + utterance.id + ": " + error.what());
  }
}

Matrix FeaturesOfUtterance(const Utterance &utterance, const FeatureSource &source,
                           Recordings *recordings) {
  return WithAudioOf(utterance, source, recordings, [&](Wave wave) {
    Matrix features = source.Compute(std::move(wave));
    if (features.NumRows() == 0) return Matrix(0, source.Dim());
    CheckFinite(features, utterance.location);
    return features;
  });
}

AudioBlock FramesOfUtterance(const Utterance &utterance, const FeatureSource &source,
                             Recordings *recordings) {
  AudioBlock block{{}, /*is_last=*/true};
  block.signals.push_back(WithAudioOf(utterance, source, recordings,
                                      [&](Wave wave) { return source.Frame(std::move(wave)); }));
  return block;
}

std::vector<float> NoMean(Index /*input*/) { return {}; }

}  // namespace

void AudioOptions::Register(OptionSet *options) {
  channel.Register(options);
  raw.Register(options);
}

Inputs InputsOfFiles(const std::vector<std::string> &paths, const AudioOptions &options,
                     const FeatureConfig &config) {
  options.channel.Check();
  options.raw.Check();
  const auto name = [&](Index i) { return paths[i] == "-" ? "standard input" : paths[i]; };
  const auto open = [&, name](Index i) {
    return FramesOfAudio(OpenAudioStream(paths[i], options.raw, options.ends_at_interrupt), name(i),
                         options.channel, config);
  };
  return {Size(paths), name, OpenerOfAudio(open, config), NoMean,
          std::any_of(paths.begin(), paths.end(), IsLiveInput)};
}

Inputs InputsOfBlocks(const WaveBlocks &read, const std::string &name,
                      const FeatureConfig &config) {
  const auto open = [=, &config](Index) {
    return FramesOfAudio(read, name, ChannelChoice(), config);
  };
  return {1, [=](Index) { return name; }, OpenerOfAudio(open, config), NoMean};
}

Inputs InputsOfSamples(const float *samples, Index count, int sample_rate,
                       const FeatureConfig &config) {
  CheckSampleRate(sample_rate);
  CheckSamples(samples, count);
  const WaveBlocks read = [=, begin = Index{0}]() mutable -> std::optional<Wave> {
    if (begin == count) return std::nullopt;
    Wave block{sample_rate, Matrix(1, std::min<Index>(count - begin, 1 << 17))};
    std::copy_n(samples + begin, block.NumSamples(), block.samples.Data());
    begin += block.NumSamples();
    return block;
  };
  return InputsOfBlocks(read, "the samples", config);
}

Inputs InputsOfDir(const DataDir &dir, const Model &model, const std::string &model_path) {
  FeatureSource source(dir, model.features);
  if (source.Dim() != model.FeatureDim())
    JEBENA_ERROR << "The features of " << dir.path << " have " << source.Dim() << " columns, but "
                 << model_path << " takes " << model.FeatureDim() << ".";
  const auto input = std::make_shared<const ModelInput>(std::move(source), model.transform);
  const auto recordings = std::make_shared<Recordings>(dir.audio_cache_bytes);
  const auto read = [input, recordings](Index u) {
    const FeatureSource &features = input->Source();
    if (!features.FromAudio()) return features.Read(u);
    return FeaturesOfUtterance(features.Dir().utterances[u], features, recordings.get());
  };
  InputOpener open = [read](Index u) {
    return [read, u] { return FeatureBlock{{read(u)}, /*is_last=*/true}; };
  };
  if (input->Source().FromAudio()) {
    open.audio = [input, recordings](Index u) {
      return [input, recordings, u] {
        const FeatureSource &features = input->Source();
        return FramesOfUtterance(features.Dir().utterances[u], features, recordings.get());
      };
    };
  }
  return {Size(dir.utterances), [&](Index u) { return dir.utterances[u].id; }, open,
          [input](Index u) { return input->SpeakerMean(u); }};
}

void WarnIfNarrowBand(const std::string &name, int sample_rate, const FeatureConfig &config) {
  constexpr int kWideBandRate = 16000;
  constexpr double kLeastShare = 0.8;
  const double high = config.fbank.mel.high_freq;
  const double top = high > 0 ? high : config.fbank.frames.SampleRate() / 2.0 + high;
  if (sample_rate >= kWideBandRate || sample_rate / 2.0 >= kLeastShare * top) return;
  static std::atomic<bool> has_warned{false};
  if (!warns_of_each_input && has_warned.exchange(true)) return;
  JEBENA_WARN << "The audio of " << name << " is narrow-band, at " << sample_rate
              << " Hz, but the model takes " << config.fbank.frames.SampleRate()
              << " Hz. Expect more errors, unless it was trained on such audio too."
              << (warns_of_each_input ? "" : " Other inputs like it are not reported.");
}

void WarnOfEachNarrowBandInput() { warns_of_each_input = true; }

void CheckSampleRate(int sample_rate) {
  if (sample_rate < kMinSampleRate || sample_rate > kMaxSampleRate)
    JEBENA_ERROR << "The sample rate is " << sample_rate << " Hz, but must be from "
                 << kMinSampleRate << " to " << kMaxSampleRate << ".";
}

void CheckSamples(const float *samples, Index count) {
  if (samples == nullptr && count > 0) JEBENA_ERROR << "The samples are a null pointer.";
  if (const Index i = FindWildValue(samples, count, kMaxAmplitude); i >= 0)
    JEBENA_ERROR << "Sample " << i << " is " << samples[i] << ", but full scale is 1.";
}

}  // namespace jebena
