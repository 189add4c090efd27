#pragma once

#include <mpg123.h>

#include <memory>
#include <vector>

#include "audio/decoder.h"

namespace jebena {

// What the frames of an MP3 add up to. Its header cannot be trusted for that: a leading info frame
// (Xing or LAME) gives the wrong length once files are cut or joined, and many files have none.
struct Mp3Contents {
  static constexpr Index kMaxSamplesPerFrame = 1152;

  // Bytes between frames that are no tag.
  struct Hole {
    Index begin = 0, end = 0;
    Index sample = 0;  // How many come before it.
    // How many frames it held, which only a constant bit rate tells; else 0.
    Index num_frames = 0;
    Index next_frame_size = 0;
  };

  bool has_info_frame = false;
  bool changes_format = false;  // In sample rate or number of channels.
  // These leave out the info frame. Both are 0 if no frame is found.
  Index first_byte = 0, num_samples = 0;
  std::vector<Hole> holes;  // Their num_frames are part of num_samples.

  // The bytes from `begin` on, with silent frames in the holes, so that later sound keeps its time.
  EncodedAudio Mended(const std::shared_ptr<const AudioBytes> &bytes, Index begin) const;
};

// Decodes MPEG audio with libmpg123. After an info frame it drops the encoder's delay and padding.
// Damage that looks like a frame of another format gives a frame of silence.
class Mp3Decoder : public Decoder {
 public:
  explicit Mp3Decoder(const EncodedAudio &audio);

  // Reads all the frames, but decodes none.
  static Mp3Contents Scan(const EncodedAudio &audio);

  // Both are 0 if the first frame cannot be read, and then no sample may be asked for.
  int SampleRate() const override { return sample_rate_; }
  Index NumChannels() const override { return num_channels_; }
  bool Seek(Index sample) override;

 private:
  struct Frame;

  // `flags` are libmpg123's.
  Mp3Decoder(const EncodedAudio &audio, int flags);
  bool NextFrame(Frame *frame);
  // Sets pending_, perhaps to nothing. False at the end.
  bool DecodeFrame();
  Index ReadFloats(Index count, float *samples) override;

  std::unique_ptr<mpg123_handle, void (*)(mpg123_handle *)> handle_;
  int sample_rate_ = 0, num_channels_ = 0, samples_per_frame_ = 0;
  std::vector<float> pending_;  // What is left of the last frame, interleaved.
};

}  // namespace jebena
