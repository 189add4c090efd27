#pragma once

#include <mutex>
#include <vector>

#include "audio/temporary_file.h"
#include "audio/wave.h"

namespace jebena {

// A temporary file, allocated in pages. Thread-safe.
class PageFile {
 public:
  static constexpr Index kPageSize = 1 << 16;

  // What the file system had free at the start.
  Index FreeDiskBytes() const { return free_disk_bytes_; }
  Index BytesInUse() const;

  // Stores up to kPageSize bytes, and returns their page.
  Index Store(const void *bytes, Index size);
  void Load(Index page, void *bytes, Index size) const;
  void Release(Index page);

 private:
  TemporaryFile file_;
  Index free_disk_bytes_ = file_.FreeDiskBytes();
  mutable std::mutex mutex_;
  Index num_pages_ = 0;
  std::vector<Index> released_;
};

// A decoded recording in a PageFile, without loss: pages hold 16-bit samples where those are exact,
// and floats elsewhere. Once it is filled, any thread may read.
class PagedWave {
 public:
  PagedWave(PageFile *file, int sample_rate, Index num_channels);
  ~PagedWave();
  PagedWave(const PagedWave &) = delete;
  PagedWave &operator=(const PagedWave &) = delete;

  void Append(const Wave &block);
  // Call it after the last Append.
  void Finish();

  int SampleRate() const { return sample_rate_; }
  Index NumSamples() const { return num_stored_ / num_channels_; }
  // Samples begin..end-1, as far as there are any.
  Wave Read(Index begin, Index end) const;

 private:
  // Values are numbered with the channels interleaved.
  struct Page {
    Index place, first_value, num_values;
    bool is_int16;
  };

  void StorePage();
  std::vector<float> Load(const Page &page) const;

  PageFile *file_;
  int sample_rate_;
  Index num_channels_;
  std::vector<Page> pages_;
  Index num_stored_ = 0;
  std::vector<float> pending_;
};

}  // namespace jebena
