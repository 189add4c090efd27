#pragma once

#include <exception>
#include <memory>
#include <vector>

#include "audio/encoded_audio.h"
#include "base/index.h"

namespace jebena {

// One pass of a decoding library over a recording. AudioFile is the interface to use. A read that
// fails, or a file that has changed, throws a MachineError in place of any samples.
//
// Constructors throw if the bytes are not audio, with a clause to follow "Cannot read audio from
// NAME: ". The EncodedAudio must outlive its decoder.
class Decoder {
 public:
  virtual ~Decoder() = default;
  Decoder(const Decoder &) = delete;
  Decoder &operator=(const Decoder &) = delete;

  virtual int SampleRate() const = 0;
  virtual Index NumChannels() const = 0;
  // How far it has read.
  Index BytePosition() const { return position_; }
  virtual bool Seek(Index sample) = 0;
  // Appends up to `count` samples of each channel, interleaved, and returns how many. Memory grows
  // only with what is decoded.
  Index Append(Index count, std::vector<float> *samples);

 protected:
  explicit Decoder(const EncodedAudio &audio);

  // Returns fewer than `count` only at the end of the recording, or at damage.
  virtual Index ReadFloats(Index count, float *samples) = 0;

  // For the library's callbacks, with the meanings of read and lseek. An exception may not pass
  // through a C library, so CheckReads throws it afterwards.
  Index NumBytes() const { return audio_.NumBytes(); }
  Index ReadBytes(void *destination, Index count) noexcept;
  Index SeekBytes(Index offset, int whence) noexcept;
  void CheckReads() const;

 private:
  const EncodedAudio &audio_;
  ByteWindow window_;
  std::exception_ptr failure_;
  Index position_ = 0;
};

}  // namespace jebena
