#include "audio/encoded_audio.h"

#include <algorithm>
#include <utility>

namespace jebena {

EncodedAudio EncodedAudio::Whole(std::shared_ptr<const AudioBytes> bytes) {
  EncodedAudio audio(std::move(bytes));
  audio.Append(0, audio.Source().NumBytes());
  return audio;
}

void EncodedAudio::Append(Index begin, Index end) {
  if (end > begin) ranges_.push_back({BodySize() + end - begin, begin});
}

void EncodedAudio::AppendZeros(Index count) {
  if (count > 0) ranges_.push_back({BodySize() + count, -1});
}

Index EncodedAudio::Read(Index at, Index count, ByteWindow *window, char *destination) const {
  constexpr Index kMaxBufferedRead = 1 << 16;
  count = std::min(count, NumBytes() - at);
  if (count <= 0) return 0;
  Index done = at < Size(header_) ? static_cast<Index>(header_.copy(destination, count, at)) : 0;
  while (done < count) {
    const Index place = at + done - Size(header_);
    const auto range =
        std::partition_point(ranges_.begin(), ranges_.end(),
                             [&](const ByteRange &earlier) { return earlier.end <= place; });
    const Index lead = place - (range == ranges_.begin() ? 0 : (range - 1)->end);
    const Index size = std::min(count - done, range->end - place);
    if (range->source < 0)
      std::fill_n(destination + done, size, '\0');
    else if (size > kMaxBufferedRead)
      bytes_->Read(range->source + lead, size, destination + done);
    else
      window->View(range->source + lead, size).copy(destination + done, size);
    done += size;
  }
  return count;
}

}  // namespace jebena
