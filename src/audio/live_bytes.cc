#include "audio/live_bytes.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <utility>

#include "base/error.h"
#include "base/signals.h"

namespace jebena {
namespace {

std::atomic<bool> is_interrupted{false};
struct sigaction outer_action;

void NoteInterrupt(int /*signal*/) {
  is_interrupted = true;
  sigaction(SIGINT, &outer_action, nullptr);
}

}  // namespace

// Opening does not block, so that a FIFO's writer too is waited for in AwaitBytes.
LiveBytes::LiveBytes(const std::string &path, bool ends_at_interrupt)
    : name_(path == "-" ? "standard input" : path),
      descriptor_(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                              : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) Fail();
  if (!ends_at_interrupt) return;
  is_interrupted = false;
  catches_interrupt_ = CatchUnlessIgnored(SIGINT, NoteInterrupt, &outer_action);
}

LiveBytes::~LiveBytes() {
  if (catches_interrupt_) sigaction(SIGINT, &outer_action, nullptr);
  close(descriptor_);
}

std::string_view LiveBytes::Peek(Index count) {
  while (NumReady() < count && !has_ended_) Fill();
  return std::string_view{buffer_}.substr(0, count);
}

std::string LiveBytes::ReadUpTo(Index count) {
  const std::size_t size = Peek(count).size();
  std::string rest = buffer_.substr(size);
  buffer_.resize(size);
  return std::exchange(buffer_, std::move(rest));
}

// False if an interrupt has ended the wait.
bool LiveBytes::AwaitBytes() const {
  // The signal may go to another thread, and then does not wake this one.
  constexpr int kMillisecondsBetweenLooks = 100;
  // A pipe's capacity. The limit ends a source that is always ahead of us.
  constexpr Index kMaxBytesAfterInterrupt = 1 << 16;
  while (num_after_interrupt_ < kMaxBytesAfterInterrupt) {
    const bool is_last_look = catches_interrupt_ && is_interrupted;
    pollfd request{descriptor_, POLLIN, 0};
    const int num_ready = poll(&request, 1, is_last_look ? 0 : kMillisecondsBetweenLooks);
    if (num_ready > 0) return true;
    if (num_ready < 0 && errno != EINTR) Fail();
    if (is_last_look) break;
  }
  return false;
}

void LiveBytes::Fill() {
  char block[8192];
  const Index count = AwaitBytes() ? read(descriptor_, block, sizeof(block)) : 0;
  if (count < 0 && (errno == EINTR || errno == EAGAIN)) return;
  if (count < 0) Fail();
  buffer_.append(block, count);
  has_ended_ = count == 0;
  if (catches_interrupt_ && is_interrupted) num_after_interrupt_ += count;
}

void LiveBytes::Fail() const {
  const int cause = errno;
  JEBENA_ERROR << "Cannot read " << name_ << ": " << std::strerror(cause) << ".";
}

}  // namespace jebena
