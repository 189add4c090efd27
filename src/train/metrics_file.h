#pragma once

#include <chrono>
#include <string>
#include <utility>
#include <vector>

#include "base/index.h"

namespace jebena {

// metrics.jsonl: one JSON object a step, each appended whole.
class MetricsFile {
 public:
  using Fields = std::vector<std::pair<const char *, double>>;

  // Keeps the lines of steps up to `last_step`; later ones, from a run that died, will be redone.
  MetricsFile(std::string path, Index last_step);
  ~MetricsFile();
  MetricsFile(const MetricsFile &) = delete;
  MetricsFile &operator=(const MetricsFile &) = delete;

  // A value that is not finite is written as null. The line ends with `elapsed_seconds`, the time
  // since this object was made.
  void Append(Index step, const Fields &fields);
  // Adds fields to the end of the last line, in place of those that an earlier call added. Does
  // nothing unless that is the line of `step`, as when the user has removed the file.
  void Amend(Index step, const Fields &fields);

 private:
  [[noreturn]] void Fail() const;

  std::string path_;
  int descriptor_ = -1;
  Index size_ = 0;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace jebena
