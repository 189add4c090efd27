#include "audio/decoder.h"

#include <algorithm>
#include <mutex>

#include "audio/container.h"
#include "audio/wave.h"
#include "base/error.h"

namespace jebena {
namespace {

std::string CompleteStreamedHeader(std::string_view bytes) {
  const std::optional<WavLayout> wav = WavLayout::Parse(bytes);
  if (!wav || !wav->IsStreamed()) return "";
  if (Size(bytes) > 0xffffffff) JEBENA_ERROR << "it is a WAV file of over 4 GB, with no length.";
  return wav->HeaderFor(bytes, Size(bytes) - wav->data_begin);
}

}  // namespace

Decoder::Decoder(std::string_view bytes, Index claimed_size)
    : bytes_(bytes),
      header_(CompleteStreamedHeader(bytes)),
      size_(std::max(Size(bytes), claimed_size)) {
  SF_VIRTUAL_IO io{};
  io.get_filelen = [](void *self) -> sf_count_t { return static_cast<Decoder *>(self)->size_; };
  io.tell = [](void *self) -> sf_count_t { return static_cast<Decoder *>(self)->position_; };
  io.read = [](void *destination, sf_count_t count, void *self) -> sf_count_t {
    return static_cast<Decoder *>(self)->ReadBytes(static_cast<char *>(destination), count);
  };
  io.seek = [](sf_count_t offset, int whence, void *self) -> sf_count_t {
    Decoder &decoder = *static_cast<Decoder *>(self);
    Index position = whence == SEEK_CUR ? decoder.position_ : 0;
    if (whence == SEEK_END) position = decoder.size_;
    if (__builtin_add_overflow(position, offset, &position) || position < 0) return -1;
    return decoder.position_ = position;
  };

  static std::mutex mutex;  // libsndfile keeps the reason for a failure to open in a global.
  const std::lock_guard lock(mutex);
  file_ = sf_open_virtual(&io, SFM_READ, &info_, this);
  if (file_ != nullptr) return;
  if (sf_error(nullptr) == SF_ERR_UNRECOGNISED_FORMAT)
    JEBENA_ERROR << "it is not in a known audio format.";
  JEBENA_ERROR << "it is damaged or of an unsupported kind (libsndfile: " << sf_strerror(nullptr)
               << ").";
}

Decoder::~Decoder() { sf_close(file_); }

Index Decoder::ReadBytes(char *destination, Index count) {
  // The MP3 decoder accepts a size only if it can look for a tag at the end.
  if (position_ > Size(bytes_) && count == size_ - position_) {
    std::fill_n(destination, count, '\0');
    position_ = size_;
    return count;
  }
  count = std::min(count, Size(bytes_) - position_);
  if (count <= 0) return 0;
  bytes_.copy(destination, count, position_);
  if (position_ < Size(header_)) header_.copy(destination, count, position_);
  position_ += count;
  return count;
}

bool Decoder::Seek(Index sample) { return sf_seek(file_, sample, SEEK_SET) == sample; }

Index Decoder::Append(Index count, std::vector<float> *samples) {
  const Index block_size = DivideRoundingUp(1 << 16, info_.channels);
  Index total = 0;
  while (total < count) {
    const Index wanted = std::min(block_size, count - total), old_size = Size(*samples);
    samples->resize(old_size + wanted * info_.channels);
    const Index got = std::max<Index>(sf_readf_float(file_, samples->data() + old_size, wanted), 0);
    samples->resize(old_size + got * info_.channels);
    total += got;
    if (got < wanted) break;
  }
  return total;
}

// libsndfile's own conversion to float is not vectorised.
Index Decoder::ReadInt16(Index count, float *samples) {
  JEBENA_CHECK_EQ(info_.channels, 1);
  constexpr Index kBlockSize = 4096;
  std::int16_t block[kBlockSize];
  Index total = 0;
  while (total < count) {
    const Index got = sf_readf_short(file_, block, std::min(kBlockSize, count - total));
    if (got <= 0) break;
#pragma omp simd
    for (Index i = 0; i < got; ++i) samples[total + i] = static_cast<float>(block[i]) / kInt16Scale;
    total += got;
  }
  return total;
}

}  // namespace jebena
