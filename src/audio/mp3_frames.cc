#include "audio/mp3_frames.h"

#include <optional>

namespace jebena {
namespace {

struct FrameHeader {
  Index size = 0, num_samples = 0, sample_rate = 0;
  bool is_mono = false;

  bool HasFormatOf(const FrameHeader &other) const {
    return sample_rate == other.sample_rate && is_mono == other.is_mono;
  }
};

// Of layers II and III. After 11 set bits come the version (2 bits), the layer (2), a checksum
// flag, the bit rate (4), the sample rate (2), a padding flag, a private bit and the channel mode
// (2).
std::optional<FrameHeader> FrameAt(ByteWindow *bytes, Index at) {
  const std::string_view field = bytes->View(at, 4);
  if (Size(field) < 4) return std::nullopt;
  const auto byte = [&](Index i) -> int { return static_cast<unsigned char>(field[i]); };
  const int version = byte(1) >> 3 & 3, layer = 4 - (byte(1) >> 1 & 3);
  const int bit_rate_code = byte(2) >> 4, rate_code = byte(2) >> 2 & 3;
  if (byte(0) != 0xff || byte(1) < 0xe0 || version == 1 || (layer != 2 && layer != 3) ||
      bit_rate_code == 0 || bit_rate_code == 15 || rate_code == 3)
    return std::nullopt;

  constexpr Index kRates[] = {44100, 48000, 32000};
  constexpr Index kKilobits[][14] = {
      {32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384},  // MPEG-1, layer II
      {32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320},   // MPEG-1, layer III
      {8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160}};      // MPEG-2 and 2.5
  const bool is_mpeg1 = version == 3;
  FrameHeader header;
  header.sample_rate = kRates[rate_code] / (version == 0 ? 4 : 4 - version);
  header.num_samples = layer == 3 && !is_mpeg1 ? 576 : 1152;
  const Index bit_rate = 1000 * kKilobits[is_mpeg1 ? layer - 2 : 2][bit_rate_code - 1];
  header.size = header.num_samples / 8 * bit_rate / header.sample_rate + (byte(2) >> 1 & 1);
  header.is_mono = byte(3) >> 6 == 3;
  return header;
}

// Other bytes can look like a header, but hardly like three in a row.
bool BeginsFrames(ByteWindow *bytes, Index at) {
  const std::optional<FrameHeader> first = FrameAt(bytes, at);
  for (int i = 0; i < 3 && at < bytes->NumBytes(); ++i) {
    const std::optional<FrameHeader> header = FrameAt(bytes, at);
    if (!first || !header || !header->HasFormatOf(*first)) return false;
    at += header->size;
  }
  return true;
}

// Skips tags and damage.
Index FindFrames(ByteWindow *bytes, Index at) {
  constexpr Index kTagHeaderSize = 10;
  while (at < bytes->NumBytes() && !BeginsFrames(bytes, at)) {
    if (at + kTagHeaderSize > bytes->NumBytes() || !bytes->Has(at, "ID3")) {
      ++at;
      continue;
    }
    Index size = 0;
    for (const char byte : bytes->View(at + 6, 4)) size = size * 128 + (byte & 127);
    at += kTagHeaderSize + size;
  }
  return at;
}

bool IsInfoFrame(ByteWindow *bytes, Index at) {
  const std::string_view start = bytes->View(at, 42);  // The name follows the side information.
  return start.find("Xing") != std::string_view::npos ||
         start.find("Info") != std::string_view::npos;
}

}  // namespace

Mp3Frames Mp3Frames::Scan(ByteWindow *bytes) {
  Mp3Frames frames;
  Index at = FindFrames(bytes, 0);
  const std::optional<FrameHeader> first = FrameAt(bytes, at);
  if (!first) return frames;
  frames.has_info_frame = IsInfoFrame(bytes, at);
  if (frames.has_info_frame) at += first->size;
  frames.begin = at;
  while (at < bytes->NumBytes()) {
    const std::optional<FrameHeader> header = FrameAt(bytes, at);
    if (!header || !header->HasFormatOf(*first)) {
      frames.changes_format |= BeginsFrames(bytes, at);
      at = frames.changes_format ? bytes->NumBytes() : FindFrames(bytes, at);
      continue;
    }
    at += header->size;
    if (at > bytes->NumBytes()) break;
    ++frames.num_frames;
    frames.num_samples += header->num_samples;
  }
  return frames;
}

}  // namespace jebena
