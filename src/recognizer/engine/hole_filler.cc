#include "recognizer/engine/hole_filler.h"

#include <algorithm>
#include <set>
#include <utility>

#include "recognizer/engine/side_by_side.h"
#include "recognizer/pieces/soft_edges.h"
#include "text/prose.h"

namespace jebena {
namespace {

using Hole = SpeechActivity::Hole;

// A second attempt must not turn noise into words. Most that Parakeet gives to noise are below it.
constexpr float kTrustedConfidence = 0.5f;
constexpr double kHoleMargin = 0.6;  // Seconds around a hole's speech, for its faint ends.

bool IsTrusted(const Transcript &transcript) {
  float sum = 0;
  for (const Transcript::Word &word : transcript.words) sum += transcript.Confidence(word);
  return !transcript.words.empty() &&
         sum >= kTrustedConfidence * static_cast<float>(transcript.words.size());
}

Index FramesIn(const std::vector<Hole> &holes) {
  Index count = 0;
  for (const Hole &hole : holes) count += hole.speech.Length();
  return count;
}

using WordIterator = std::vector<Transcript::Word>::const_iterator;

// Consecutive words of a transcript.
struct WordRun {
  const Transcript &of;
  WordIterator begin, end;

  Index FirstFrame(WordIterator word) const { return of.hypothesis.frames[word->first_token]; }
  Index LastFrame(WordIterator word) const { return of.hypothesis.frames[word->end_token - 1]; }
};

// How many words end `left` and begin `right` too. They must fit into the sound that both have
// heard, or else the speaker has said them twice.
Index NumWordsHeardTwice(const WordRun &left, const WordRun &right, Index nearby_frames) {
  const auto is_same = [](const Transcript::Word &a, const Transcript::Word &b) {
    return AsSpoken(a.text) == AsSpoken(b.text);
  };
  Index most = 0;
  for (Index count = 1; count <= std::min(left.end - left.begin, right.end - right.begin);
       ++count) {
    if (right.FirstFrame(right.begin) - left.LastFrame(left.end - 1) > nearby_frames ||
        std::min(right.FirstFrame(right.begin + count - 1) - right.FirstFrame(right.begin),
                 left.FirstFrame(left.end - 1) - left.FirstFrame(left.end - count)) > nearby_frames)
      break;
    if (std::equal(left.end - count, left.end, right.begin, is_same)) most = count;
  }
  return most;
}

}  // namespace

Transcript Patched(const Transcript &original, const Transcript &patch, Index nearby_frames) {
  const Index first_frame = patch.hypothesis.frames[patch.words.front().first_token];
  const auto later =
      std::find_if(original.words.begin(), original.words.end(), [&](const Transcript::Word &word) {
        return original.hypothesis.frames[word.first_token] > first_frame;
      });
  auto begin = patch.words.begin(), end = patch.words.end();
  begin += NumWordsHeardTwice({original, original.words.begin(), later}, {patch, begin, end},
                              nearby_frames);
  end -= NumWordsHeardTwice({patch, begin, end}, {original, later, original.words.end()},
                            nearby_frames);

  Transcript result;
  for (auto word = original.words.begin(); word != later; ++word) result.Append(original, *word);
  for (auto word = begin; word != end; ++word) result.Append(patch, *word);
  for (auto word = later; word != original.words.end(); ++word) result.Append(original, *word);
  return result;
}

// In seconds: see WithSoftEdges. A longer hole is split where it is quietest.
struct HoleFiller::Attempt {
  double added, fading, longest_part;
};

// In the order of their success on windows of LibriSpeech's dev speakers.
const std::vector<HoleFiller::Attempt> HoleFiller::kAttempts = {
    {/*added=*/0.48, /*fading=*/0.15, /*longest_part=*/1e6},
    {/*added=*/0.32, /*fading=*/0.15, /*longest_part=*/6},
    {/*added=*/0.96, /*fading=*/0.5, /*longest_part=*/1e6},
    {/*added=*/0.48, /*fading=*/0.15, /*longest_part=*/3},
};

std::vector<Word> HoleFiller::WordsOf(const Transcript &transcript, const Piece &piece) const {
  return TimeWords(transcript, model_.TimelineOf(piece), model_.GetModel().tokenizer);
}

std::vector<Span> HoleFiller::PartsFor(const std::vector<Hole> &holes, const Piece &piece,
                                       const Attempt &attempt) const {
  const PauseFinder &clock = model_.GetPauseFinder();
  const Index margin = clock.Frames(kHoleMargin), origin = piece.frames.begin;
  std::vector<Span> parts;
  parts.reserve(holes.size());
  for (const Hole &hole : holes)
    parts.push_back({std::max(hole.gap.begin, hole.speech.begin - margin),
                     std::min(hole.gap.end, hole.speech.end + margin)});
  for (Index i = 0; i < Size(parts); ++i) {
    while (parts[i].Length() > clock.Frames(attempt.longest_part)) {
      const auto [begin, end] = parts[i];
      const Index quarter = (end - begin) / 4;
      parts[i].end =
          origin + QuietestRow(piece.features, {begin + quarter - origin, end - quarter - origin});
      parts.push_back({parts[i].end, end});
    }
  }
  for (Span &part : parts)
    part = WithoutDigitalSilence(piece.features, part.Shifted(-origin)).Shifted(origin);
  parts.erase(std::remove_if(parts.begin(), parts.end(),
                             [](const Span &part) { return part.Length() == 0; }),
              parts.end());
  return parts;
}

Rankings HoleFiller::Decode(const Piece &piece, const std::vector<float> &speaker_mean,
                            const std::vector<Span> &parts, const Attempt &attempt) const {
  const PauseFinder &clock = model_.GetPauseFinder();
  const Network &network = model_.GetModel().network;
  const Index origin = piece.frames.begin,
              num_added = SoftensEdges() ? clock.Frames(attempt.added) : 0;
  std::vector<Matrix> inputs;
  inputs.reserve(parts.size());
  for (const Span &part : parts)
    inputs.push_back(model_.NetworkInput(WithSoftEdges(piece.features, part.Shifted(-origin),
                                                       num_added, clock.Frames(attempt.fading)),
                                         speaker_mean));
  Rankings rankings = searcher_(EncodeSideBySide(network, std::move(inputs)));

  const Index step = network.encoder->SubsamplingFactor();
  for (Index i = 0; i < Size(parts); ++i) {
    const Index first = parts[i].begin - origin, last = parts[i].end - 1 - origin;
    for (Transcript &transcript : rankings[i]) {
      for (Index &frame : transcript.hypothesis.frames)
        frame = std::min(DivideRoundingUp(std::max(first, first - num_added + frame * step), step),
                         std::max(last - step, first) / step);
    }
  }
  return rankings;
}

Transcript HoleFiller::DecodeUnfinished(const Piece &piece) const {
  const std::vector<Transcript> ranking =
      Decode(piece, {}, {piece.frames}, kAttempts.front()).front();
  return ranking.empty() ? Transcript() : ranking.front();
}

std::vector<Span> HoleFiller::Fill(const Piece &piece, const std::vector<float> &speaker_mean,
                                   std::vector<Transcript> *transcripts) const {
  const PauseFinder &clock = model_.GetPauseFinder();
  const SpeechActivity activity(clock, piece.features, piece.frames.begin, piece.pauses);
  const std::vector<Word> words = WordsOf(transcripts->front(), piece);
  const auto is_noise = [&](const Word &word) {
    return word.confidence < kTrustedConfidence && activity.IsOtherSound(word);
  };
  if (retries_ && !words.empty() && std::all_of(words.begin(), words.end(), is_noise))
    transcripts->assign(1, Transcript());

  const auto holes_of = [&](const Transcript &transcript) {
    return activity.FindHoles(WordsOf(transcript, piece), piece.frames);
  };
  std::vector<Hole> holes = holes_of(transcripts->front());
  std::set<std::pair<Index, Index>> tried{{piece.frames.begin, piece.frames.end}};
  const auto is_repeat = [&](const Span &part) {
    return !SoftensEdges() && !tried.emplace(part.begin, part.end).second;
  };
  const bool takes_whole = searcher_.NeedsWholeSentences();
  const Index nearby = DivideRoundingUp(clock.Frames(kHoleMargin),
                                        model_.GetModel().network.encoder->SubsamplingFactor());
  for (const Attempt &attempt : kAttempts) {
    if (holes.empty() || !retries_) break;
    std::vector<Span> parts =
        takes_whole ? std::vector{piece.frames} : PartsFor(holes, piece, attempt);
    parts.erase(std::remove_if(parts.begin(), parts.end(), is_repeat), parts.end());
    if (parts.empty() || parts.front().Length() > clock.Frames(attempt.longest_part)) continue;
    for (std::vector<Transcript> &found : Decode(piece, speaker_mean, parts, attempt)) {
      if (found.empty() || !IsTrusted(found.front())) continue;
      Transcript &best = transcripts->front();
      if (!takes_whole) {
        best = Patched(best, found.front(), nearby);
      } else if (Size(found.front().words) > Size(best.words) &&
                 FramesIn(holes_of(found.front())) < FramesIn(holes)) {
        *transcripts = std::move(found);
      }
    }
    holes = holes_of(transcripts->front());
  }
  std::vector<Span> left;
  left.reserve(holes.size());
  for (const Hole &hole : holes) left.push_back(hole.speech);
  return left;
}

}  // namespace jebena
