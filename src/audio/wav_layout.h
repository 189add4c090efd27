#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/index.h"

namespace jebena {

// What the header of a WAV file says, in RIFF, RIFX or RF64.
struct WavLayout {
  static constexpr Index kMarkSize = 12, kMaxHeaderSize = 1 << 24;
  static constexpr Index kLookAhead = 4096;

  // What follows the samples that the header announces, or a chunk after them.
  struct Trailer {
    enum class Kind { kEnd, kMetadata, kWav, kSamples } kind;
    Index size = 0;  // To skip: the metadata, or a pad byte before the other WAV file.
  };

  bool is_big_endian = false;
  Index riff_size = 0;
  Index data_begin = 0, data_size = 0;
  // The bytes of one sample of all channels; 0 if samples are coded in terms of others.
  Index frame_size = 0;
  std::string format;        // The contents of the "fmt " chunk.
  bool is_streamed = false;  // The sizes are placeholders, from a writer that could not seek back.

  // Whether the bytes begin as a WAV file does.
  static bool Begins(std::string_view bytes);
  // `bytes` begins a file. Nothing unless it is a WAV and holds the header up to the samples.
  static std::optional<WavLayout> Parse(std::string_view bytes);
  // The same, where `peek` gives the file's first bytes, or fewer if it ends before them.
  static std::optional<WavLayout> Parse(const std::function<std::string_view(Index count)> &peek);

  // Throws unless the other's samples can follow these, with a clause to follow "Cannot read audio
  // from NAME: ".
  void CheckJoinable(const WavLayout &other) const;
  // The smallest number of bytes that can be decoded.
  Index BlockSize() const;
  // A header that announces this many bytes of such samples.
  std::string HeaderFor(Index num_bytes) const;
  // `bytes` lie `at` that offset of this file, and are kLookAhead or all that is left.
  Trailer TrailerAt(Index at, std::string_view bytes) const;
  // The size of the chunk or tag that begins such bytes, less any pad byte; 0 if none does.
  Index MetadataSize(Index at, std::string_view bytes) const;
};

// The four bytes of a size field.
std::string EncodeSize(Index size, bool is_big_endian);
Index DecodeSize(std::string_view bytes, Index at, bool is_big_endian, Index width = 4);

}  // namespace jebena
