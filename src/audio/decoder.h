#pragma once

#include <sndfile.h>

#include <exception>
#include <optional>
#include <vector>

#include "audio/encoded_audio.h"
#include "base/index.h"

namespace jebena {

// One pass of libsndfile over a recording. AudioFile is the interface to use. A read that fails, or
// a file that has changed, throws a MachineError in place of any samples.
class Decoder {
 public:
  // Throws if the bytes are not audio, with a clause to follow "Cannot read audio from NAME: ".
  // `audio` must outlive it.
  explicit Decoder(const EncodedAudio &audio);
  Decoder(const Decoder &) = delete;
  Decoder &operator=(const Decoder &) = delete;

  const SF_INFO &Info() const { return info_; }
  // How far it has read.
  Index BytePosition() const { return position_; }
  bool Seek(Index sample);
  // Appends up to `count` samples of each channel, interleaved, and returns how many. Memory grows
  // only with what is decoded.
  Index Append(Index count, std::vector<float> *samples);
  // The same values, faster, from a mono file of 16-bit samples.
  Index ReadInt16(Index count, float *samples);

 private:
  Index ReadBytes(char *destination, Index count) noexcept;
  Index ReadFloats(Index count, float *samples);
  void CheckReads() const;

  const EncodedAudio &audio_;
  ByteWindow window_;
  std::exception_ptr failure_;  // It may not pass through libsndfile.
  Index size_, position_ = 0;
  std::optional<float> spare_;  // The second sample of a byte of VOX.
  SF_INFO info_{};
  std::unique_ptr<SNDFILE, int (*)(SNDFILE *)> file_{nullptr, sf_close};
};

}  // namespace jebena
