#include "audio/audio_bytes.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/overwrite.h"

namespace jebena {

std::shared_ptr<const AudioBytes> AudioBytes::Open(const std::string &path) {
  // A FIFO is opened only once, since closing it would break its writer's pipe.
  struct stat status {};
  const bool is_regular = stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
  const int descriptor = is_regular ? open(path.c_str(), O_RDONLY | O_CLOEXEC) : -1;
  // ReadFile also reports why a file cannot be opened.
  if (descriptor < 0) return std::make_shared<const AudioBytes>(ReadFile(path));
  NoteInput(status);
  return std::make_shared<const AudioBytes>(descriptor, path);
}

AudioBytes::AudioBytes(int descriptor, std::string name)
    : name_(std::move(name)), descriptor_(descriptor) {
  struct stat status {};
  if (fstat(descriptor_, &status) != 0) {
    const int cause = errno;
    close(descriptor_);
    Fail(cause);
  }
  size_ = status.st_size;
  time_ = status.st_mtim;
}

AudioBytes::~AudioBytes() {
  if (descriptor_ >= 0) close(descriptor_);
}

void AudioBytes::Read(Index at, Index count, char *destination) const {
  JEBENA_CHECK(at >= 0 && count >= 0 && at + count <= size_);
  if (descriptor_ < 0) {
    copy_.copy(destination, count, at);
    return;
  }
  for (Index done = 0; done < count;) {
    const Index got = pread(descriptor_, destination + done, count - done, at + done);
    if (got == 0) FailForChange();
    if (got < 0 && errno != EINTR) Fail(errno);
    done += std::max<Index>(got, 0);
  }
}

void AudioBytes::CheckUnchanged() const {
  if (descriptor_ < 0) return;
  struct stat status {};
  if (fstat(descriptor_, &status) != 0) Fail(errno);
  if (status.st_size != size_ || status.st_mtim.tv_sec != time_.tv_sec ||
      status.st_mtim.tv_nsec != time_.tv_nsec)
    FailForChange();
}

void AudioBytes::Fail(int cause) const {
  JEBENA_MACHINE_ERROR << "Cannot read " << name_ << ": " << std::strerror(cause) << ".";
}

void AudioBytes::FailForChange() const {
  JEBENA_MACHINE_ERROR << name_
                       << " changed while it was being read. Try again once it is complete.";
}

std::string_view ByteWindow::View(Index at, Index count) {
  // Sequential reading gets larger blocks, but many readers want only a header.
  constexpr Index kFirstBlockSize = 1 << 13, kBlockSize = 1 << 16;
  count = std::min(count, NumBytes() - at);
  if (count <= 0) return {};
  if (at < begin_ || at + count > begin_ + Size(buffer_)) {
    const bool goes_on = !buffer_.empty() && at >= begin_ && at <= begin_ + 2 * Size(buffer_);
    // Twice the count, so that views which keep growing do not read the same bytes each time.
    const Index size = std::max(2 * count, goes_on ? kBlockSize : kFirstBlockSize);
    buffer_.resize(std::min(size, NumBytes() - at));
    begin_ = NumBytes();  // Invalidates the buffer, in case the read fails.
    bytes_.Read(at, Size(buffer_), buffer_.data());
    begin_ = at;
  }
  return std::string_view{buffer_}.substr(at - begin_, count);
}

Index ByteWindow::Find(std::string_view mark, Index begin, Index end) {
  constexpr Index kStep = 1 << 12;
  for (Index at = begin; at < end; at += kStep) {
    const std::size_t found = View(at, kStep + Size(mark) - 1).find(mark);
    if (found != std::string_view::npos) return std::min<Index>(at + found, end);
  }
  return end;
}

}  // namespace jebena
