#include "audio/live_bytes.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <ctime>
#include <utility>

#include "base/error.h"
#include "base/overwrite.h"
#include "base/signals.h"

namespace jebena {
namespace {

struct EndingSignal {
  int number;
  bool is_caught = false;
  struct sigaction outer_action {};
};

EndingSignal ending_signals[] = {{SIGINT}, {SIGTERM}, {SIGHUP}};
std::atomic<int> first_signal{0};
std::atomic<Index> first_signal_milliseconds{0};

void RestoreSignals() {
  for (EndingSignal &signal : ending_signals) {
    if (std::exchange(signal.is_caught, false))
      sigaction(signal.number, &signal.outer_action, nullptr);
  }
}

void NoteSignal(int signal) {
  // `timeout` signals both the process and its group, and a closing terminal hangs up twice.
  constexpr Index kDuplicateMilliseconds = 100;
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  const Index now = Index{time.tv_sec} * 1000 + time.tv_nsec / 1000000;
  if (first_signal == 0) {
    first_signal_milliseconds = now;
    first_signal = signal;
  } else if (now - first_signal_milliseconds > kDuplicateMilliseconds) {
    RestoreSignals();
    raise(signal);
  }
}

}  // namespace

// Opening does not block, so that a FIFO's writer too is waited for in AwaitBytes.
LiveBytes::LiveBytes(const std::string &path, bool ends_at_signal)
    : name_(path == "-" ? "standard input" : path),
      descriptor_(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                              : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)),
      ends_at_signal_(ends_at_signal) {
  if (descriptor_ < 0) Fail();
  if (struct stat status{}; fstat(descriptor_, &status) == 0) NoteInput(status);
  if (!ends_at_signal_) return;
  // Ctrl-C moves on to the next input, while the others mean that the process should end.
  if (first_signal == SIGINT) first_signal = 0;
  RestoreSignals();
  for (EndingSignal &signal : ending_signals)
    signal.is_caught = CatchUnlessIgnored(signal.number, NoteSignal, &signal.outer_action);
}

LiveBytes::~LiveBytes() {
  // After a signal the handler stays, so that a duplicate cannot kill the process before it has
  // written the last words.
  if (ends_at_signal_ && first_signal == 0) RestoreSignals();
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

// False if a signal has ended the wait.
bool LiveBytes::AwaitBytes() const {
  // The signal may go to another thread, and then does not wake this one.
  constexpr int kPollMilliseconds = 100;
  // A pipe's capacity. Without the limit, a source that always has more bytes would never end.
  constexpr Index kMaxBytesAfterSignal = 1 << 16;
  while (num_after_signal_ < kMaxBytesAfterSignal) {
    const bool is_last_poll = ends_at_signal_ && first_signal != 0;
    pollfd request{descriptor_, POLLIN, 0};
    const int num_ready = poll(&request, 1, is_last_poll ? 0 : kPollMilliseconds);
    if (num_ready > 0) return true;
    if (num_ready < 0 && errno != EINTR) Fail();
    if (is_last_poll) break;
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
  if (ends_at_signal_ && first_signal != 0) num_after_signal_ += count;
}

void LiveBytes::Fail() const {
  const int cause = errno;
  ThrowSystemError(cause, "Cannot read " + name_);
}

}  // namespace jebena
