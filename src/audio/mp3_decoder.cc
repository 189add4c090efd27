#include "audio/mp3_decoder.h"

#include <algorithm>
#include <cmath>
#include <new>
#include <optional>
#include <utility>

namespace jebena {
namespace {

// Files that were joined have tags or an info frame between them, and have lost nothing.
bool IsJoin(ByteWindow *window, Index begin, Index end) {
  constexpr Index kInfoMarkWithin = 40;  // After the header and the side information.
  const std::string next(window->View(end, kInfoMarkWithin));
  return next.find("Xing") != std::string::npos || next.find("Info") != std::string::npos ||
         window->Has(begin, "TAG") || window->Has(begin, "ID3") || window->Has(begin, "APETAGEX") ||
         window->Has(begin, "LYRICSBEGIN");
}

// 0 unless the bytes are a whole number of frames, whose padding follows their mean size.
Index NumFramesIn(Index num_bytes, double frame_size) {
  const double count = std::round(static_cast<double>(num_bytes) / frame_size);
  const double tolerance = 1.5 + count / 100;
  return std::abs(static_cast<double>(num_bytes) - count * frame_size) <= tolerance
             ? static_cast<Index>(count)
             : 0;
}

}  // namespace

EncodedAudio Mp3Contents::Mended(const std::shared_ptr<const AudioBytes> &bytes,
                                 Index begin) const {
  constexpr Index kHeaderSize = 4;
  EncodedAudio audio(bytes);
  for (const Hole &hole : holes) {
    if (hole.num_frames == 0) continue;
    audio.Append(std::exchange(begin, hole.end), hole.begin);
    for (Index i = 0; i < hole.num_frames; ++i) {
      audio.Append(hole.end, hole.end + kHeaderSize);
      audio.AppendZeros(hole.next_frame_size - kHeaderSize);
    }
  }
  audio.Append(begin, bytes->NumBytes());
  return audio;
}

struct Mp3Decoder::Frame {
  Index begin = 0, end = 0;  // In bytes.
  Index num_samples = 0, sample_rate = 0;
  bool is_mono = false;

