#include "audio/wav_contents.h"

#include <algorithm>

#include "audio/wav_layout.h"

namespace jebena {
namespace {

// One of the WAV files that the bytes hold end to end.
class WavPart {
 public:
  WavPart(ByteWindow *bytes, Index begin, const WavLayout &wav)
      : bytes_(bytes), begin_(begin), wav_(wav) {}

  // Returns where the next part begins, or the end of the bytes.
  Index AddTo(WavContents *contents) const {
    const Index first = begin_ + wav_.data_begin, stated_end = first + wav_.data_size;
    if (wav_.is_streamed) return AddOpenEnded(first, contents);
    if (stated_end > bytes_->NumBytes()) {
      contents->is_cut_off = true;
      Add(first, bytes_->NumBytes(), contents);
      return bytes_->NumBytes();
    }
    Index at = stated_end;
    WavLayout::Trailer trailer = TrailerAt(at);
    for (; trailer.kind == Kind::kMetadata; trailer = TrailerAt(at)) at += trailer.size;
    if (at > stated_end || trailer.kind != Kind::kSamples) Add(first, stated_end, contents);
    if (trailer.kind == Kind::kEnd) return bytes_->NumBytes();
    contents->goes_on = true;
    if (trailer.kind == Kind::kWav) return at + trailer.size;
    return AddOpenEnded(at > stated_end ? at + (at - begin_) % 2 : first, contents);
  }

 private:
  using Kind = WavLayout::Trailer::Kind;

  WavLayout::Trailer TrailerAt(Index at) const {
    return wav_.TrailerAt(at - begin_, bytes_->View(at, WavLayout::kLookAhead));
  }

  void Add(Index first, Index end, WavContents *contents) const {
    contents->audio.Append(first, end - (end - first) % wav_.BlockSize());
  }

  Index AddOpenEnded(Index first, WavContents *contents) const {
    const Index next = FindNextPart(first);
    Add(first, FindMetadata(first, next), contents);
    return next;
  }

  // A long recording is opened for each of its segments, so the search has a limit. A header beyond
  // that is heard as a click.
  Index FindNextPart(Index first) const {
    constexpr Index kMaxSearch = 1 << 24, kNameAt = 8;
    const Index end = std::min(first + kMaxSearch, bytes_->NumBytes());
    for (Index at = first + kNameAt; (at = bytes_->Find("WAVE", at, end)) < end; ++at) {
      if (WavLayout::Begins(bytes_->View(at - kNameAt, WavLayout::kMarkSize))) return at - kNameAt;
    }
    return bytes_->NumBytes();
  }

  // Where chunks begin that reach exactly to `end`; or else `end`.
  Index FindMetadata(Index first, Index end) const {
    constexpr Index kWrap = Index{1} << 32, kMaxSearch = 1 << 16;
    for (Index at = begin_ + wav_.data_begin + wav_.data_size + kWrap; at < end; at += kWrap) {
      if (at >= first && IsMetadata(at, end)) return at;
    }
    Index earliest = end;
    for (const std::string_view mark : {"LIST", "id3 ", "ID3", "cue ", "TAG"}) {
      Index at = std::max(first, end - kMaxSearch);
      while ((at = bytes_->Find(mark, at, earliest)) < earliest && !IsMetadata(at, end)) ++at;
      earliest = at;
    }
    return earliest;
  }

  bool IsMetadata(Index at, Index end) const {
    while (at < end - 1) {
      const WavLayout::Trailer trailer = TrailerAt(at);
      if (trailer.kind != Kind::kMetadata) return false;
      at += trailer.size;
    }
    return at <= end;
  }

  ByteWindow *bytes_;
  Index begin_;
  const WavLayout &wav_;
};

}  // namespace

std::optional<WavContents> WavContents::Find(const std::shared_ptr<const AudioBytes> &bytes) {
  ByteWindow window(*bytes);
  const auto header_at = [&](Index at) {
    return WavLayout::Parse([&](Index count) { return window.View(at, count); });
  };
  const std::optional<WavLayout> first = header_at(0);
  if (!first) return std::nullopt;
  WavContents contents{EncodedAudio(bytes)};
  for (Index at = WavPart(&window, 0, *first).AddTo(&contents); at < bytes->NumBytes();) {
    const std::optional<WavLayout> wav = header_at(at);
    contents.is_cut_off |= !wav;
    if (!wav) break;
    first->CheckJoinable(*wav);
    at = WavPart(&window, at, *wav).AddTo(&contents);
  }
  if (contents.goes_on || first->is_streamed)
    contents.audio.SetHeader(first->HeaderFor(contents.audio.NumBytes()));
  else
    contents.audio = EncodedAudio::Whole(bytes);
  return contents;
}

}  // namespace jebena
