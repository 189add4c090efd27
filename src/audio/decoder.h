#pragma once

#include <sndfile.h>

#include <string>
#include <string_view>
#include <vector>

#include "base/index.h"

namespace jebena {

// One pass of libsndfile over a file in memory. AudioFile is the interface to use.
class Decoder {
 public:
  // Throws if the bytes are not audio, with a clause to follow "Cannot read audio from NAME: ".
  // libsndfile is told that the file has `claimed_size` bytes, if that is more.
  explicit Decoder(std::string_view bytes, Index claimed_size = 0);
  ~Decoder();
  Decoder(const Decoder &) = delete;
  Decoder &operator=(const Decoder &) = delete;

  const SF_INFO &Info() const { return info_; }
  bool Seek(Index sample);
  // Appends up to `count` samples of each channel, interleaved, and returns how many. Memory grows
  // only with what is decoded.
  Index Append(Index count, std::vector<float> *samples);
  // The same values, faster, from a mono file of 16-bit samples.
  Index ReadInt16(Index count, float *samples);

 private:
  Index ReadBytes(char *destination, Index count);

  std::string_view bytes_;
  std::string header_;  // Stands in for the first bytes of a streamed WAV, with the true sizes.
  Index size_, position_ = 0;
  SF_INFO info_{};
  SNDFILE *file_ = nullptr;
};

}  // namespace jebena
