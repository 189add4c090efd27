#include "audio/decoder.h"

#include <algorithm>
#include <mutex>

#include "audio/wave.h"
#include "base/error.h"

namespace jebena {

Decoder::Decoder(const EncodedAudio &audio)
    : audio_(audio),
      window_(audio.Source()),
      size_(std::max(audio.NumBytes(), audio.claimed_size)) {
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
  if (audio.raw) {
    info_.format = SF_FORMAT_RAW | audio.raw->encoding->sndfile_format;
    info_.samplerate = audio.raw->sample_rate;
    info_.channels = audio.raw->num_channels;
  }

  static std::mutex mutex;  // libsndfile keeps the reason for a failure to open in a global.
  window_.View(0, 1);       // Other threads need not wait for this one's disk.
  const std::lock_guard lock(mutex);
  file_.reset(sf_open_virtual(&io, SFM_READ, &info_, this));
  CheckReads();
  if (file_ != nullptr) return;
  if (sf_error(nullptr) == SF_ERR_UNRECOGNISED_FORMAT)
    JEBENA_ERROR << "it is not in a known audio format.";
  JEBENA_ERROR << "it is damaged or of an unsupported kind (libsndfile: " << sf_strerror(nullptr)
               << ").";
}

Index Decoder::ReadBytes(char *destination, Index count) noexcept {
  // The MP3 decoder accepts a size only if it can look for a tag at the end.
  if (position_ > audio_.NumBytes() && count == size_ - position_) {
    std::fill_n(destination, count, '\0');
    position_ = size_;
    return count;
  }
  if (failure_) return 0;
  try {
    count = audio_.Read(position_, count, &window_, destination);
  } catch (...) {
    failure_ = std::current_exception();
    return 0;
  }
  position_ += count;
  return count;
}

void Decoder::CheckReads() const {
  if (failure_) std::rethrow_exception(failure_);
  audio_.Source().CheckUnchanged();
}

bool Decoder::Seek(Index sample) {
  const bool has_arrived = sf_seek(file_.get(), sample, SEEK_SET) == sample;
  CheckReads();
  return has_arrived;
}

Index Decoder::ReadFloats(Index count, float *samples) {
  const auto read = [&](Index wanted, float *destination) {
    return std::max<Index>(sf_readf_float(file_.get(), destination, wanted), 0);
  };
  if ((info_.format & SF_FORMAT_SUBMASK) != SF_FORMAT_VOX_ADPCM) return read(count, samples);
  // A byte holds two samples, and libsndfile writes both even if it is asked for one.
  Index done = 0;
  if (spare_) samples[done++] = *spare_;
  spare_.reset();
  done += read((count - done) / 2 * 2, samples + done);
  if (float pair[2]; done == count - 1 && read(2, pair) == 2) {
    samples[done++] = pair[0];
    spare_ = pair[1];
  }
  return done;
}

Index Decoder::Append(Index count, std::vector<float> *samples) {
  const Index block_size = DivideRoundingUp(1 << 16, info_.channels);
  Index total = 0;
  while (total < count) {
    const Index wanted = std::min(block_size, count - total), old_size = Size(*samples);
    samples->resize(old_size + wanted * info_.channels);
    const Index got = ReadFloats(wanted, samples->data() + old_size);
    samples->resize(old_size + got * info_.channels);
    total += got;
    if (got < wanted) break;
  }
  CheckReads();
  return total;
}

// libsndfile's own conversion to float is not vectorised.
Index Decoder::ReadInt16(Index count, float *samples) {
  JEBENA_CHECK_EQ(info_.channels, 1);
  constexpr Index kBlockSize = 4096;
  std::int16_t block[kBlockSize];
  Index total = 0;
  while (total < count) {
    const Index got = sf_readf_short(file_.get(), block, std::min(kBlockSize, count - total));
    if (got <= 0) break;
#pragma omp simd
    for (Index i = 0; i < got; ++i) samples[total + i] = static_cast<float>(block[i]) / kInt16Scale;
    total += got;
  }
  CheckReads();
  return total;
}

}  // namespace jebena
