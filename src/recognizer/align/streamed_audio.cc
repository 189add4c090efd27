#include "recognizer/align/streamed_audio.h"

#include <algorithm>
#include <utility>

#include "base/shell_command.h"

namespace jebena {
namespace {

WaveBlocks BlocksOfUtterance(const Utterance &utterance, Recordings *recordings) {
  constexpr double kLongestReadWhole = 120;  // Seconds. Longer segments are too few to seek for.
  const Segment segment = utterance.segment.value_or(Segment());
  if (segment.end >= 0 && segment.end - segment.start <= kLongestReadWhole)
    return [wave = std::optional(recordings->Read(utterance))]() mutable {
      return std::exchange(wave, std::nullopt);
    };
  const UtteranceScope scope(utterance.id);
  const AudioFile file = OpenRecording(utterance.location);
  const std::pair<Index, Index> range =
      RecordingInfo::Of(file).SampleRange(segment, utterance.location);
  const bool is_mixed = utterance.channel == kMixedChannels ||
                        (utterance.may_be_extracted && file.NumChannels() == 1);
  const int channel = is_mixed ? kMixedChannels : utterance.channel;
  return [=, read = file.Blocks(), position = Index{0}]() mutable -> std::optional<Wave> {
    while (position < range.second) {
      const std::optional<Wave> block = read();
      if (!block) break;
      const Index first = std::max<Index>(range.first - position, 0),
                  end = std::min(range.second - position, block->NumSamples());
      position += block->NumSamples();
      if (first >= end) continue;
      Wave part{block->sample_rate, Matrix(block->NumChannels(), end - first)};
      for (Index c = 0; c < part.NumChannels(); ++c)
        std::copy_n(block->samples.Row(c) + first, end - first, part.samples.Row(c));
      return is_mixed ? part : SelectChannel(part, channel);
    }
    return std::nullopt;
  };
}

}  // namespace

std::function<FeatureBlock()> StreamUtterance(const Utterance &utterance, Recordings *recordings,
                                              const FeatureConfig &config) {
  return [=, &config, read = std::function<FeatureBlock()>()]() mutable {
    try {
      if (!read)
        read =
            InputsOfBlocks(BlocksOfUtterance(utterance, recordings), utterance.id, config).open(0);
      return read();
    } catch (const Error &error) {
      Rethrow(error, "Utterance " + utterance.id + ": " + error.what());
    }
  };
}

}  // namespace jebena
