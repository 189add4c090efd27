#include "base/decompressor.h"

#include <bzlib.h>
#include <lzma.h>
#include <zlib.h>

#include <algorithm>
#include <memory>
#include <new>
#include <utility>

#include "base/error.h"
#include "base/strings.h"

namespace jebena {
namespace {

constexpr Index kPackedBlockSize = 1 << 16;  // Also keeps the libraries' 32-bit counts in range.

enum class Unpacking { kGoesOn, kEnded, kDamaged };

// Each of these unpacks one stream. The libraries agree on the names of the fields.

struct Gzip {
  static constexpr char kName[] = "gzip";
  static bool Begins(std::string_view start) { return StartsWith(start, "\x1f\x8b"); }
  bool Open() { return inflateInit2(&stream, MAX_WBITS + /*a gzip header*/ 16) == Z_OK; }
  void Close() { inflateEnd(&stream); }
  Unpacking Step() {
    const int status = inflate(&stream, Z_NO_FLUSH);
    if (status == Z_STREAM_END) return Unpacking::kEnded;
    return status == Z_OK || status == Z_BUF_ERROR ? Unpacking::kGoesOn : Unpacking::kDamaged;
  }
  z_stream stream{};
};

struct Bzip2 {
  static constexpr char kName[] = "bzip2";
  // "BZh9" could begin an id, so the mark of the first block, or of the end, must follow.
  static bool Begins(std::string_view start) {
    return StartsWith(start, "BZh") && Size(start) >= kCompressionMagicSize &&
           (start.substr(4, 6) == "1AY&SY" || start.substr(4, 6) == "\x17rE8P\x90");
  }
  bool Open() { return BZ2_bzDecompressInit(&stream, 0, 0) == BZ_OK; }
  void Close() { BZ2_bzDecompressEnd(&stream); }
  Unpacking Step() {
    const int status = BZ2_bzDecompress(&stream);
    if (status == BZ_MEM_ERROR) throw std::bad_alloc();
    if (status == BZ_STREAM_END) return Unpacking::kEnded;
    return status == BZ_OK ? Unpacking::kGoesOn : Unpacking::kDamaged;
  }
  bz_stream stream{};
};

struct Xz {
  static constexpr char kName[] = "xz";
  static bool Begins(std::string_view start) { return StartsWith(start, "\3757zXZ"); }
  // xz -9 needs 65 MiB.
  bool Open() { return lzma_stream_decoder(&stream, /*memlimit=*/256 << 20, 0) == LZMA_OK; }
  void Close() { lzma_end(&stream); }
  Unpacking Step() {
    const lzma_ret status = lzma_code(&stream, LZMA_RUN);
    if (status == LZMA_MEM_ERROR) throw std::bad_alloc();
    if (status == LZMA_STREAM_END) return Unpacking::kEnded;
    return status == LZMA_OK ? Unpacking::kGoesOn : Unpacking::kDamaged;
  }
  lzma_stream stream{};
};

template <class Library>
class Unpacker {
 public:
  Unpacker(ByteSource source, std::string name)
      : source_(std::move(source)), name_(std::move(name)) {}
  ~Unpacker() {
    if (is_in_stream_) library_.Close();
  }
  Unpacker(const Unpacker &) = delete;
  Unpacker &operator=(const Unpacker &) = delete;

  Index ReadSome(char *data, Index count) {
    count = std::min(count, kPackedBlockSize);
    for (bool needs_input = false; is_in_stream_ || OpenNextStream(); needs_input = true) {
      // The library may still hold output when all input is used, so it is asked first.
      if (needs_input && !HasPackedBytes())
        JEBENA_ERROR << name_ << " is truncated: its " << Library::kName
                     << " data stop before their end.";
      if (const Index num_unpacked = Step(data, count)) return num_unpacked;
    }
    return 0;
  }

 private:
  bool HasPackedBytes() {
    if (begin_ == Size(packed_)) {
      packed_.resize(kPackedBlockSize);
      packed_.resize(source_(packed_.data(), kPackedBlockSize));
      total_packed_ += Size(packed_);
      begin_ = 0;
    }
    return !packed_.empty();
  }

  bool OpenNextStream() {
    while (HasPackedBytes() && packed_[begin_] == 0) ++begin_;  // Padding to a block's size.
    if (packed_.empty()) return false;
    if (!library_.Open()) throw std::bad_alloc();
    return is_in_stream_ = true;
  }

  Index Step(char *data, Index count) {
    auto &stream = library_.stream;
    stream.next_in = reinterpret_cast<decltype(stream.next_in)>(&packed_[begin_]);
    stream.avail_in = Size(packed_) - begin_;
    stream.next_out = reinterpret_cast<decltype(stream.next_out)>(data);
    stream.avail_out = count;
    const Unpacking state = library_.Step();
    begin_ = Size(packed_) - static_cast<Index>(stream.avail_in);
    const Index num_unpacked = count - static_cast<Index>(stream.avail_out);
    if (state == Unpacking::kDamaged)
      JEBENA_ERROR << name_ << " is damaged: its " << Library::kName << " data cannot be unpacked.";
    if (state == Unpacking::kEnded) {
      library_.Close();
      is_in_stream_ = false;
    }
    total_unpacked_ += num_unpacked;
    const Index num_used = total_packed_ - (Size(packed_) - begin_);
    if (total_unpacked_ > kFreeUnpackedBytes + kMaxExpansion * num_used)
      JEBENA_ERROR << name_ << " expands to more than " << kMaxExpansion << " times its size, the "
                   << "limit for compressed input. If it is sound, unpack it first.";
    return num_unpacked;
  }

  Library library_;
  bool is_in_stream_ = false;
  ByteSource source_;
  std::string name_, packed_;
  Index begin_ = 0;  // Of what is left in packed_.
  Index total_packed_ = 0, total_unpacked_ = 0;
};

template <class Library>
ByteSource Unpack(ByteSource packed, const std::string &name) {
  const auto unpacker = std::make_shared<Unpacker<Library>>(std::move(packed), name);
  return [unpacker](char *data, Index count) { return unpacker->ReadSome(data, count); };
}

}  // namespace

bool IsCompressed(std::string_view start) {
  return Gzip::Begins(start) || Bzip2::Begins(start) || Xz::Begins(start);
}

ByteSource Decompressor(std::string_view start, ByteSource packed, const std::string &name) {
  if (Gzip::Begins(start)) return Unpack<Gzip>(std::move(packed), name);
  if (Bzip2::Begins(start)) return Unpack<Bzip2>(std::move(packed), name);
  JEBENA_CHECK(Xz::Begins(start));
  return Unpack<Xz>(std::move(packed), name);
}

}  // namespace jebena
