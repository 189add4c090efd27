#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/index.h"

namespace jebena {

// A file of records that only grows, so that a process may be killed at any moment. Each record has
// its size and a checksum before it. Opening the file cuts off the first damaged one and all after.
class RecordLog {
 public:
  // Makes the file if need be.
  explicit RecordLog(std::string path);
  ~RecordLog();
  RecordLog(const RecordLog &) = delete;
  RecordLog &operator=(const RecordLog &) = delete;

  Index NumRecords() const { return Size(starts_) - 1; }
  std::string Read(Index record) const;
  void Append(std::string_view bytes);
  // Keeps the first so many.
  void Truncate(Index num_records);

 private:
  // Fewer bytes if the file ends first.
  std::string ReadAt(Index at, Index count) const;

  std::string path_;
  int descriptor_;
  std::vector<Index> starts_{0};  // Of each record, and of the next.
};

}  // namespace jebena
