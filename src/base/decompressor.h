#pragma once

#include <string>
#include <string_view>

#include "base/byte_source.h"

namespace jebena {

// Compressed data may unpack to kFreeUnpackedBytes, plus kMaxExpansion times their own size. Real
// tables and manifests expand by 5 to 50 times.
inline constexpr Index kFreeUnpackedBytes = 4 << 20, kMaxExpansion = 200;

// Whether bytes that begin so are gzip, bzip2 or xz data. kCompressionMagicSize are enough to tell.
inline constexpr Index kCompressionMagicSize = 10;
bool IsCompressed(std::string_view start);

// What the streams in `packed`, which begins with `start`, hold. It throws, with `name`, on
// reaching damage, a truncated stream or the limit. Input::Decompress is the interface to use.
ByteSource Decompressor(std::string_view start, ByteSource packed, const std::string &name);

}  // namespace jebena
