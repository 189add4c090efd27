#include "audio/audio_stream.h"

#include <filesystem>
#include <utility>

#include "audio/container.h"
#include "audio/live_bytes.h"
#include "base/error.h"

namespace jebena {
namespace {

constexpr Index kEndless = std::numeric_limits<Index>::max();

// Asks for no byte beyond the header, which a live source may not have yet.
std::optional<WavLayout> PeekWavHeader(LiveBytes *input) {
  constexpr Index kMaxHeaderSize = 1 << 16;
  if (input->Peek(4) != "RIFF" && input->Peek(4) != "RIFX") return std::nullopt;
  for (Index size = 44; size <= kMaxHeaderSize && Size(input->Peek(size)) == size; size += 2) {
    if (const std::optional<WavLayout> wav = WavLayout::Parse(input->Peek(size))) return wav;
  }
  return std::nullopt;
}

// Each block is decoded as a WAV file of its own, so every encoding reads as it would from a file.
class WavPipe {
 public:
  WavPipe(std::shared_ptr<LiveBytes> input, std::string header)
      : input_(std::move(input)),
        header_(std::move(header)),
        wav_(WavLayout::Parse(header_).value()),
        num_left_(wav_.IsStreamed() ? kEndless : wav_.data_size) {}

  std::optional<Wave> operator()() {
    const Index frame_size = wav_.frame_size;
    if (num_left_ < frame_size) return std::nullopt;
    if (Size(input_->Peek(frame_size)) < frame_size) {
      if (!wav_.IsStreamed())
        JEBENA_WARN << "The audio in " << input_->Name() << " is cut off; using what has come.";
      num_left_ = 0;
      return std::nullopt;
    }
    const Index size = std::min(input_->NumReady(), num_left_) / frame_size * frame_size;
    num_left_ -= size;
    return AudioFile::FromBytes(wav_.HeaderFor(header_, size) + input_->ReadUpTo(size),
                                input_->Name())
        .Read();
  }

 private:
  std::shared_ptr<LiveBytes> input_;
  std::string header_;
  WavLayout wav_;
  Index num_left_;  // Bytes.
};

}  // namespace

bool IsLiveInput(const std::string &path) {
  std::error_code error;
  return path == "-" || std::filesystem::is_other(path, error);
}

WaveBlocks OpenAudioStream(const std::string &path, int raw_sample_rate, bool ends_at_interrupt) {
  if (raw_sample_rate == 0 && !IsLiveInput(path)) return AudioFile::FromPath(path).Blocks();
  const auto input = std::make_shared<LiveBytes>(path, ends_at_interrupt && IsLiveInput(path));
  if (raw_sample_rate > 0) {
    if (PeekWavHeader(input.get()))
      JEBENA_ERROR << input->Name() << " has a WAV header. Leave --raw-sample-rate out.";
    std::string header;  // A length of 0 marks a stream.
    Codec<Wave>::Write({raw_sample_rate, Matrix(1, 0)}, /*binary=*/true, &header);
    return WavPipe(input, header);
  }
  const std::optional<WavLayout> wav = PeekWavHeader(input.get());
  if (wav && wav->frame_size > 0) return WavPipe(input, input->ReadUpTo(wav->data_begin));
  return AudioFile::FromBytes(input->ReadUpTo(kEndless), input->Name()).Blocks();
}

}  // namespace jebena
