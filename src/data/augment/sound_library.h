#pragma once

#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/random.h"
#include "data/recordings.h"

namespace jebena {

// Noise recordings or room impulse responses, of any rate and length. Only their names and lengths
// are held in memory. One that cannot be read is named in one warning. Thread-safe.
class SoundLibrary {
 public:
  // `sources` is the value of --`option`: what ListAudio takes, or several with commas between.
  // Throws if one of them has no sound that can be read.
  SoundLibrary(std::string option, const std::string &sources, Index cache_bytes);

  // Each source is as likely as another to be drawn from, and the result is a function of the key.
  // Either gives nothing if the recording cannot be read after all.

  // A mono stretch. Longer recordings are likelier, and one that is too short is repeated.
  std::optional<Wave> DrawStretch(Index num_samples, int sample_rate, RandomKey key) const;
  // The start of one channel of any recording, for up to `max_seconds`.
  std::optional<Wave> DrawStart(double max_seconds, int sample_rate, RandomKey key) const;

  // Of the recordings' lengths and rates, in their order; files may move.
  std::uint64_t Hash() const;
  // Such as "70 recordings (5 min 48 s)".
  std::string Summary() const;

 private:
  struct Sound {
    Index utterance;
    Recordings::Length length;
    double seconds_through;  // Of this one and those before it in its source.
  };
  struct Source {
    UtteranceList utterances;
    std::vector<Sound> sounds;
  };

  Source Measure(const std::string &path) const;
  // Samples first..first+count-1, at the sound's own rate.
  std::optional<Wave> Read(const Source &source, const Sound &sound, Index first,
                           Index count) const;

  std::string option_;
  mutable Recordings recordings_;
  std::vector<Source> sources_;
  mutable std::mutex mutex_;
  mutable std::set<const Sound *> reported_;
};

}  // namespace jebena
