#include "data/model_input.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <limits>
#include <numeric>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/parallel.h"
#include "base/random.h"
#include "base/shell_command.h"
#include "data/augment/volume.h"
#include "data/dir/data_tables.h"
#include "data/dir/location.h"
#include "data/dir/speaker_stats.h"

namespace jebena {
namespace {

// Calls add(u, Moments(read(u))) for each utterance u in order, with the reading done in parallel.
// Stops soon after `enough_frames`. Returns the first error's message, or "".
std::string Accumulate(const std::vector<Index> &utterances, Index enough_frames,
                       const std::function<Matrix(Index)> &read,
                       const std::function<void(Index, const Moments &)> &add) {
  constexpr Index kBlockSize = 128;
  std::string first_error;
  Index num_frames = 0;
  for (Index first = 0; first < Size(utterances) && num_frames < enough_frames;
       first += kBlockSize) {
    const Index count = std::min(kBlockSize, Size(utterances) - first);
    std::vector<Moments> moments(count);
    std::vector<std::string> errors(count);
    ParallelFor(count, 1, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        try {
          moments[i] = Moments(read(utterances[first + i]));
        } catch (const MachineError &) {
          throw;
        } catch (const Error &error) {
          errors[i] = error.what();
        }
      }
    });
    for (Index i = 0; i < count; ++i) {
      add(utterances[first + i], moments[i]);
      num_frames += moments[i].NumFrames();
      if (first_error.empty()) first_error = errors[i];
    }
  }
  return first_error;
}

std::vector<Index> AllUtterances(const FeatureSource &source) {
  std::vector<Index> utterances(source.NumUtterances());
  std::iota(utterances.begin(), utterances.end(), 0);
  return utterances;
}

// The utterances whose ids hash lowest, so that the order of the files does not matter.
std::vector<Index> SampleUtterances(const FeatureSource &source, Index count) {
  std::vector<std::uint64_t> ranks(source.NumUtterances());
  for (Index u = 0; u < Size(ranks); ++u)
    ranks[u] = RandomKey().With(source.Dir().utterances.Id(u)).Bits(0);
  std::vector<Index> sample = AllUtterances(source);
  const auto end = sample.begin() + std::min(count, Size(sample));
  std::partial_sort(sample.begin(), end, sample.end(),
                    [&](Index a, Index b) { return ranks[a] < ranks[b]; });
  return {sample.begin(), end};
}

}  // namespace

ModelInput::ModelInput(FeatureSource source, InputTransform transform)
    : source_(std::move(source)), transform_(std::move(transform)) {
  try {
    transform_.Check(source_.Dim());
  } catch (const Error &error) {
    JEBENA_ERROR << source_.Dir().path << ": " << error.what();
  }
  if (transform_.NeedsSpeakerMeans()) ComputeSpeakerMeans();
}

ModelInput::ModelInput(FeatureSource source, const InputTransformOptions &options)
    : source_(std::move(source)), transform_{options, {}, {}} {
  options.Check();
  if (transform_.NeedsSpeakerMeans()) ComputeSpeakerMeans();
  if (transform_.NeedsStatistics()) EstimateStatistics();
}

Matrix ModelInput::Read(Index utterance, const Playback &playback, float decibels) const {
  Matrix features = source_.Read(utterance, playback);
  std::vector<float> mean = SpeakerMean(utterance);
  if (decibels != 0) {
    const VolumeChange change(source_.Config().value(), decibels);
    for (Index t = 0; t < features.NumRows(); ++t) change.Apply(features.Row(t));
    if (!mean.empty()) change.Apply(mean.data());
  }
  return transform_.Apply(std::move(features), mean);
}

void ModelInput::ReadSpeakerMeans() {
  const KeyedFile table = ReadValidTable(source_.Dir().path, "cmvn.scp");
  for (const Utterance &utterance : source_.Dir().utterances) {
    const KeyedFile::Line *line = table.Find(utterance.speaker);
    if (line == nullptr || speaker_means_.count(utterance.speaker) > 0) continue;
    const UtteranceScope scope(utterance.id);
    try {
      speaker_means_[utterance.speaker] = ReadStoredMean(std::string(line->Value()), source_.Dim());
    } catch (const Error &error) {
      ThrowIfMachineIsAtFault(table.Where(*line) + ": ", error, line->Value());
      JEBENA_ERROR << table.Where(*line) << ": " << error.what()
                   << " Compute the statistics again, or remove cmvn.scp.";
    }
  }
}

void ModelInput::ComputeSpeakerMeans() {
  if (!source_.FromAudio() && FileExists(source_.Dir().path + "/cmvn.scp")) ReadSpeakerMeans();
  std::vector<Index> remaining;
  for (Index u = 0; u < source_.NumUtterances(); ++u) {
    if (speaker_means_.count(source_.Dir().utterances[u].speaker) == 0) remaining.push_back(u);
  }
  std::unordered_map<std::string, Moments> speakers;
  Accumulate(
      remaining, std::numeric_limits<Index>::max(),
      [&](Index utterance) { return source_.Read(utterance); },
      [&](Index utterance, const Moments &moments) {
        speakers[source_.Dir().utterances[utterance].speaker].Add(moments);
      });
  for (const auto &[speaker, moments] : speakers) speaker_means_[speaker] = moments.Mean();
}

void ModelInput::EstimateStatistics() {
  const auto read = [&](Index utterance) {
    Matrix features = source_.Read(utterance);
    transform_.RemoveLocalMean(SpeakerMean(utterance), &features);
    return features;
  };
  Moments total;
  const std::string error = Accumulate(SampleUtterances(source_, kMaxSample), kEnoughFrames, read,
                                       [&](Index, const Moments &moments) { total.Add(moments); });
  if (total.NumFrames() == 0)
    JEBENA_ERROR << source_.Dir().path << " has no utterance with frames that can be read. "
                 << error;
  transform_.SetStatistics(total);
}

const std::vector<float> &ModelInput::SpeakerMean(Index utterance) const {
  static const std::vector<float> kNone;
  if (!transform_.NeedsSpeakerMeans()) return kNone;
  return speaker_means_.at(source_.Dir().utterances[utterance].speaker);
}

}  // namespace jebena
