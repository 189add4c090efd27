#include "serve/metrics.h"

#include <fmt/format.h>
#include <unistd.h>

#include <ctime>
#include <fstream>

namespace jebena {
namespace {

Index ResidentBytes() {
  Index num_pages = 0, num_resident = 0;
  std::ifstream("/proc/self/statm") >> num_pages >> num_resident;
  return num_resident * sysconf(_SC_PAGESIZE);
}

const char *LabelOf(Metrics::Work work) {
  return work == Metrics::Work::kUpload ? R"(kind="upload")" : R"(kind="stream")";
}

}  // namespace

void Metrics::CountRequest(const std::string &route, int status) {
  const std::lock_guard lock(mutex_);
  ++requests_[{route, status}];
}

void Metrics::CountAudio(Work work, double audio_seconds, double seconds_taken) {
  const std::lock_guard lock(mutex_);
  Totals &totals = totals_.at(work);
  totals.audio_seconds += audio_seconds;
  totals.seconds_taken += seconds_taken;
  ++totals.count;
  for (Index i = 0; i < Size(kBuckets); ++i) totals.within[i] += seconds_taken <= kBuckets[i];
}

std::string Metrics::Text() const {
  std::string text, name;
  const auto begin = [&](const char *metric, const char *type, const char *help) {
    name = metric;
    text += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type);
  };
  const auto add = [&](const char *suffix, const std::string &labels, auto value) {
    text +=
        fmt::format("{}{}{} {}\n", name, suffix, labels.empty() ? "" : "{" + labels + "}", value);
  };
  const std::lock_guard lock(mutex_);
  begin("jebena_requests_total", "counter", "Requests that have ended.");
  for (const auto &[key, count] : requests_)
    add("", fmt::format(R"(route="{}",code="{}")", key.first, key.second), count);
  begin("jebena_active", "gauge", "Uploads and streams that are under way.");
  add("", LabelOf(Work::kUpload), num_uploads.load());
  add("", LabelOf(Work::kStream), num_streams.load());
  begin("jebena_audio_seconds_total", "counter", "Audio that has been decoded.");
  for (const auto &[work, totals] : totals_) add("", LabelOf(work), totals.audio_seconds);
  begin("jebena_decoding_seconds", "histogram", "From having audio to having its words.");
  for (const auto &[work, totals] : totals_) {
    for (Index i = 0; i < Size(kBuckets); ++i)
      add("_bucket", fmt::format(R"({},le="{}")", LabelOf(work), kBuckets[i]), totals.within[i]);
    add("_bucket", fmt::format(R"({},le="+Inf")", LabelOf(work)), totals.count);
    add("_sum", LabelOf(work), totals.seconds_taken);
    add("_count", LabelOf(work), totals.count);
  }
  begin("process_cpu_seconds_total", "counter", "Processor time.");
  add("", "", static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  begin("process_resident_memory_bytes", "gauge", "Resident memory.");
  add("", "", ResidentBytes());
  return text;
}

}  // namespace jebena
