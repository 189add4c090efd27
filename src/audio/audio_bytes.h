#pragma once

#include <ctime>
#include <memory>
#include <string>
#include <string_view>

#include "base/index.h"

namespace jebena {

// The bytes of a recording, in a file or in memory. A file is read through its descriptor, since a
// mapping would raise SIGBUS if another program shortened it. Thread-safe.
class AudioBytes {
 public:
  // The path is taken literally. What is not a regular file is read into memory.
  static std::shared_ptr<const AudioBytes> Open(const std::string &path);
  explicit AudioBytes(std::string bytes) : copy_(std::move(bytes)), size_(Size(copy_)) {}
  // Takes over the descriptor of a regular file. `name` stands for it in messages.
  AudioBytes(int descriptor, std::string name);
  ~AudioBytes();
  AudioBytes(const AudioBytes &) = delete;
  AudioBytes &operator=(const AudioBytes &) = delete;

  // When it was opened.
  Index NumBytes() const { return size_; }
  // -1 for bytes in memory.
  int Descriptor() const { return descriptor_; }
  // Reads bytes that lie within NumBytes(), or throws a MachineError.
  void Read(Index at, Index count, char *destination) const;
  // Throws a MachineError if the file's size or time has changed. If it has not, all that was read
  // before the call belongs together.
  void CheckUnchanged() const;

 private:
  [[noreturn]] void Fail(int cause) const;
  [[noreturn]] void FailForChange() const;

  std::string name_, copy_;
  int descriptor_ = -1;
  Index size_ = 0;
  timespec time_{};
};

// Buffers one reader's small reads. The bytes must outlive it.
class ByteWindow {
 public:
  explicit ByteWindow(const AudioBytes &bytes) : bytes_(bytes) {}

  Index NumBytes() const { return bytes_.NumBytes(); }
  // `count` bytes from `at` on, or fewer at the end. Valid until the next call.
  std::string_view View(Index at, Index count);
  bool Has(Index at, std::string_view mark) { return View(at, Size(mark)) == mark; }
  // The first place in begin..end-1 where the mark begins, or else `end`.
  Index Find(std::string_view mark, Index begin, Index end);

 private:
  const AudioBytes &bytes_;
  std::string buffer_;
  Index begin_ = 0;
};

}  // namespace jebena
