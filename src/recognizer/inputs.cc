#include "recognizer/inputs.h"

#include <algorithm>
#include <memory>

#include "audio/audio_stream.h"
#include "base/option_range.h"
#include "base/option_set.h"
#include "data/model_input.h"
#include "feat/feature_stream.h"
#include "io/wild_values.h"

namespace jebena {
namespace {

class AudioFeatures {
 public:
  AudioFeatures(WaveBlocks read, std::string name, ChannelChoice channel,
                const FeatureConfig &config)
      : read_(std::move(read)),
        name_(std::move(name)),
        channel_(std::move(channel)),
        config_(config) {}

  FeatureBlock Next() {
    const std::optional<Wave> wave = read_();
    FeatureBlock block{{}, !wave};
    if (!wave && streams_.empty()) block.signals.emplace_back(0, config_.Dim());
    if (!wave) {
      for (FeatureStream &stream : streams_) block.signals.push_back(stream.Accept({}, 0, true));
      return block;
    }
    const std::vector<Wave> signals = SignalsOf(*wave);
    for (Index i = 0; i < Size(signals); ++i) {
      if (i == Size(streams_)) streams_.emplace_back(config_, wave->sample_rate);
      block.signals.push_back(
          streams_[i].Accept(signals[i].samples.Data(), wave->NumSamples(), false));
    }
    return block;
  }

 private:
  std::vector<Wave> SignalsOf(const Wave &wave) const {
    try {
      // The model's settings may name a channel.
      if (channel_.IsMix() && config_.fbank.channel >= 0 && wave.NumChannels() > 1)
        return {SelectChannel(wave, config_.fbank.channel)};
      return channel_.Apply(wave);
    } catch (const Error &error) {
      JEBENA_ERROR << name_ << ": " << error.what();
    }
  }

  WaveBlocks read_;
  std::string name_;
  ChannelChoice channel_;
  const FeatureConfig &config_;
  std::vector<FeatureStream> streams_;
};

template <class... Arguments>
std::function<FeatureBlock()> FeaturesOfAudio(const Arguments &...arguments) {
  return [features = std::make_shared<AudioFeatures>(arguments...)] { return features->Next(); };
}

std::vector<float> NoMean(Index /*input*/) { return {}; }

}  // namespace

void AudioOptions::Register(OptionSet *options) {
  channel.Register(options);
  options->Register("raw-sample-rate", &raw_sample_rate,
                    "Above 0: the audio is 16-bit little-endian mono at this rate, with no header");
}

Inputs InputsOfFiles(const std::vector<std::string> &paths, const AudioOptions &options,
                     const FeatureConfig &config) {
  options.channel.Check();
  if (options.raw_sample_rate != 0)
    CheckOptionRange("raw-sample-rate", options.raw_sample_rate, kMinSampleRate, kMaxSampleRate);
  const auto name = [&](Index i) { return paths[i] == "-" ? "standard input" : paths[i]; };
  const auto open = [&, name](Index i) {
    return FeaturesOfAudio(
        OpenAudioStream(paths[i], options.raw_sample_rate, options.ends_at_interrupt), name(i),
        options.channel, config);
  };
  return {Size(paths), name, open, NoMean, std::any_of(paths.begin(), paths.end(), IsLiveInput)};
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
  const auto name = [](Index) { return std::string("the samples"); };
  return {1, name,
          [=, &config](Index) { return FeaturesOfAudio(read, name(0), ChannelChoice(), config); },
          NoMean};
}

Inputs InputsOfDir(const DataDir &dir, const Model &model, const std::string &model_path) {
  FeatureSource source(dir, model.features);
  if (source.Dim() != model.FeatureDim())
    JEBENA_ERROR << "The features of " << dir.path << " have " << source.Dim() << " columns, but "
                 << model_path << " takes " << model.FeatureDim() << ".";
  const auto input = std::make_shared<const ModelInput>(std::move(source), model.transform);
  const auto open = [input](Index u) {
    return [input, u] { return FeatureBlock{{input->Source().Read(u)}, /*is_last=*/true}; };
  };
  return {Size(dir.utterances), [&](Index u) { return dir.utterances[u].id; }, open,
          [input](Index u) { return input->SpeakerMean(u); }};
}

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
