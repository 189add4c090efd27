#include "data/recordings.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/shell_command.h"

namespace jebena {
namespace {

bool IsCommand(const std::string &location) {
  return InputName::Parse(location).kind == InputName::Kind::kCommand;
}

}  // namespace

RecordingInfo RecordingInfo::Of(const AudioFile &file) {
  return {file.NumSamples(), file.NumChannels(), file.SampleRate(), file.IsCutOff()};
}

std::pair<Index, Index> RecordingInfo::SampleRange(const Segment &segment,
                                                   const std::string &location) const {
  if (!is_cut_off) segment.CheckFits(Seconds(), location);
  const auto sample_at = [&](double seconds) {
    return std::min<Index>(std::llround(seconds * sample_rate), num_samples);
  };
  return {sample_at(segment.start), segment.end < 0 ? num_samples : sample_at(segment.end)};
}

AudioFile OpenRecording(const std::string &location) {
  if (location == "-" || IsFifo(location))
    JEBENA_ERROR << location
                 << " can be read only once. Use a file, or a command that ends in '|'.";
  return AudioFile::Open(location);
}

RecordingInfo Recordings::Describe(const Utterance &utterance) {
  if (!utterance.segment) {
    const UtteranceScope scope(utterance.id);
    return RecordingInfo::Of(OpenRecording(utterance.location));
  }
  const std::shared_ptr<Recording> recording = Find(utterance.location);
  const std::lock_guard lock(recording->mutex);
  if (const std::optional<RecordingInfo> &info = recording->info) return *info;
  const AudioFile file = Open(utterance, recording.get());
  // The command has run now, and its segments will be wanted.
  if (cache_bytes_ > 0 && IsCommand(utterance.location)) Cache(file, recording);
  return RecordingInfo::Of(file);
}

Recordings::Length Recordings::Measure(const Utterance &utterance) {
  const RecordingInfo info = Describe(utterance);
  const auto [begin, end] =
      info.SampleRange(utterance.segment.value_or(Segment()), utterance.location);
  return {end - begin, info.sample_rate};
}

Wave Recordings::Read(const Utterance &utterance) {
  const UtteranceScope scope(utterance.id);
  Wave wave =
      utterance.segment ? ReadSegment(utterance, *utterance.segment) : ReadWave(utterance.location);
  if (utterance.channel == kMixedChannels) return wave;  // The feature extractor mixes.
  if (utterance.may_be_extracted && wave.NumChannels() == 1) return wave;
  try {
    return SelectChannel(wave, utterance.channel);
  } catch (const Error &error) {
    JEBENA_ERROR << utterance.location << ": " << error.what();
  }
}

std::shared_ptr<Recordings::Recording> Recordings::Find(const std::string &location) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<Recording> &recording = recordings_[location];
  if (recording == nullptr) recording = std::make_shared<Recording>();
  return recording;
}

AudioFile Recordings::Open(const Utterance &utterance, Recording *recording) {
  if (recording->failure) std::rethrow_exception(recording->failure);
  try {
    const UtteranceScope scope(utterance.id);
    AudioFile file = OpenRecording(utterance.location);
    const std::lock_guard lock(mutex_);
    // Its segments' times would now mean other speech. A command may differ from run to run.
    const std::size_t key = std::hash<std::string>()(utterance.location);
    if (lengths_.emplace(key, file.NumSamples()).first->second != file.NumSamples() &&
        !IsCommand(utterance.location))
      JEBENA_MACHINE_ERROR << utterance.location << " changed while its segments were being read.";
    recording->info = RecordingInfo::Of(file);
    if (file.IsCheapToSeek()) recordings_.erase(utterance.location);
    return file;
  } catch (const Error &) {
    // One that has worked before is given another try.
    if (!recording->info && IsCommand(utterance.location))
      recording->failure = std::current_exception();
    throw;
  }
}

Wave Recordings::ReadSegment(const Utterance &utterance, const Segment &segment) {
  const std::shared_ptr<Recording> recording = Find(utterance.location);
  std::unique_lock lock(recording->mutex);
  std::shared_ptr<const PagedWave> samples = FindSamples(recording.get());
  std::optional<AudioFile> file;
  if (samples == nullptr) {
    file = Open(utterance, recording.get());
    if (!file->IsCheapToSeek()) samples = Cache(*file, recording);
  }
  const auto [begin, end] =
      recording->info.value_or(RecordingInfo()).SampleRange(segment, utterance.location);
  lock.unlock();
  return file && samples == nullptr ? file->Read(begin, end) : samples->Read(begin, end);
}

std::shared_ptr<const PagedWave> Recordings::FindSamples(Recording *recording) {
  const std::lock_guard lock(mutex_);
  if (recording->samples != nullptr) {
    recent_.splice(recent_.begin(), recent_, recording->place);
  } else if (recording->was_evicted && !std::exchange(has_warned_, true)) {
    JEBENA_WARN << "The recordings outgrow the audio cache (" << cache_bytes_ / 1e9
                << " GB, and at most half of the free space in $TMPDIR), so some are decoded "
                << "again. Raise --audio-cache-gb, store features, or convert them to FLAC.";
  }
  return recording->samples;
}

std::shared_ptr<const PagedWave> Recordings::Cache(const AudioFile &file,
                                                   const std::shared_ptr<Recording> &recording) {
  std::unique_lock lock(mutex_);
  PageFile &pages = pages_ ? *pages_ : pages_.emplace();
  lock.unlock();
  const auto samples = std::make_shared<PagedWave>(&pages, file.SampleRate(), file.NumChannels());
  file.ReadBlocks([&](const Wave &block) {
    MakeRoom(&pages, 4 * block.samples.NumElements() + 2 * PageFile::kPageSize);
    samples->Append(block);
  });
  samples->Finish();
  lock.lock();
  recording->samples = samples;
  recording->place = recent_.insert(recent_.begin(), recording);
  return samples;
}

// A recording that another thread is reading gives its pages back when that is done.
void Recordings::MakeRoom(const PageFile *pages, Index num_bytes) {
  const std::lock_guard lock(mutex_);
  const Index capacity = std::min(cache_bytes_, pages->FreeDiskBytes() / 2);
  while (!recent_.empty() && pages->BytesInUse() + num_bytes > capacity) {
    recent_.back()->samples.reset();
    recent_.back()->was_evicted = true;
    recent_.pop_back();
  }
}

}  // namespace jebena
