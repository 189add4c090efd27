#include "audio/wav_layout.h"

#include <algorithm>
#include <cstdint>
#include <tuple>

#include "base/error.h"
#include "base/strings.h"

namespace jebena {
namespace {

constexpr Index kMaxSize = 0xffffffff, kMaxLongSize = Index{1} << 60;
constexpr Index kTagAt = 0, kChannelsAt = 2, kBlockSizeAt = 12, kBitsAt = 14, kSubformatAt = 24;

// A 16-bit field of the "fmt " chunk.
Index FormatField(const WavLayout &wav, Index at) {
  return at + 2 <= Size(wav.format) ? DecodeSize(wav.format, at, wav.is_big_endian, 2) : 0;
}

Index FormatTag(const WavLayout &wav) {
  constexpr Index kExtensible = 0xfffe;
  return FormatField(wav, FormatField(wav, kTagAt) == kExtensible ? kSubformatAt : kTagAt);
}

Index PlainFrameSize(const WavLayout &wav) {
  constexpr Index kPcm = 1, kFloat = 3, kALaw = 6, kMuLaw = 7;
  const Index tag = FormatTag(wav);
  const bool is_plain = tag == kPcm || tag == kFloat || tag == kALaw || tag == kMuLaw;
  const Index size = FormatField(wav, kChannelsAt) * DivideRoundingUp(FormatField(wav, kBitsAt), 8);
  return is_plain && size == FormatField(wav, kBlockSizeAt) ? size : 0;
}

bool ArePlaceholders(Index riff_size, Index data_size) {
  // SoX, arecord and others write about 2^31, rounded to whole samples.
  const bool is_near_int_limit = data_size >= 0x7fffef00 && data_size <= 0x80000000;
  return riff_size == 0 || riff_size == kMaxSize || data_size == 0 || data_size == kMaxSize ||
         data_size == kMaxLongSize || is_near_int_limit;
}

std::string EncodeLongSize(Index size) {
  return EncodeSize(size & kMaxSize, false) + EncodeSize(size >> 32, false);
}

bool IsKnownChunk(std::string_view name) {
  constexpr std::string_view kNames[] = {"LIST", "id3 ", "ID3 ", "JUNK", "junk", "PAD ", "FLLR",
                                         "cue ", "bext", "iXML", "axml", "_PMX", "smpl", "inst",
                                         "acid", "cart", "fact", "PEAK", "DISP", "guan"};
  return std::find(std::begin(kNames), std::end(kNames), name) != std::end(kNames);
}

bool IsChunkName(std::string_view name) {
  return std::all_of(name.begin(), name.end(), [](char c) { return c >= ' ' && c <= '~'; });
}

// Of the tags that editors append to any file.
Index TagSize(std::string_view bytes) {
  constexpr Index kId3v1Size = 128, kId3v2HeaderSize = 10, kApeHeaderSize = 32;
  if (StartsWith(bytes, "TAG") &&
      (Size(bytes) == kId3v1Size ||
       (Size(bytes) > kId3v1Size && WavLayout::Begins(bytes.substr(kId3v1Size)))))
    return kId3v1Size;
  if (StartsWith(bytes, "APETAGEX") && Size(bytes) >= kApeHeaderSize)
    return kApeHeaderSize + DecodeSize(bytes, 12, /*is_big_endian=*/false);
  if (!StartsWith(bytes, "ID3") || Size(bytes) < kId3v2HeaderSize || bytes[3] < 2 || bytes[3] > 4 ||
      bytes[4] != 0)
    return 0;
  Index size = 0;
  for (const char byte : bytes.substr(6, 4)) size = size * 128 + (byte & 127);
  return kId3v2HeaderSize + size;
}

}  // namespace

bool WavLayout::Begins(std::string_view bytes) {
  return (StartsWith(bytes, "RIFF") || StartsWith(bytes, "RIFX") || StartsWith(bytes, "RF64")) &&
         Size(bytes) >= kMarkSize && bytes.substr(8, 4) == "WAVE";
}

std::optional<WavLayout> WavLayout::Parse(std::string_view bytes) {
  return Parse([&](Index count) { return bytes.substr(0, count); });
}

// Asks for no byte beyond the header, which a live source may not have yet.
std::optional<WavLayout> WavLayout::Parse(const std::function<std::string_view(Index)> &peek) {
  if (!Begins(peek(kMarkSize))) return std::nullopt;
  WavLayout wav;
  wav.is_big_endian = peek(4) == "RIFX";
  wav.riff_size = DecodeSize(peek(8), 4, wav.is_big_endian);
  Index format_begin = 0, format_size = 0, long_sizes = 0;
  for (Index chunk = kMarkSize; chunk + 8 <= kMaxHeaderSize;) {
    const std::string_view bytes = peek(chunk + 8);
    if (Size(bytes) < chunk + 8) break;
    const std::string_view name = bytes.substr(chunk, 4);
    const Index size = DecodeSize(bytes, chunk + 4, wav.is_big_endian);
    if (name == "fmt ") format_begin = chunk + 8, format_size = size;
    if (name == "ds64" && size >= 16 && StartsWith(bytes, "RF64")) long_sizes = chunk + 8;
    if (name != "data") {
      chunk += 8 + RoundUp(size, 2);
      continue;
    }
    wav.data_begin = chunk + 8;
    wav.data_size = long_sizes > 0 ? DecodeSize(bytes, long_sizes + 8, false, 8) : size;
    if (long_sizes > 0) wav.riff_size = DecodeSize(bytes, long_sizes, false, 8);
    wav.format = bytes.substr(format_begin, format_size);
    wav.frame_size = PlainFrameSize(wav);
    wav.is_streamed = ArePlaceholders(wav.riff_size, wav.data_size);
    return wav;
  }
  return std::nullopt;
}

void WavLayout::CheckJoinable(const WavLayout &other) const {
  // Of plain samples, nothing matters after the channels, the rates and the sizes.
  const auto sample_format = [](const WavLayout &wav) {
    return std::tuple(wav.is_big_endian, FormatTag(wav),
                      wav.frame_size > 0 ? wav.format.substr(kChannelsAt, kBitsAt) : wav.format);
  };
  if (sample_format(*this) != sample_format(other))
    JEBENA_ERROR << "it is several WAV files end to end, which differ in sample rate, channels or "
                 << "encoding. Give them one by one, or join them with sox or ffmpeg.";
}

Index WavLayout::BlockSize() const { return std::max<Index>(FormatField(*this, kBlockSizeAt), 1); }

std::string WavLayout::HeaderFor(Index num_bytes) const {
  const auto field = [&](Index size) { return EncodeSize(size, is_big_endian); };
  const std::string chunks = "fmt " + field(Size(format)) + format +
                             std::string(format.size() % 2, '\0') + "data" + field(num_bytes);
  const Index size = 4 + Size(chunks) + num_bytes;
  if (size < kMaxSize) return (is_big_endian ? "RIFX" : "RIFF") + field(size) + "WAVE" + chunks;
  if (is_big_endian) JEBENA_ERROR << "it is a big-endian WAV file of over 4 GB.";
  const std::string sizes = EncodeLongSize(size + 36) + EncodeLongSize(num_bytes) +
                            EncodeLongSize(num_bytes / BlockSize()) + field(0);
  return "RF64" + field(kMaxSize) + "WAVEds64" + field(Size(sizes)) + sizes + chunks;
}

WavLayout::Trailer WavLayout::TrailerAt(Index at, std::string_view bytes) const {
  // A pad byte is due at an odd offset, but some writers leave it out.
  for (Index pad = std::min(at % 2, Size(bytes)); pad >= 0; --pad) {
    if (Begins(bytes.substr(pad))) return {Trailer::Kind::kWav, pad};
    if (const Index size = MetadataSize(at + pad, bytes.substr(pad)))
      return {Trailer::Kind::kMetadata, pad + size};
  }
  // Files are padded to whole sectors, and some get a newline or the like on their way.
  constexpr Index kMaxStrayBytes = 32;
  const bool is_padding = Size(bytes) <= kMaxStrayBytes || at > data_begin + data_size ||
                          bytes.find_first_not_of('\0') == std::string_view::npos;
  return {Size(bytes) < kLookAhead && is_padding ? Trailer::Kind::kEnd : Trailer::Kind::kSamples};
}

Index WavLayout::MetadataSize(Index at, std::string_view bytes) const {
  if (const Index size = TagSize(bytes); size > 0 || Size(bytes) < 8 || Begins(bytes)) return size;
  const Index size = 8 + DecodeSize(bytes, 4, is_big_endian);
  // Loud samples can look like a chunk's name, but rarely with a size that also fits the file.
  const bool fits = (!is_streamed && at + size <= riff_size + 8 && size <= kMaxHeaderSize) ||
                    RoundUp(size, 2) == RoundUp(Size(bytes), 2);
  const std::string_view name = bytes.substr(0, 4);
  return IsKnownChunk(name) || (fits && IsChunkName(name)) ? size : 0;
}

std::string EncodeSize(Index size, bool is_big_endian) {
  std::string bytes(4, '\0');
  for (Index i = 0; i < 4; ++i)
    bytes[is_big_endian ? 3 - i : i] = static_cast<char>(std::min(size, kMaxSize) >> (8 * i));
  return bytes;
}

Index DecodeSize(std::string_view bytes, Index at, bool is_big_endian, Index width) {
  std::uint64_t size = 0;
  for (Index i = 0; i < width; ++i)
    size = size << 8 | static_cast<unsigned char>(bytes[at + (is_big_endian ? i : width - 1 - i)]);
  return static_cast<Index>(std::min<std::uint64_t>(size, kMaxLongSize));
}

}  // namespace jebena
