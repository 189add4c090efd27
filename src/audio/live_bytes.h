#pragma once

#include <string>
#include <string_view>

#include "base/index.h"

namespace jebena {

// The bytes of a pipe, a device or a file, as they come. Unlike Input, it can stop waiting for
// them.
class LiveBytes {
 public:
  // "-" is standard input. With `ends_at_signal`, which only one at a time may have, the first
  // SIGINT, SIGTERM or SIGHUP ends the bytes after those that have come, and a second acts as it
  // would have.
  LiveBytes(const std::string &path, bool ends_at_signal);
  ~LiveBytes();
  LiveBytes(const LiveBytes &) = delete;
  LiveBytes &operator=(const LiveBytes &) = delete;

  const std::string &Name() const { return name_; }
  // The next `count` bytes, which stay unread. Fewer only at the end.
  std::string_view Peek(Index count);
  // How many can be had without waiting.
  Index NumReady() const { return Size(buffer_); }
  std::string ReadUpTo(Index count);

 private:
  bool AwaitBytes() const;
  void Fill();
  [[noreturn]] void Fail() const;

  std::string name_, buffer_;
  int descriptor_;
  bool ends_at_signal_, has_ended_ = false;
  Index num_after_signal_ = 0;
};

}  // namespace jebena
