#include "recognizer/pieces/pause_cutter.h"

#include <algorithm>

namespace jebena {
namespace {

// In seconds.
constexpr double kLookEvery = 0.1, kPauseMargin = 0.3, kShortestEndpoint = 0.25;
// A guess waits for this much new audio, and for this share of the passage. All guesses together
// then cost about four times the passage itself.
constexpr double kGuessEvery = 0.5, kGuessShare = 0.25;

}  // namespace

std::vector<Piece> PauseCutter::Accept(const Matrix &features, bool is_last) {
  std::vector<Piece> pieces;
  heard_.Append(features);
  const Index step = find_pauses_.Frames(kLookEvery);
  while (now_ + step <= heard_.End()) {
    now_ += step;
    Look(/*is_last=*/false, &pieces);
  }
  if (is_last) {
    now_ = heard_.End();
    Look(/*is_last=*/true, &pieces);
    pieces.back().is_last = true;
  }
  return pieces;
}

Span PauseCutter::OpenPause() const {
  const Index first =
      std::max(heard_.Begin(),
               now_ - find_pauses_.Frames(options_.endpoint_seconds) - 2 * find_pauses_.Reach());
  const std::vector<Span> pauses = find_pauses_(heard_.Rows(first, now_), first);
  return !pauses.empty() && pauses.back().end == now_ ? pauses.back() : Span{now_, now_};
}

void PauseCutter::Look(bool is_last, std::vector<Piece> *pieces) {
  const Span pause = OpenPause();
  const Index margin = find_pauses_.Frames(kPauseMargin),
              usual_length = find_pauses_.Frames(options_.piece_seconds);
  has_sound_ = overlaps_ || pause.begin > start_ + find_pauses_.Frames(kLookEvery);
  const double urgency =
      options_.keeps_sentences ? 0 : 1.5 * static_cast<double>(pause.begin - start_) / usual_length;
  const double endpoint = std::max(options_.endpoint_seconds * (1 - urgency),
                                   std::min(options_.endpoint_seconds, kShortestEndpoint));

  if (has_sound_ && (is_last || pause.Length() >= find_pauses_.Frames(endpoint))) {
    Cut(std::clamp(pause.begin + margin, start_, now_), 0, pieces);
  } else if (has_sound_ && now_ - start_ >= usual_length * 3 / 2) {
    Cut(now_, usual_length / 5, pieces);
  }
  if (!has_sound_ && (is_last || now_ - start_ >= 3 * margin)) {
    const Index end = is_last ? now_ : now_ - margin;
    pieces->emplace_back().untrimmed = {start_, end};
    start_ = guessed_until_ = end;
  }
  heard_.DropBefore(start_ - find_pauses_.Reach());
}

Piece PauseCutter::PieceUntil(Index end) const {
  const Index first = heard_.Begin();
  const Matrix around = heard_.Rows(first, now_);
  const Span frames = WithoutDigitalSilence(around, {start_ - first, end - first}).Shifted(first);
  Piece piece{frames, find_pauses_(around, first)};
  piece.features = heard_.Rows(frames.begin, frames.end);
  piece.untrimmed = {start_, end};
  return piece;
}

void PauseCutter::Cut(Index end, Index num_shared, std::vector<Piece> *pieces) {
  pieces->push_back(PieceUntil(end));
  pieces->back().num_shared = num_shared;
  start_ = guessed_until_ = end - num_shared;
  has_sound_ = overlaps_ = num_shared > 0;
}

std::optional<Piece> PauseCutter::Guess() {
  const double wait = std::max<double>(find_pauses_.Frames(kGuessEvery),
                                       kGuessShare * static_cast<double>(now_ - start_));
  if (!has_sound_ || static_cast<double>(now_ - guessed_until_) < wait) return std::nullopt;
  guessed_until_ = now_;
  Piece piece = PieceUntil(now_);
  piece.is_guess = true;
  return piece;
}

}  // namespace jebena
