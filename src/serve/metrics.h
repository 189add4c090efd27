#pragma once

#include <array>
#include <atomic>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "base/index.h"

namespace jebena {

// What /metrics tells. Thread-safe.
class Metrics {
 public:
  enum class Work { kUpload, kStream };

  // `route` is one of a few names of ours, never the client's text.
  void CountRequest(const std::string &route, int status);
  // A whole upload, or what a stream had sent when the server turned to it.
  void CountAudio(Work work, double audio_seconds, double seconds_taken);
  // In Prometheus's text format.
  std::string Text() const;

  std::atomic<int> num_uploads{0}, num_streams{0};

 private:
  static constexpr std::array kBuckets{0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0};

  struct Totals {
    double audio_seconds = 0, seconds_taken = 0;
    Index count = 0;
    std::array<Index, kBuckets.size()> within{};
  };

  mutable std::mutex mutex_;
  std::map<std::pair<std::string, int>, Index> requests_;
  std::map<Work, Totals> totals_{{Work::kUpload, {}}, {Work::kStream, {}}};
};

}  // namespace jebena
