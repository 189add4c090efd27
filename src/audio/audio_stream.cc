#include "audio/audio_stream.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "audio/audio_bytes.h"
#include "audio/live_bytes.h"
#include "audio/wav_layout.h"
#include "base/error.h"
#include "base/strings.h"

namespace jebena {
namespace {

constexpr Index kEndless = std::numeric_limits<Index>::max();

std::optional<WavLayout> PeekWavHeader(LiveBytes *input) {
  return WavLayout::Parse([&](Index count) { return input->Peek(count); });
}

// Each block is decoded as a WAV file of its own, so every encoding reads as it would from a file.
// As WavContents does, it goes on past the length in the header, and into a WAV file that follows.
class WavPipe {
 public:
  WavPipe(std::shared_ptr<LiveBytes> input, const WavLayout &wav) : input_(std::move(input)) {
    Begin(wav);
  }

  std::optional<Wave> operator()() {
    while (!has_ended_) {
      if (const Index size = NumReady(); size > 0) {
        position_ += size;
        return AudioFile::FromBytes(wav_.HeaderFor(size) + input_->ReadUpTo(size), input_->Name())
            .Read();
      }
      if (!has_ended_) ReadTrailer();
    }
    return std::nullopt;
  }

 private:
  void Begin(const WavLayout &wav) {
    wav_ = wav;
    position_ = 0;
    Skip(wav.data_begin);
    end_ = wav.is_streamed ? kEndless : wav.data_begin + wav.data_size;
  }

  void Skip(Index count) {
    constexpr Index kStep = 1 << 16;
    position_ += count;
    while (count > 0 && !input_->ReadUpTo(std::min(count, kStep)).empty()) count -= kStep;
  }

  // Waits for a whole sample, and returns the bytes of whole samples that are ready. 0 at the end.
  Index NumReady() {
    const Index frame_size = wav_.frame_size;
    if (end_ - position_ < frame_size) return 0;
    if (Size(input_->Peek(frame_size)) < frame_size) {
      if (end_ != kEndless)
        JEBENA_WARN << "The audio in " << input_->Name() << " is cut off; using what has come.";
      has_ended_ = true;
      return 0;
    }
    const Index size =
        end_ == kEndless ? FindMark() : std::min(input_->NumReady(), end_ - position_);
    if (size < frame_size) end_ = position_ + size;
    return size / frame_size * frame_size;
  }

  // How many of the buffered bytes come before what may be another WAV file or a list of tags.
  Index FindMark() {
    for (Index at = 0; at < input_->NumReady(); ++at) {
      const std::string_view ready = input_->Peek(input_->NumReady());
      at = static_cast<Index>(std::min(ready.find_first_of("RL", at), ready.size()));
      const std::string_view name = ready.substr(at, 4);
      if (name.empty() || !(StartsWith("RIFF", name) || StartsWith("LIST", name))) continue;
      if (at >= wav_.frame_size) return at;  // The samples before it need not wait.
      const std::string_view mark = input_->Peek(at + WavLayout::kMarkSize).substr(at);
      if (WavLayout::Begins(mark) || (StartsWith(mark, "LIST") && EndsWith(mark, "INFO")))
        return at;
    }
    return input_->NumReady();
  }

  void ReadTrailer() {
    using Kind = WavLayout::Trailer::Kind;
    const Index lead = end_ - position_;  // Part of a sample.
    const std::string_view bytes = input_->Peek(lead + WavLayout::kLookAhead);
    const WavLayout::Trailer trailer =
        wav_.TrailerAt(end_, bytes.substr(std::min(lead, Size(bytes))));
    has_ended_ = trailer.kind == Kind::kEnd;
    if (trailer.kind == Kind::kSamples) {
      if (end_ > wav_.data_begin + wav_.data_size) Skip(end_ % 2);
      end_ = kEndless;
      return;
    }
    Skip(lead + trailer.size);
    end_ = position_;
    if (trailer.kind != Kind::kWav) return;
    const std::optional<WavLayout> next = PeekWavHeader(input_.get());
    has_ended_ = !next;
    if (!next) return;
    try {
      wav_.CheckJoinable(*next);
    } catch (const Error &error) {
      JEBENA_ERROR << "Cannot read audio from " << input_->Name() << ": " << error.what();
    }
    Begin(*next);
  }

  std::shared_ptr<LiveBytes> input_;
  WavLayout wav_;
  Index position_ = 0, end_ = 0;  // In bytes of the current WAV file; the end is its samples'.
  bool has_ended_ = false;
};

WaveBlocks RawPipe(const std::shared_ptr<LiveBytes> &input, const RawFormat &raw) {
  return [input, raw]() -> std::optional<Wave> {
    const Index frame_size = raw.FrameSize();
    if (Size(input->Peek(frame_size)) < frame_size) return std::nullopt;
    const Index size = input->NumReady() / frame_size * frame_size;
    return AudioFile::FromBytes(input->ReadUpTo(size), input->Name(), &raw).Read();
  };
}

void CheckHasNoHeader(std::string_view bytes, const std::string &name) {
  if (const std::string_view kind = KindOfHeader(bytes); !kind.empty())
    JEBENA_ERROR << name << " has a " << kind << " header. Leave --raw-sample-rate out.";
}

}  // namespace

bool IsLiveInput(const std::string &path) {
  std::error_code error;
  return path == "-" || std::filesystem::is_other(path, error);
}

WaveBlocks OpenAudioStream(const std::string &path, const RawOptions &options,
                           bool ends_at_signal) {
  std::optional<RawFormat> raw = options.FormatFor(path);
  if (!IsLiveInput(path)) {
    if (!raw) return AudioFile::FromPath(path).Blocks();
    CheckHasNoHeader(ByteWindow(*AudioBytes::Open(path)).View(0, WavLayout::kMarkSize), path);
    return AudioFile::FromPath(path, &*raw).Blocks();
  }
  const auto input = std::make_shared<LiveBytes>(path, ends_at_signal);
  const std::string_view start = input->Peek(WavLayout::kMarkSize);
  if (raw)
    CheckHasNoHeader(start, input->Name());
  else if (KindOfHeader(start).empty())
    raw = RawFormat::OfPath(path);
  if (raw && raw->FrameSize() > 0) return RawPipe(input, *raw);
  const std::optional<WavLayout> wav = PeekWavHeader(input.get());
  if (wav && wav->frame_size > 0) return WavPipe(input, *wav);
  return AudioFile::FromBytes(input->ReadUpTo(kEndless), input->Name(), raw ? &*raw : nullptr)
      .Blocks();
}

}  // namespace jebena
