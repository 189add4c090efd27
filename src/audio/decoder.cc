#include "audio/decoder.h"

#include <algorithm>
#include <cstdio>

namespace jebena {

Decoder::Decoder(const EncodedAudio &audio) : audio_(audio), window_(audio.Source()) {
  window_.View(0, 1);  // Now, so that no lock is held while the disk is waited for.
}

Index Decoder::ReadBytes(void *destination, Index count) noexcept {
  if (failure_) return 0;
  try {
    count = audio_.Read(position_, count, &window_, static_cast<char *>(destination));
  } catch (...) {
    failure_ = std::current_exception();
    return 0;
  }
  position_ += count;
  return count;
}

Index Decoder::SeekBytes(Index offset, int whence) noexcept {
  Index position = whence == SEEK_CUR ? position_ : 0;
  if (whence == SEEK_END) position = NumBytes();
  if (__builtin_add_overflow(position, offset, &position) || position < 0) return -1;
  return position_ = position;
}

void Decoder::CheckReads() const {
  if (failure_) std::rethrow_exception(failure_);
  audio_.Source().CheckUnchanged();
}

Index Decoder::Append(Index count, std::vector<float> *samples) {
  const Index block_size = DivideRoundingUp(1 << 16, NumChannels());
  Index total = 0;
  while (total < count) {
    const Index wanted = std::min(block_size, count - total), old_size = Size(*samples);
    samples->resize(old_size + wanted * NumChannels());
    const Index got = ReadFloats(wanted, samples->data() + old_size);
    samples->resize(old_size + got * NumChannels());
    total += got;
    if (got < wanted) break;
  }
  CheckReads();
  return total;
}

}  // namespace jebena
