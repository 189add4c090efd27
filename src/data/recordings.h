#pragma once

#include <exception>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>

#include "audio/audio_file.h"
#include "data/dir/data_dir.h"
#include "data/paged_wave.h"

namespace jebena {

// What a recording's header says.
struct RecordingInfo {
  Index num_samples = 0, num_channels = 0;
  int sample_rate = 0;
  bool is_cut_off = false;

  static RecordingInfo Of(const AudioFile &file);
  double Seconds() const { return static_cast<double>(num_samples) / sample_rate; }
  // The segment's first sample, and the one after its last. Throws if it lies beyond a recording
  // that is whole; one that is cut off gives what it has.
  std::pair<Index, Index> SampleRange(const Segment &segment, const std::string &location) const;
};

// Opens audio that will be opened again, so not standard input or a FIFO.
AudioFile OpenRecording(const std::string &location);

// Fetches utterances' audio. A recording in which segments cannot be found quickly and exactly,
// such as an MP3 or a command's output, is decoded once, from its start, into a cache on disk. So a
// segment's samples do not depend on the order of reading. Thread-safe.
class Recordings {
 public:
  struct Length {
    Index num_samples = 0;
    int sample_rate = 0;
  };

  // The cache takes `cache_bytes` or half of the free disk at most, unless the recordings being
  // read at one moment need more.
  explicit Recordings(Index cache_bytes) : cache_bytes_(cache_bytes) {}

  // Of the utterance's whole recording.
  RecordingInfo Describe(const Utterance &utterance);
  Length Measure(const Utterance &utterance);
  Wave Read(const Utterance &utterance);

 private:
  struct Recording {
    std::mutex mutex;  // Held while opening.
    std::optional<RecordingInfo> info;
    std::exception_ptr failure;  // Of a command, which is not waited for again for each segment.
    // These are guarded by the mutex of Recordings.
    std::shared_ptr<const PagedWave> samples;
    std::list<std::shared_ptr<Recording>>::iterator place;  // In recent_, if there are samples.
    bool was_evicted = false;
  };

  std::shared_ptr<Recording> Find(const std::string &location);
  AudioFile Open(const Utterance &utterance, Recording *recording);
  Wave ReadSegment(const Utterance &utterance, const Segment &segment);
  std::shared_ptr<const PagedWave> FindSamples(Recording *recording);
  std::shared_ptr<const PagedWave> Cache(const AudioFile &file,
                                         const std::shared_ptr<Recording> &recording);
  void MakeRoom(const PageFile *pages, Index num_bytes);

  std::mutex mutex_;
  Index cache_bytes_;
  std::optional<PageFile> pages_;
  // By location. Those that are cheap to open again are left out, as there may be millions.
  std::unordered_map<std::string, std::shared_ptr<Recording>> recordings_;
  // By the hash of a location, its number of samples when it was first opened for a segment.
  std::unordered_map<std::size_t, Index> lengths_;
  std::list<std::shared_ptr<Recording>> recent_;  // The latest first.
  bool has_warned_ = false;
};

}  // namespace jebena
