#include "recognizer/audio_sources.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "audio/audio_stream.h"

namespace jebena {
namespace {

using FeatureReader = std::function<FeatureBlock()>;

FeatureReader ReaderOfFile(const std::string &path, const AudioOptions &options,
                           const FeatureConfig &config) {
  const std::vector<std::string> paths{path};
  return InputsOfFiles(paths, options, config).open(0);
}

FeatureReader ReaderOfMono(const float *samples, Index count, int sample_rate,
                           const FeatureConfig &config) {
  return InputsOfSamples(samples, count, sample_rate, config).open(0);
}

// The mono signals that a file with these samples would stand for.
std::vector<Wave> SignalsOfSamples(const AudioSource &source, const ChannelChoice &choice,
                                   const FeatureConfig &config) {
  constexpr int kMaxChannels = 1024;
  if (source.num_channels < 1 || source.num_channels > kMaxChannels)
    JEBENA_ERROR << "The samples have " << source.num_channels << " channels, but must have from 1 "
                 << "to " << kMaxChannels << ".";
  const auto count = static_cast<Index>(source.count);
  CheckSampleRate(source.sample_rate);
  CheckSamples(source.samples, count * source.num_channels);
  Wave wave{source.sample_rate, Matrix(source.num_channels, count)};
  for (Index t = 0; t < count; ++t)
    for (Index c = 0; c < source.num_channels; ++c)
      wave.samples(c, t) = source.samples[t * source.num_channels + c];
  if (choice.IsMix() && config.fbank.channel >= 0)
    return {SelectChannel(wave, config.fbank.channel)};
  return choice.Apply(wave);
}

FeatureReader ReaderOfSamples(const AudioSource &source, const ChannelChoice &choice,
                              const FeatureConfig &config) {
  if (source.num_channels == 1 && choice.IsMix())
    return ReaderOfMono(source.samples, source.count, source.sample_rate, config);
  const auto signals =
      std::make_shared<const std::vector<Wave>>(SignalsOfSamples(source, choice, config));
  std::vector<FeatureReader> readers;
  for (const Wave &signal : *signals)
    readers.push_back(
        ReaderOfMono(signal.samples.Data(), signal.NumSamples(), signal.sample_rate, config));
  return [signals, readers] {  // The signals have one length, and so end together.
    FeatureBlock all{};
    for (const FeatureReader &read : readers) {
      FeatureBlock block = read();
      all.signals.push_back(std::move(block.signals.front()));
      all.is_last = block.is_last;
    }
    return all;
  };
}

}  // namespace

Inputs InputsOfSources(const std::vector<AudioSource> &sources, const AudioOptions &options,
                       const FeatureConfig &config, const CancelFlag *cancel) {
  options.channel.Check();
  options.raw.Check();
  const auto name = [&sources](Index i) -> std::string {
    if (sources[i].path) return *sources[i].path == "-" ? "standard input" : *sources[i].path;
    return sources.size() == 1 ? "the samples" : "the samples of input " + std::to_string(i);
  };
  const auto open = [&sources, &options, &config, cancel](Index i) -> FeatureReader {
    ThrowIfCancelled(cancel);
    const AudioSource &source = sources[i];
    return [cancel, read = source.path ? ReaderOfFile(*source.path, options, config)
                                       : ReaderOfSamples(source, options.channel, config)] {
      ThrowIfCancelled(cancel);
      return read();
    };
  };
  const auto is_live = [](const AudioSource &source) {
    return source.path && IsLiveInput(*source.path);
  };
  return {Size(sources), name, open, [](Index) { return std::vector<float>(); },
          std::any_of(sources.begin(), sources.end(), is_live)};
}

void ThrowIfCancelled(const CancelFlag *cancel) {
  if (cancel != nullptr && *cancel) throw Cancelled();
}

}  // namespace jebena
