#include "recognizer/pause_decoder.h"

#include <algorithm>

namespace jebena {
namespace {

// In seconds.
constexpr double kLookEvery = 0.1, kPauseMargin = 0.3, kShortestEndpoint = 0.25;
// A guess waits for this much new audio, and for this share of the passage. All guesses together
// then cost about four times the passage itself.
constexpr double kGuessEvery = 0.5, kGuessShare = 0.25;

}  // namespace

PauseDecoder::PauseDecoder(const BatchRunner &runner, const Searcher &searcher,
                           const HoleFiller &filler, const Options &options)
    : runner_(runner),
      searcher_(searcher),
      filler_(filler),
      find_pauses_(runner.GetPauseFinder()),
      options_(options),
      heard_(runner.GetModel().FeatureDim()) {}

std::vector<StreamDecoder::Event> PauseDecoder::Accept(const Matrix &features, bool is_last) {
  std::vector<Event> events;
  heard_.Append(features);
  const Index step = find_pauses_.Frames(kLookEvery);
  while (now_ + step <= heard_.End()) {
    now_ += step;
    Look(/*is_last=*/false, &events);
  }
  if (is_last) {
    now_ = heard_.End();
    Look(/*is_last=*/true, &events);
    events.push_back({Event::Kind::kEnd, {}});
  } else if (options_.reports_guesses) {
    // Only once a call, so that a decoder that has fallen behind guesses less.
    const std::string before = guess_.Text();
    if (Guess().Text() != before) events.push_back({Event::Kind::kGuess, guess_});
  }
  return events;
}

Span PauseDecoder::OpenPause() const {
  const Index first =
      std::max(heard_.Begin(),
               now_ - find_pauses_.Frames(options_.endpoint_seconds) - 2 * find_pauses_.Reach());
  const std::vector<Span> pauses = find_pauses_(heard_.Rows(first, now_), first);
  return !pauses.empty() && pauses.back().end == now_ ? pauses.back() : Span{now_, now_};
}

void PauseDecoder::Look(bool is_last, std::vector<Event> *events) {
  const Span pause = OpenPause();
  const Index margin = find_pauses_.Frames(kPauseMargin),
              usual_length = find_pauses_.Frames(options_.piece_seconds);
  const double rate = find_pauses_.FramesPerSecond();
  has_sound_ = overlaps_ || pause.begin > start_ + find_pauses_.Frames(kLookEvery);
  const double urgency = searcher_.NeedsWholeSentences()
                             ? 0
                             : 1.5 * static_cast<double>(pause.begin - start_) / usual_length;
  const double endpoint = std::max(options_.endpoint_seconds * (1 - urgency),
                                   std::min(options_.endpoint_seconds, kShortestEndpoint));

  if (has_sound_ && (is_last || pause.Length() >= find_pauses_.Frames(endpoint))) {
    Settle(std::clamp(pause.begin + margin, start_, now_), 0, events);
  } else if (has_sound_ && now_ - start_ >= usual_length * 3 / 2) {
    Settle(now_, usual_length / 5, events);
  }
  if (!has_sound_ && (is_last || now_ - start_ >= 3 * margin)) {
    const Index end = is_last ? now_ : now_ - margin;
    events->push_back({Event::Kind::kPassage, {start_ / rate, end / rate, {}}});
    start_ = guessed_until_ = end;
  }
  heard_.DropBefore(start_ - find_pauses_.Reach());
}

Piece PauseDecoder::PieceUntil(Index end) const {
  const Index first = heard_.Begin();
  const Matrix around = heard_.Rows(first, now_);
  const Span frames = WithoutDigitalSilence(around, {start_ - first, end - first}).Shifted(first);
  Piece piece{frames, find_pauses_(around, first)};
  piece.features = heard_.Rows(frames.begin, frames.end);
  return piece;
}

void PauseDecoder::Settle(Index end, Index num_shared, std::vector<Event> *events) {
  const Piece piece = PieceUntil(end);
  const double rate = find_pauses_.FramesPerSecond();
  const Model &model = runner_.GetModel();
  std::vector<Transcript> transcripts;
  if (!runner_.IsSilent(piece))
    transcripts =
        searcher_(model.network.Encode({runner_.NetworkInput(piece.features, {})})).front();
  transcripts.resize(1);
  for (const Span &hole : filler_.Fill(piece, {}, &transcripts))
    events->push_back({Event::Kind::kHole, {hole.begin / rate, hole.end / rate, {}}});
  Passage passage{start_ / rate, end / rate,
                  TimeWords(transcripts.front(), runner_.TimelineOf(piece), model.tokenizer)};
  events->push_back({Event::Kind::kPassage, splicer_.Add(std::move(passage), num_shared / rate)});
  start_ = guessed_until_ = end - num_shared;
  has_sound_ = overlaps_ = num_shared > 0;
  guess_ = {};
}

Passage PauseDecoder::Guess() {
  const double wait = std::max<double>(find_pauses_.Frames(kGuessEvery),
                                       kGuessShare * static_cast<double>(now_ - start_));
  if (!has_sound_ || static_cast<double>(now_ - guessed_until_) < wait) return guess_;
  guessed_until_ = now_;
  const Piece piece = PieceUntil(now_);
  if (runner_.IsSilent(piece)) return guess_;
  const double rate = find_pauses_.FramesPerSecond();
  std::vector<Word> words = TimeWords(filler_.DecodeUnfinished(piece), runner_.TimelineOf(piece),
                                      runner_.GetModel().tokenizer);
  if (!words.empty()) guess_ = {start_ / rate, now_ / rate, std::move(words)};
  return guess_;
}

}  // namespace jebena
