#include "audio/container.h"

#include <algorithm>
#include <cstring>
#include <optional>

#include "audio/raw_format.h"
#include "audio/wav_layout.h"
#include "base/strings.h"

namespace jebena {
namespace {

Index ByteAt(std::string_view bytes, Index at) { return static_cast<unsigned char>(bytes[at]); }

constexpr std::string_view kOggMark{"OggS\0", 5};
constexpr Index kFirstPageFlag = 2, kLastPageFlag = 4, kMaxOggPageSize = 1 << 16;

struct OggPage {
  Index end, flags;
  Index granule = 0;      // The samples up to the last packet that ends here; -1 if none does.
  Index num_packets = 0;  // That end here.
};

// Nothing unless a whole page begins there.
std::optional<OggPage> OggPageAt(ByteWindow *bytes, Index at) {
  constexpr Index kHeaderSize = 27, kFlagsAt = 5, kGranuleAt = 6;
  const std::string_view header = bytes->View(at, kHeaderSize + 255);
  if (Size(header) < kHeaderSize || !StartsWith(header, kOggMark)) return std::nullopt;
  const Index num_lengths = ByteAt(header, kHeaderSize - 1);
  OggPage page{at + kHeaderSize + num_lengths, ByteAt(header, kFlagsAt)};
  std::memcpy(&page.granule, &header[kGranuleAt], sizeof page.granule);
  for (const unsigned char length : header.substr(kHeaderSize, num_lengths)) {
    page.end += length;
    if (length < 255) ++page.num_packets;
  }
  return page.end <= bytes->NumBytes() ? std::optional(page) : std::nullopt;
}

// A whole stream ends with a whole page that is flagged as the last.
bool IsOggCutOff(ByteWindow *bytes) {
  for (Index end = bytes->NumBytes(); end > 0; end -= kMaxOggPageSize) {
    const Index begin = std::max<Index>(end - kMaxOggPageSize, 0);
    const std::size_t last = bytes->View(begin, end - begin + Size(kOggMark) - 1).rfind(kOggMark);
    if (last == std::string_view::npos) continue;
    const std::optional<OggPage> page = OggPageAt(bytes, begin + last);
    return !page || (page->flags & kLastPageFlag) == 0;
  }
  return true;
}

// The header is "NIST_1A", its own size, and then "name type value" triples.
bool IsSphereCutOff(ByteWindow *bytes) {
  const std::vector<std::string> words = SplitWords(bytes->View(0, 1024));
  const auto number = [&](const char *name, Index offset) {
    const Index at = std::find(words.begin(), words.end(), name) - words.begin() + offset;
    return at < Size(words) ? ParseNumber<double>(words[at]).value_or(0) : 0;
  };
  return number("NIST_1A", 1) +
             number("sample_count", 2) * number("channel_count", 2) * number("sample_n_bytes", 2) >
         static_cast<double>(bytes->NumBytes());
}

}  // namespace

bool HasHeader(const AudioBytes &bytes) {
  return !KindOfHeader(ByteWindow(bytes).View(0, WavLayout::kMarkSize)).empty();
}

bool MayBeAudio(const AudioBytes &bytes) {
  constexpr Index kMinSize = 64, kProbeSize = 4096;
  ByteWindow window(bytes);
  const std::string_view start = window.View(0, kProbeSize);
  const auto is_control = [](unsigned char c) { return c < ' ' && !IsSpace(c); };
  const bool is_text = std::none_of(start.begin(), start.end(), is_control);
  const bool is_zeros = start.find_first_not_of('\0') == std::string_view::npos;
  return Size(start) >= kMinSize && !is_text && !is_zeros;
}

Index AiffEnd(ByteWindow *bytes) {
  if (!bytes->Has(0, "FORM") || bytes->NumBytes() < 8) return 0;
  return 8 + DecodeSize(bytes->View(0, 8), 4, /*is_big_endian=*/true);
}

bool StopsShort(ByteWindow *bytes) {
  if (AiffEnd(bytes) > RoundUp(bytes->NumBytes(), 2)) return true;
  if (bytes->Has(0, "NIST_1A")) return IsSphereCutOff(bytes);
  return bytes->Has(0, "OggS") && IsOggCutOff(bytes);
}

bool HasSecondHeader(ByteWindow *bytes, Index end_of_first) {
  constexpr Index kReadAhead = 1 << 14;  // A decoder's.
  const std::string first(bytes->View(0, WavLayout::kMarkSize));
  const std::string_view kind = KindOfHeader(first);
  if (kind != "FLAC" && kind != "AIFF" && kind != "AU" && kind != "CAF") return false;
  // Four bytes would be met by chance in a large corpus, so two more that never vary must match.
  const Index more = kind == "AIFF" ? 8 : 5, end = bytes->NumBytes();
  for (Index at = std::max<Index>(end_of_first - kReadAhead, 1);
       (at = bytes->Find(first.substr(0, 4), at, end)) < end; ++at) {
    if (bytes->Has(at + more, first.substr(more, 2))) return true;
  }
  return false;
}

bool HasOggGap(ByteWindow *bytes) {
  if (!OggPageAt(bytes, 0)) return false;
  // Opus keeps to one size of packet. Vorbis changes between two, of which the long is seldom more.
  constexpr double kUsualOpusPacket = 960, kLongVorbisPacket = 2048, kSlack = 9600;
  const bool is_opus = bytes->View(0, 64).find("OpusHead") != std::string_view::npos;
  double packet_size = is_opus ? kUsualOpusPacket : kLongVorbisPacket, last_granule = 0;
  for (std::optional<OggPage> page = OggPageAt(bytes, 0); page;
       page = OggPageAt(bytes, page->end)) {
    if (page->granule <= 0 || page->num_packets == 0) continue;
    const auto granule = static_cast<double>(page->granule),
               count = static_cast<double>(page->num_packets);
    const double length = granule - last_granule;
    if (last_granule > 0 && length > count * packet_size + kSlack) return true;
    // A stream that was joined midway begins at any granule.
    constexpr double kLongestPacket = 8192;
    if (length <= count * kLongestPacket) packet_size = std::max(packet_size, length / count);
    last_granule = granule;
  }
  return false;
}

bool HasSeveralOggStreams(ByteWindow *bytes) {
  for (std::optional<OggPage> page = OggPageAt(bytes, 0); page;) {
    page = OggPageAt(bytes, page->end);
    if (page && (page->flags & kFirstPageFlag) != 0) return true;
  }
  return false;
}

}  // namespace jebena
