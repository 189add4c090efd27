#include "data/augment/sound_library.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "audio/resample.h"
#include "base/counted.h"
#include "base/duration_text.h"
#include "base/error.h"
#include "base/files.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "base/strings.h"
#include "data/audio_listing.h"
#include "data/dir/location.h"

namespace jebena {
namespace {

// `count` samples of a mono wave, from `first` on, wrapping around at its end.
Wave Looped(const Wave &wave, Index first, Index count) {
  Wave result{wave.sample_rate, Matrix(1, count)};
  for (Index t = 0; t < count; ++t)
    result.samples(0, t) = wave.samples(0, (first + t) % wave.NumSamples());
  return result;
}

}  // namespace

SoundLibrary::SoundLibrary(std::string option, const std::string &sources, Index cache_bytes)
    : option_(std::move(option)), recordings_(cache_bytes) {
  try {
    for (const std::string &path : FileExists(sources) ? std::vector{sources} : Split(sources, ','))
      if (!Trim(path).empty()) sources_.push_back(Measure(std::string(Trim(path))));
    if (sources_.empty()) JEBENA_ERROR << Quoted(sources) << " names no audio.";
  } catch (const Error &error) {
    Rethrow(error, "--" + option_ + ": " + error.what());
  }
}

SoundLibrary::Source SoundLibrary::Measure(const std::string &path) const {
  Source source{ListAudio(path), {}};
  const Index count = Size(source.utterances);
  std::vector<Recordings::Length> lengths(count);
  std::vector<std::string> faults(count);
  Progress progress("Measuring " + path, count);
  ParallelFor(count, 1, [&](Index begin, Index end) {
    for (Index u = begin; u < end; ++u) {
      try {
        Utterance utterance = source.utterances[u];
        utterance.segment = utterance.segment.value_or(Segment());  // So a command runs just once.
        lengths[u] = recordings_.Measure(utterance);
        if (lengths[u].num_samples == 0) JEBENA_ERROR << utterance.location << " has no samples.";
      } catch (const Error &error) {
        ThrowIfMachineIsAtFault("", error, source.utterances.Location(u));
        faults[u] = error.what();
      }
      progress.Advance();
    }
  });
  double seconds = 0;
  for (Index u = 0; u < count; ++u) {
    if (!faults[u].empty()) continue;
    seconds += static_cast<double>(lengths[u].num_samples) / lengths[u].sample_rate;
    source.sounds.push_back({u, lengths[u], seconds});
  }
  if (source.sounds.empty()) JEBENA_ERROR << path << " has no usable audio. " << faults[0];
  for (const std::string &fault : faults) {
    if (!fault.empty()) JEBENA_WARN << "Leaving out a recording of --" << option_ << ". " << fault;
  }
  return source;
}

std::optional<Wave> SoundLibrary::Read(const Source &source, const Sound &sound, Index first,
                                       Index count) const {
  Utterance utterance = source.utterances[sound.utterance];
  const double rate = sound.length.sample_rate;
  const double start =
      std::round(utterance.segment.value_or(Segment()).start * rate) + static_cast<double>(first);
  utterance.segment = Segment{start / rate, (start + static_cast<double>(count)) / rate};
  try {
    Wave wave = recordings_.Read(utterance);
    if (wave.NumSamples() == 0 || wave.sample_rate != sound.length.sample_rate)
      JEBENA_ERROR << utterance.location << " is not as its header said.";
    return wave;
  } catch (const Error &error) {
    ThrowIfMachineIsAtFault("--" + option_ + ": ", error, utterance.location);
    const std::lock_guard lock(mutex_);
    if (reported_.insert(&sound).second)
      JEBENA_WARN << "Going on without a recording of --" << option_ << ". " << error.what();
    return std::nullopt;
  }
}

std::optional<Wave> SoundLibrary::DrawStretch(Index num_samples, int sample_rate,
                                              RandomKey key) const {
  const Source &source = sources_[key.Below(Size(sources_), 0)];
  const double moment = key.Uniform(1) * source.sounds.back().seconds_through;
  const Sound &sound =
      *std::partition_point(source.sounds.begin(), source.sounds.end() - 1,
                            [&](const Sound &other) { return other.seconds_through <= moment; });
  const Index length = sound.length.num_samples;
  const Index needed = ResampledLength(num_samples, sample_rate, sound.length.sample_rate) + 1;
  const bool is_short = length < needed;
  const std::optional<Wave> wave =
      is_short ? Read(source, sound, 0, length)
               : Read(source, sound, key.Below(length - needed + 1, 2), needed);
  if (!wave) return std::nullopt;
  const Wave stretch = Looped(MixChannels(*wave), is_short ? key.Below(length, 2) : 0, needed);
  return Looped(Resample(stretch, sample_rate), 0, num_samples);
}

std::optional<Wave> SoundLibrary::DrawStart(double max_seconds, int sample_rate,
                                            RandomKey key) const {
  const Source &source = sources_[key.Below(Size(sources_), 0)];
  const Sound &sound = source.sounds[key.Below(Size(source.sounds), 1)];
  const Index limit = std::llround(max_seconds * sound.length.sample_rate);
  const std::optional<Wave> wave =
      Read(source, sound, 0, std::min(sound.length.num_samples, limit));
  if (!wave) return std::nullopt;
  return Resample(SelectChannel(*wave, key.Below(wave->NumChannels(), 2)), sample_rate);
}

std::uint64_t SoundLibrary::Hash() const {
  RandomKey hash;
  for (const Source &source : sources_) {
    hash = hash.With(Size(source.sounds));
    for (const Sound &sound : source.sounds)
      hash = hash.With(sound.length.num_samples).With(sound.length.sample_rate);
  }
  return hash.Bits(0);
}

std::string SoundLibrary::Summary() const {
  Index count = 0;
  double seconds = 0;
  for (const Source &source : sources_) {
    count += Size(source.sounds);
    seconds += source.sounds.back().seconds_through;
  }
  return Counted(count, "recording") + " (" + DurationText(seconds) + ")";
}

}  // namespace jebena
