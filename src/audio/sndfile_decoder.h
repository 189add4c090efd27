#pragma once

#include <sndfile.h>

#include <memory>
#include <optional>

#include "audio/decoder.h"

namespace jebena {

// Decodes the formats that libsndfile knows.
class SndfileDecoder : public Decoder {
 public:
  explicit SndfileDecoder(const EncodedAudio &audio);

  const SF_INFO &Info() const { return info_; }
  int SampleRate() const override { return info_.samplerate; }
  Index NumChannels() const override { return info_.channels; }
  bool Seek(Index sample) override;
  // The values that Append gives, but faster, from a mono file of 16-bit samples.
  Index ReadInt16(Index count, float *samples);

 private:
  Index ReadFloats(Index count, float *samples) override;

  std::optional<float> spare_;  // The second sample of a byte of VOX.
  SF_INFO info_{};
  std::unique_ptr<SNDFILE, int (*)(SNDFILE *)> file_{nullptr, sf_close};
};

}  // namespace jebena
