#include "audio/sndfile_decoder.h"

#include <algorithm>
#include <mutex>

#include "audio/wave.h"
#include "base/error.h"

namespace jebena {

SndfileDecoder::SndfileDecoder(const EncodedAudio &audio) : Decoder(audio) {
  SF_VIRTUAL_IO io{};
  io.get_filelen = [](void *self) -> sf_count_t {
    return static_cast<SndfileDecoder *>(self)->NumBytes();
  };
  io.tell = [](void *self) -> sf_count_t {
    return static_cast<SndfileDecoder *>(self)->BytePosition();
  };
  io.read = [](void *destination, sf_count_t count, void *self) -> sf_count_t {
    return static_cast<SndfileDecoder *>(self)->ReadBytes(destination, count);
  };
  io.seek = [](sf_count_t offset, int whence, void *self) -> sf_count_t {
    return static_cast<SndfileDecoder *>(self)->SeekBytes(offset, whence);
  };
  if (audio.raw) {
    info_.format = SF_FORMAT_RAW | audio.raw->encoding->sndfile_format;
    info_.samplerate = audio.raw->sample_rate;
    info_.channels = audio.raw->num_channels;
  }

  static std::mutex mutex;  // libsndfile keeps the reason for a failure to open in a global.
  const std::lock_guard lock(mutex);
  file_.reset(sf_open_virtual(&io, SFM_READ, &info_, this));
  CheckReads();
  if (file_ != nullptr) return;
  if (sf_error(nullptr) == SF_ERR_UNRECOGNISED_FORMAT)
    JEBENA_ERROR << "it is not in a known audio format.";
  JEBENA_ERROR << "it is damaged or of an unsupported kind (libsndfile: " << sf_strerror(nullptr)
               << ").";
}

bool SndfileDecoder::Seek(Index sample) {
  const bool has_arrived = sf_seek(file_.get(), sample, SEEK_SET) == sample;
  CheckReads();
  return has_arrived;
}

Index SndfileDecoder::ReadFloats(Index count, float *samples) {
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

// libsndfile's own conversion to float is not vectorised.
Index SndfileDecoder::ReadInt16(Index count, float *samples) {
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
