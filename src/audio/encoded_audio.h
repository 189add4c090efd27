#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "audio/audio_bytes.h"
#include "audio/raw_format.h"

namespace jebena {

// The file that a decoder reads: perhaps a header of our making, and then ranges of a
// recording's bytes, or of zeros. So joined files and gaps need no copy.
class EncodedAudio {
 public:
  // All of the bytes, as they are.
  static EncodedAudio Whole(std::shared_ptr<const AudioBytes> bytes);
  // None of them yet.
  explicit EncodedAudio(std::shared_ptr<const AudioBytes> bytes) : bytes_(std::move(bytes)) {}

  void SetHeader(std::string header) { header_ = std::move(header); }
  void Append(Index begin, Index end);
  void AppendZeros(Index count);

  const AudioBytes &Source() const { return *bytes_; }
  Index NumBytes() const { return Size(header_) + BodySize(); }
  // Returns how many bytes there were. The window is one on Source().
  Index Read(Index at, Index count, ByteWindow *window, char *destination) const;

  std::optional<RawFormat> raw;  // If there is no header.

 private:
  struct ByteRange {
    Index end;     // In the body.
    Index source;  // Where it begins in the bytes; -1 for zeros.
  };

  Index BodySize() const { return ranges_.empty() ? 0 : ranges_.back().end; }

  std::shared_ptr<const AudioBytes> bytes_;
  std::string header_;
  std::vector<ByteRange> ranges_;
};

}  // namespace jebena
