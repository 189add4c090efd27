#include "audio/audio_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

#include "audio/container.h"
#include "audio/ffmpeg.h"
#include "audio/length_limit.h"
#include "audio/mp3_decoder.h"
#include "audio/sndfile_decoder.h"
#include "audio/wav_contents.h"
#include "audio/wav_layout.h"
#include "base/error.h"
#include "base/files.h"
#include "base/strings.h"
#include "io/wild_values.h"

namespace jebena {
namespace {

// Only long silence compresses better, so a header that claims more is checked by decoding.
constexpr Index kMaxPlausibleSamplesPerByte = 200;
constexpr Index kMaxEmptyFileSize = 8192;
constexpr char kJoinedFiles[] =
    "it is several files end to end. Give them one by one, or join them with sox or ffmpeg.";
// libsndfile has no names for these formats before version 1.1.
constexpr int kMpegFile = 0x230000, kMpegLayer1 = 0x80, kMpegLayer3 = 0x82;

// Decodes and discards up to `count` samples, and returns how many there were.
Index Skip(Index count, Decoder *decoder, const LengthWatch &watch = {}) {
  std::vector<float> samples;
  Index total = 0;
  while (const Index got = decoder->Append(std::min<Index>(count - total, 4096), &samples)) {
    total += got;
    samples.clear();
    if (watch)
      watch(static_cast<double>(total) / decoder->SampleRate(),
            LengthLimit::Weight(decoder->SampleRate(), decoder->NumChannels()));
  }
  return total;
}

// Whether seeking finds that sample, which is quicker than decoding all before it.
bool HasSample(Index sample, const EncodedAudio &audio) {
  SndfileDecoder decoder(audio);
  return decoder.Seek(sample) && Skip(1, &decoder) == 1;
}

Wave Deinterleave(const float *samples, Index length, Index num_channels, int sample_rate) {
  Wave wave{sample_rate, Matrix(num_channels, length)};
  if (num_channels == 1) {
    std::copy_n(samples, length, wave.samples.Data());
    return wave;
  }
  for (Index channel = 0; channel < num_channels; ++channel) {
    for (Index t = 0; t < length; ++t)
      wave.samples(channel, t) = samples[t * num_channels + channel];
  }
  return wave;
}

// Each warning is given once, since training opens a file again in every epoch.
bool IsFirstWarning(const std::string &subject) {
  static std::mutex mutex;
  static std::set<std::string> reported;
  const std::lock_guard lock(mutex);
  return reported.insert(subject).second;
}

// Takes one WAV file from an archive, up to the end of its samples.
std::string ReadArchiveEntry(Input &input) {
  if (input.Peek(4) != "RIFF" && input.Peek(4) != "RIFX")
    JEBENA_ERROR << "Expected a WAV file, but found " << Quoted(input.Peek(12))
                 << ". To read a list such as wav.scp, use scp: in place of ark:.";
  const std::optional<WavLayout> wav =
      WavLayout::Parse([&](Index count) { return input.Peek(count); });
  if (!wav) JEBENA_ERROR << "The archive is truncated or damaged within a WAV header.";
  // In an archive, a WAV that says it has no samples is believed if its two sizes agree.
  const bool is_empty = wav->data_size == 0 && wav->riff_size + 8 == wav->data_begin;
  if (wav->is_streamed && !is_empty) {
    std::string bytes = input.ReadAll();
    if (bytes.find("WAVEfmt ", wav->data_begin) != std::string::npos)
      JEBENA_ERROR << "A WAV header gives no length, so it cannot be followed by another.";
    return bytes;
  }
  const Index size = std::max(wav->riff_size + 8, wav->data_begin + wav->data_size);
  std::string bytes = input.ReadUpTo(size);
  if (Size(bytes) < size)
    JEBENA_ERROR << "The archive is truncated: a WAV file has " << Size(bytes) << " of its " << size
                 << " bytes.";
  bytes.resize(wav->data_begin + wav->data_size);
  return bytes;
}

}  // namespace

AudioFile AudioFile::Open(const std::string &kaldi_name) {
  const InputName name = InputName::Parse(kaldi_name);
  if (name.kind == InputName::Kind::kFile && name.offset < 0) return FromPath(name.target);
  Input input(name);
  if (name.offset >= 0) {
    std::string bytes;
    try {
      bytes = ReadArchiveEntry(input);
    } catch (const Error &) {
      RethrowNaming(kaldi_name);
    }
    return FromBytes(std::move(bytes), kaldi_name);
  }
  std::string bytes = input.ReadAll();
  input.Close();
  return FromBytes(std::move(bytes), input.Name());
}

AudioFile AudioFile::FromPath(const std::string &path, const RawFormat *raw) {
  return {AudioBytes::Open(path), path, raw};
}

AudioFile AudioFile::FromBytes(std::string bytes, std::string name, const RawFormat *raw) {
  return {std::make_shared<const AudioBytes>(std::move(bytes)), std::move(name), raw};
}

AudioFile AudioFile::FromUpload(const Bytes &bytes, std::string name, const LengthWatch &watch) {
  return {bytes, std::move(name), nullptr, watch};
}

AudioFile::AudioFile(const Bytes &bytes, std::string name, const RawFormat *raw, LengthWatch watch)
    : name_(std::move(name)), watch_(std::move(watch)), is_plain_file_(bytes->Descriptor() >= 0) {
  const std::string refusal = "Cannot read audio from " + name_ + ": ";
  try {
    if (bytes->NumBytes() == 0) JEBENA_ERROR << "it is empty.";
    const std::optional<RawFormat> named = RawFormat::OfPath(name_);
    if (raw == nullptr && named && !HasHeader(*bytes)) raw = &*named;
    if (raw != nullptr)
      ReadRaw(bytes, *raw);
    else
      ReadAnyFormat(bytes);
    if (sample_rate_ < kMinSampleRate || sample_rate_ > kMaxSampleRate)
      JEBENA_ERROR << "its header gives a sample rate of " << sample_rate_ << " Hz, outside "
                   << kMinSampleRate << " to " << kMaxSampleRate << ".";
    if (watch_) watch_(Seconds(), LengthLimit::Weight(sample_rate_, num_channels_));
    LengthLimit(bytes->NumBytes(), sample_rate_, num_channels_).Check(Seconds());
    bytes->CheckUnchanged();
  } catch (const Error &error) {
    bytes->CheckUnchanged();  // What seems damage may be a file that is being written.
    if (dynamic_cast<const MachineError *>(&error) == nullptr)
      JEBENA_ERROR << refusal << error.what();
    // AudioBytes names the file itself.
    if (std::string_view(error.what()).find(name_ + ": ") != std::string_view::npos) throw;
    JEBENA_MACHINE_ERROR << name_ << ": " << error.what();
  }
  if (is_cut_off_) WarnOfCut(num_samples_);
}

void AudioFile::ReadRaw(const Bytes &bytes, const RawFormat &raw) {
  if (raw.encoding->demuxer != nullptr) return ReadWithFfmpeg(bytes, raw.encoding->demuxer);
  EncodedAudio audio = EncodedAudio::Whole(bytes);
  audio.raw = raw;
  ReadHeader(std::move(audio));
}

void AudioFile::ReadAnyFormat(const Bytes &bytes) {
  // Samples can look like an MP3 frame, so nothing may guess at them.
  if (IsRawFileName(name_) && !HasHeader(*bytes))
    JEBENA_ERROR << "it has no header, and its name tells no sample rate. asr-transcribe takes "
                 << "--raw-sample-rate; elsewhere, name it as .sln16, .ulaw or the like.";
  ByteWindow window(*bytes);
  // libsndfile may refuse these, and ffmpeg would then read only the first.
  if (const Index end = AiffEnd(&window); end > 0 && HasSecondHeader(&window, end))
    JEBENA_ERROR << kJoinedFiles;
  const std::optional<WavContents> wav = WavContents::Find(bytes);
  std::string sndfile_error;
  try {
    if (HasSeveralOggStreams(&window)) JEBENA_ERROR << "it is several Ogg streams.";
    if (HasOggGap(&window)) JEBENA_ERROR << "its Ogg stream has gaps.";
    ReadHeader(wav ? wav->audio : EncodedAudio::Whole(bytes));
    if (IsMp3File())
      MeasureMp3(bytes);
    else
      is_cut_off_ |= wav ? wav->is_cut_off : StopsShort(&window);
    if (wav && wav->goes_on && ShouldWarn("length"))
      JEBENA_WARN << name_ << " goes on past the length in its header; reading all "
                  << fmt::format("{:.2f}", Seconds()) << " s.";
    return;
  } catch (const MachineError &) {
    throw;
  } catch (const Error &error) {
    sndfile_error = error.what();
  }
  try {
    ReadWithFfmpeg(bytes, nullptr);
  } catch (const MachineError &) {
    if (MayBeAudio(*bytes)) throw;
    throw Error(sndfile_error);
  } catch (const TooLong &) {
    throw;
  } catch (const Error &error) {
    JEBENA_ERROR << sndfile_error << " " << error.what();
  }
}

void AudioFile::ReadWithFfmpeg(const Bytes &bytes, const char *demuxer) {
  FfmpegResult result = DecodeWithFfmpeg(*bytes, demuxer, watch_);
  ReadHeader(std::move(result.audio));
  if (num_samples_ == 0) JEBENA_ERROR << "ffmpeg finds no sound in it.";
  is_plain_file_ = false;
  is_cut_off_ = result.found_damage;
  if (!result.other_tracks.empty() && ShouldWarn("tracks"))
    JEBENA_WARN << name_ << " has " << result.other_tracks;
}

// Throws if libsndfile cannot read the file, or would silently read only a part.
void AudioFile::ReadHeader(EncodedAudio audio) {
  encoded_ = std::make_shared<const EncodedAudio>(std::move(audio));
  SndfileDecoder decoder(*encoded_);
  const SF_INFO &info = decoder.Info();
  if (info.frames == 0 && encoded_->NumBytes() > kMaxEmptyFileSize)
    JEBENA_ERROR << "its header gives no length.";
  sample_rate_ = info.samplerate;
  num_channels_ = info.channels;
  format_ = info.format;
  num_samples_ = info.frames;
  const Index too_many =
      1 + LengthLimit(encoded_->NumBytes(), sample_rate_, num_channels_).Samples();
  if (info.frames >= too_many && HasSample(too_many - 1, *encoded_))
    num_samples_ = too_many;
  else if (info.frames >= too_many ||
           info.frames > kMaxPlausibleSamplesPerByte * encoded_->NumBytes())
    num_samples_ = Skip(std::min<Index>(info.frames, too_many), &decoder, watch_);
  is_cut_off_ = info.frames != SF_COUNT_MAX && num_samples_ < info.frames;
}

// libsndfile recognises an MP3, but would stop at the length that it guesses from the first frame.
void AudioFile::MeasureMp3(const Bytes &bytes) {
  is_cut_off_ = false;
  const Mp3Contents contents = Mp3Decoder::Scan(*encoded_);
  if (contents.changes_format) JEBENA_ERROR << "its sample rate or channels change midway.";
  if (contents.num_samples == 0) return;
  // An info frame's length leaves out the encoder's delay and padding. If it speaks only for the
  // first of several joined files, it is left out.
  constexpr Index kMaxDelayAndPadding = 4 * Mp3Contents::kMaxSamplesPerFrame;
  const bool uses_info_frame =
      contents.has_info_frame && contents.num_samples <= num_samples_ + kMaxDelayAndPadding;
  is_cut_off_ = uses_info_frame && contents.num_samples < num_samples_;
  num_samples_ =
      uses_info_frame ? std::min(num_samples_, contents.num_samples) : contents.num_samples;
  encoded_ = std::make_shared<const EncodedAudio>(
      contents.Mended(bytes, uses_info_frame ? 0 : contents.first_byte));
  if (contents.holes.empty() || !ShouldWarn("holes")) return;
  const auto unknown =
      std::find_if(contents.holes.begin(), contents.holes.end(),
                   [](const Mp3Contents::Hole &hole) { return hole.num_frames == 0; });
  const bool keeps_time = unknown == contents.holes.end();
  const Index sample = (keeps_time ? contents.holes.front() : *unknown).sample;
  JEBENA_WARN << fmt::format("{} is damaged at {:.2f} s. {}", name_,
                             static_cast<double>(sample) / sample_rate_,
                             keeps_time ? "Silence takes the place of what is lost."
                                        : "It does not show how much sound is lost, so later times "
                                          "count only the sound that is left.");
}

std::unique_ptr<Decoder> AudioFile::OpenDecoder() const {
  if (IsMp3File()) return std::make_unique<Mp3Decoder>(*encoded_);
  return std::make_unique<SndfileDecoder>(*encoded_);
}

bool AudioFile::IsMp3File() const { return (format_ & SF_FORMAT_TYPEMASK) == kMpegFile; }

bool AudioFile::HasMp3Frames() const {
  const int encoding = format_ & SF_FORMAT_SUBMASK;
  return encoding >= kMpegLayer1 && encoding <= kMpegLayer3;
}

bool AudioFile::IsCheapToSeek() const {
  constexpr std::array kPlainEncodings = {SF_FORMAT_PCM_S8, SF_FORMAT_PCM_U8, SF_FORMAT_PCM_16,
                                          SF_FORMAT_PCM_24, SF_FORMAT_PCM_32, SF_FORMAT_FLOAT,
                                          SF_FORMAT_DOUBLE, SF_FORMAT_ULAW,   SF_FORMAT_ALAW};
  return is_plain_file_ && std::count(kPlainEncodings.begin(), kPlainEncodings.end(),
                                      format_ & SF_FORMAT_SUBMASK) > 0;
}

Wave AudioFile::Read(Index begin, Index end) const {
  end = std::clamp<Index>(end, 0, num_samples_);
  begin = std::clamp<Index>(begin, 0, end);
  std::unique_ptr<Decoder> decoder = OpenDecoder();
  // An MP3's frames borrow bits from earlier ones, so decoding starts earlier.
  Index position = std::max<Index>(begin - (HasMp3Frames() ? sample_rate_ / 2 : 0), 0);
  if (position > 0 && !decoder->Seek(position)) {  // Not every codec or file can seek.
    decoder = OpenDecoder();
    position = 0;
  }
  position += Skip(begin - position, decoder.get());
  return Decode(position, end, decoder.get());
}

WaveBlocks AudioFile::Blocks() const {
  return [audio = *this, decoder = std::shared_ptr<Decoder>(OpenDecoder()),
          begin = Index{0}]() mutable -> std::optional<Wave> {
    constexpr Index kBlockSize = 1 << 17;
    if (begin >= audio.num_samples_) return std::nullopt;
    Wave block =
        audio.Decode(begin, std::min(begin + kBlockSize, audio.num_samples_), decoder.get());
    begin = block.NumSamples() < kBlockSize ? audio.num_samples_ : begin + kBlockSize;
    if (block.NumSamples() == 0) return std::nullopt;
    return block;
  };
}

void AudioFile::ReadBlocks(const std::function<void(const Wave &)> &consume) const {
  for (const WaveBlocks next = Blocks(); const std::optional<Wave> block = next();) consume(*block);
}

Wave AudioFile::Decode(Index begin, Index end, Decoder *decoder) const {
  // An MP3 may be decoded from a later frame than the one that its format was read from.
  if (decoder->NumChannels() != num_channels_ || decoder->SampleRate() != sample_rate_)
    JEBENA_ERROR << "Cannot read audio from " << name_
                 << ": it is damaged; its frames disagree on the sample rate or channels.";
  // libsndfile limits the length of such a WAV to what the file holds, so the samples can be
  // allocated at once.
  if (format_ == (SF_FORMAT_WAV | SF_FORMAT_PCM_16) && num_channels_ == 1) {
    Wave wave{sample_rate_, Matrix(1, end - begin)};
    const Index length =
        dynamic_cast<SndfileDecoder &>(*decoder).ReadInt16(end - begin, wave.samples.Data());
    if (begin + length == end) return wave;
    WarnOfCut(begin + length);
    return Deinterleave(wave.samples.Data(), length, 1, sample_rate_);
  }
  std::vector<float> interleaved;
  const Index length = decoder->Append(end - begin, &interleaved);
  if (ByteWindow window(encoded_->Source());
      begin + length == num_samples_ && HasSecondHeader(&window, decoder->BytePosition()))
    JEBENA_ERROR << "Cannot read audio from " << name_ << ": " << kJoinedFiles;
  const Index tolerance = HasMp3Frames() ? sample_rate_ / 4 : 0;  // Its length may be an estimate.
  if (begin + length + tolerance < end) WarnOfCut(begin + length);
  if (const Index i = FindWildValue(interleaved.data(), Size(interleaved), kMaxAmplitude); i >= 0)
    JEBENA_ERROR << "Cannot read audio from " << name_ << ": sample " << begin + i / num_channels_
                 << " is " << (std::isnan(interleaved[i]) ? "NaN" : NumberToText(interleaved[i]))
                 << ".";
  return Deinterleave(interleaved.data(), length, num_channels_, sample_rate_);
}

bool AudioFile::ShouldWarn(const std::string &subject) const {
  return watch_ || IsFirstWarning(subject + " of " + name_);
}

void AudioFile::WarnOfCut(Index num_samples) const {
  if (ShouldWarn("end"))
    JEBENA_WARN << "The audio in " << name_ << " is cut off or damaged; using the "
                << fmt::format("{:.2f}", static_cast<double>(num_samples) / sample_rate_)
                << " s that can be read.";
}

AudioFile Codec<AudioFile>::Read(Input &input) {
  return AudioFile::FromBytes(ReadArchiveEntry(input), input.Name());
}

void Codec<Wave>::Write(const Wave &wave, bool binary, std::string *bytes) {
  if (!binary) JEBENA_ERROR << "Audio has no text form. Remove the option t from the wspecifier.";
  const Index frame_size = 2 * wave.NumChannels(), data_size = frame_size * wave.NumSamples();
  if (data_size > 0xffffffff - 44)
    JEBENA_ERROR << "The audio needs " << data_size << " bytes, but a WAV file holds only 4 GB.";
  const auto int32 = [](Index value) { return EncodeSize(value, /*is_big_endian=*/false); };
  const auto int16 = [&](Index value) { return int32(value).substr(0, 2); };
  constexpr Index kPcm = 1;
  *bytes += "RIFF" + int32(36 + data_size) + "WAVEfmt " + int32(16) + int16(kPcm) +
            int16(wave.NumChannels()) + int32(wave.sample_rate) +
            int32(wave.sample_rate * frame_size) + int16(frame_size) + int16(16) + "data" +
            int32(data_size);
  for (Index t = 0; t < wave.NumSamples(); ++t) {
    for (Index channel = 0; channel < wave.NumChannels(); ++channel) {
      const float scaled = wave.samples(channel, t) * kInt16Scale;
      const auto sample = std::lrint(std::clamp(scaled, -kInt16Scale, kInt16Scale - 1));
      bytes->push_back(static_cast<char>(sample));
      bytes->push_back(static_cast<char>(sample >> 8));
    }
  }
}

}  // namespace jebena
