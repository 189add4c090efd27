#pragma once

#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>

#include "audio/length_watch.h"
#include "audio/wave.h"
#include "io/codec.h"

namespace jebena {

class Decoder;
class AudioBytes;
class EncodedAudio;
struct RawFormat;

// Beyond this, the power spectrum would overflow.
constexpr float kMaxAmplitude = 1e10f;

// Consecutive blocks of one recording, one at each call, and then nothing.
using WaveBlocks = std::function<std::optional<Wave>()>;

// A recording, still encoded, in any format that libsndfile or libmpg123 reads; any other goes
// through ffmpeg on opening. Errors name the file and the cause. One that is cut off is read as far
// as it goes, with one warning. It is a MachineError if the file changes meanwhile. Thread-safe.
class AudioFile {
 public:
  AudioFile() = default;  // Only to be assigned to.
  // From a Kaldi name: a path, "-", "command |" or "archive:offset".
  static AudioFile Open(const std::string &kaldi_name);
  // The path is taken literally. Without `raw`, the contents tell the format, or else the
  // extension.
  static AudioFile FromPath(const std::string &path, const RawFormat *raw = nullptr);
  static AudioFile FromBytes(std::string bytes, std::string name, const RawFormat *raw = nullptr);
  // For a stranger's bytes. `watch` is called while they are opened, and last with the whole
  // length. ffmpeg gets limited memory and a low priority, and warnings are given however often
  // they recur.
  static AudioFile FromUpload(const std::shared_ptr<const AudioBytes> &bytes, std::string name,
                              const LengthWatch &watch);

  const std::string &Name() const { return name_; }
  int SampleRate() const { return sample_rate_; }
  Index NumChannels() const { return num_channels_; }
  // By the header, if it gives a plausible number, and else by decoding.
  Index NumSamples() const { return num_samples_; }
  double Seconds() const { return static_cast<double>(num_samples_) / sample_rate_; }

  // Whether it is truncated, as far as opening it shows.
  bool IsCutOff() const { return is_cut_off_; }

  // Samples begin..end-1, as far as the recording has them.
  Wave Read(Index begin = 0, Index end = std::numeric_limits<Index>::max()) const;
  // Whether opening the file again and reading a segment is quick, and gives exactly that part of
  // the whole: true of uncompressed and FLAC files, but of nothing that had to be copied.
  bool IsCheapToSeek() const;
  // Gives the next few seconds at each call, and nothing at the end. Memory does not grow.
  WaveBlocks Blocks() const;
  // All of those blocks.
  void ReadBlocks(const std::function<void(const Wave &)> &consume) const;

 private:
  using Bytes = std::shared_ptr<const AudioBytes>;

  AudioFile(const Bytes &bytes, std::string name, const RawFormat *raw, LengthWatch watch = {});
  void ReadRaw(const Bytes &bytes, const RawFormat &raw);
  void ReadAnyFormat(const Bytes &bytes);
  void ReadWithFfmpeg(const Bytes &bytes, const char *demuxer);
  void ReadHeader(EncodedAudio audio);
  void MeasureMp3(const Bytes &bytes);
  std::unique_ptr<Decoder> OpenDecoder() const;
  bool IsMp3File() const;
  bool HasMp3Frames() const;  // As a WAV file may, too.
  // Decodes samples begin..end-1, where the decoder stands at `begin`.
  Wave Decode(Index begin, Index end, Decoder *decoder) const;
  void WarnOfCut(Index num_samples) const;
  bool ShouldWarn(const std::string &subject) const;

  std::shared_ptr<const EncodedAudio> encoded_;
  std::string name_;
  LengthWatch watch_;  // Empty but for an upload.
  int sample_rate_ = 0;
  Index num_channels_ = 0, num_samples_ = 0;
  bool is_plain_file_ = false, is_cut_off_ = false;
  int format_ = 0;  // libsndfile's.
};

inline Wave ReadWave(const std::string &kaldi_name) { return AudioFile::Open(kaldi_name).Read(); }

// An archive holds whole WAV files, while a script may point to any audio.
template <>
struct Codec<AudioFile> {
  static AudioFile Read(Input &input);
  static AudioFile ReadAt(const std::string &location) { return AudioFile::Open(location); }
};

template <>
inline constexpr FileKind kFileKindOf<Wave> = FileKind::kAudio;

// The same, decoded. Writing makes a 16-bit WAV, clipping what is beyond full scale.
template <>
struct Codec<Wave> {
  static Wave Read(Input &input) { return Codec<AudioFile>::Read(input).Read(); }
  static Wave ReadAt(const std::string &location) { return ReadWave(location); }
  static void Write(const Wave &wave, bool binary, std::string *bytes);
};

}  // namespace jebena