  bool HasFormatOf(const Frame &other) const {
    return sample_rate == other.sample_rate && is_mono == other.is_mono;
  }
};

Mp3Decoder::Mp3Decoder(const EncodedAudio &audio, int flags)
    : Decoder(audio), handle_(mpg123_new(nullptr, nullptr), mpg123_delete) {
  if (handle_ == nullptr) throw std::bad_alloc();
  mpg123_param(handle_.get(), MPG123_FLAGS,
               flags | MPG123_FORCE_FLOAT | MPG123_SKIP_ID3V2 | MPG123_QUIET, 0);
  mpg123_param(handle_.get(), MPG123_RESYNC_LIMIT, -1, 0);  // Skips damage of any length.
  mpg123_replace_reader_handle(
      handle_.get(),
      [](void *self, void *destination, std::size_t count) -> ssize_t {
        return static_cast<Mp3Decoder *>(self)->ReadBytes(destination, static_cast<Index>(count));
      },
      [](void *self, off_t offset, int whence) -> off_t {
        return static_cast<Mp3Decoder *>(self)->SeekBytes(offset, whence);
      },
      /*cleanup=*/nullptr);
  mpg123_open_handle(handle_.get(), this);  // If this fails, so does the first read.
}

Mp3Decoder::Mp3Decoder(const EncodedAudio &audio) : Mp3Decoder(audio, MPG123_GAPLESS) {
  long sample_rate = 0;  // NOLINT(google-runtime-int): the library's type.
  mpg123_getformat(handle_.get(), &sample_rate, &num_channels_, nullptr);
  CheckReads();
  sample_rate_ = static_cast<int>(sample_rate);
  samples_per_frame_ = std::max(mpg123_spf(handle_.get()), 0);
  // A file with no format reads as empty.
  num_channels_ = std::max(num_channels_, 1);
}

bool Mp3Decoder::NextFrame(Frame *frame) {
  const int status = mpg123_framebyframe_next(handle_.get());
  mpg123_frameinfo info{};
  if ((status != MPG123_OK && status != MPG123_NEW_FORMAT) ||
      mpg123_info(handle_.get(), &info) != MPG123_OK) {
    CheckReads();
    return false;
  }
  frame->begin = mpg123_framepos(handle_.get());
  frame->end = frame->begin + info.framesize;
  frame->num_samples = mpg123_spf(handle_.get());
  frame->sample_rate = info.rate;
  frame->is_mono = info.mode == MPG123_M_MONO;
  return true;
}

Mp3Contents Mp3Decoder::Scan(const EncodedAudio &audio) {
  Mp3Decoder scanner(audio, /*flags=*/0);
  Frame next, first_or_info;
  if (!scanner.NextFrame(&next)) return {};
  Mp3Contents contents;
  contents.has_info_frame = Mp3Decoder(audio, MPG123_IGNORE_INFOFRAME).NextFrame(&first_or_info) &&
                            first_or_info.begin < next.begin;

  // Damage or a picture in a tag can look like a frame, but hardly like three in a row.
  constexpr Index kMinFramesInRun = 3;
  std::optional<Frame> first;
  Index num_stray_samples = 0;  // Since the last run. They count if another follows.
  ByteWindow window(audio.Source());
  Index last_end = 0, num_bytes_in_runs = 0, num_frames_in_runs = 0;
  Index least_size = audio.NumBytes(), greatest_size = 0;  // Of the frames in runs.
  std::vector<Index> strays_in_holes;
  for (bool has_next = true; has_next;) {
    const Frame start = next;
    Index num_frames = 0, num_samples = 0, end = 0;
    Index least = least_size, greatest = greatest_size;
    do {
      least = std::min(least, next.end - next.begin);
      greatest = std::max(greatest, next.end - next.begin);
      ++num_frames;
      num_samples += next.num_samples;
      end = next.end;
      has_next = scanner.NextFrame(&next);
    } while (has_next && next.begin == end && next.HasFormatOf(start));
    const bool ends_file = !has_next && (end == audio.NumBytes() || !first);
    if (num_frames < kMinFramesInRun && !ends_file) {
      if (first)
        num_stray_samples +=
            start.HasFormatOf(*first) ? num_samples : num_frames * first->num_samples;
      continue;
    }
    if (!start.HasFormatOf(first.value_or(start))) {
      contents.changes_format = true;
      continue;
    }
    if (first && start.begin > last_end && !IsJoin(&window, last_end, start.begin)) {
      contents.holes.push_back(
          {last_end, start.begin, contents.num_samples, 0, start.end - start.begin});
      strays_in_holes.push_back(num_stray_samples);
    }
    if (!first) first = start;
    contents.num_samples += num_samples + std::exchange(num_stray_samples, 0);
    last_end = end, least_size = least, greatest_size = greatest;
    num_bytes_in_runs += end - start.begin, num_frames_in_runs += num_frames;
  }
  if (!first) return contents;
  contents.first_byte = first->begin;
  if (greatest_size - least_size > 1) return contents;  // The bit rate varies.
  Index num_added = 0;
  for (Index i = 0; i < Size(contents.holes); ++i) {
    Mp3Contents::Hole &hole = contents.holes[i];
    hole.sample += num_added;
    hole.num_frames =
        NumFramesIn(hole.end - hole.begin, static_cast<double>(num_bytes_in_runs) /
                                               static_cast<double>(num_frames_in_runs));
    if (hole.num_frames > 0) num_added += hole.num_frames * first->num_samples - strays_in_holes[i];
  }
  contents.num_samples += num_added;
  return contents;
}

bool Mp3Decoder::Seek(Index sample) {
  pending_.clear();
  const bool has_arrived = mpg123_seek(handle_.get(), sample, SEEK_SET) == sample;
  CheckReads();
  return has_arrived;
}

bool Mp3Decoder::DecodeFrame() {
  unsigned char *bytes = nullptr;
  std::size_t num_bytes = 0;
  const int status = mpg123_decode_frame(handle_.get(), nullptr, &bytes, &num_bytes);
  if (status == MPG123_NEW_FORMAT) return true;
  mpg123_frameinfo info{};
  if (status != MPG123_OK || mpg123_info(handle_.get(), &info) != MPG123_OK) return false;
  if (info.rate != sample_rate_ || (info.mode == MPG123_M_MONO) != (num_channels_ == 1)) {
    // The library counts this frame when it seeks, so it must take a frame's time.
    pending_.assign(samples_per_frame_ * num_channels_, 0);
  } else {
    const auto *samples = reinterpret_cast<const float *>(bytes);
    pending_.assign(samples, samples + num_bytes / sizeof(float));
  }
  return true;
}

Index Mp3Decoder::ReadFloats(Index count, float *samples) {
  const Index wanted = count * num_channels_;
  Index done = 0;
  while (done < wanted && (!pending_.empty() || DecodeFrame())) {
    const Index size = std::min(wanted - done, Size(pending_));
    std::copy_n(pending_.begin(), size, samples + done);
    pending_.erase(pending_.begin(), pending_.begin() + size);
    done += size;
  }
  return done / num_channels_;
}

}  // namespace jebena
