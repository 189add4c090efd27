#include "recognizer/pieces/cutter.h"

#include <algorithm>

namespace jebena {
namespace {

constexpr double kMarginSeconds = 0.2;  // Of a pause, kept for the faint ends of words.
constexpr double kLongestOverlapSeconds = 6;

}  // namespace

Cutter::Cutter(const PauseFinder &find_pauses, const Options &options, Index dim)
    : find_pauses_(&find_pauses),
      options_(options),
      usual_length_(find_pauses.Frames(options.piece_seconds)),
      longest_length_(usual_length_ * 3 / 2),
      frames_(dim) {}

std::vector<Piece> Cutter::Accept(const Matrix &features, bool is_last) {
  frames_.Append(features);
  has_ended_ = is_last;
  std::vector<Piece> pieces;
  if (options_.piece_seconds == 0 && is_last) {
    LookAt({0, frames_.End()});
    pieces.push_back(TakeUntil(frames_.End()));
  }
  const Index reach = find_pauses_->Reach();
  while (options_.piece_seconds > 0 &&
         start_ + (is_last ? 0 : longest_length_ + 2 * reach) < frames_.End()) {
    frames_.DropBefore(start_ - reach);
    LookAt({frames_.Begin(), std::min(start_ + longest_length_ + 2 * reach, frames_.End())});
    Advance(std::min(start_ + longest_length_, frames_.End()), &pieces);
  }
  if (is_last) {
    if (pieces.empty() || taken_until_ < frames_.End())
      pieces.push_back({{frames_.End(), frames_.End()}});
    pieces.back().is_last = true;
  }
  return pieces;
}

void Cutter::LookAt(Span frames) {
  window_ = frames;
  window_features_ = frames_.Rows(frames.begin, frames.end);
  pauses_ = (*find_pauses_)(window_features_, frames.begin);
}

void Cutter::Advance(Index horizon, std::vector<Piece> *pieces) {
  const Span *longest = nullptr;
  const Span *chosen = nullptr;
  for (const Span &pause : pauses_) {
    if (pause.end <= start_ || pause.begin > horizon) continue;
    if (pause.begin <= start_ && start_ >= taken_until_) {
      const Index resume = std::min(Middle(pause).end, horizon);
      if (resume <= start_ || !(starts_in_pause_ || Separates(pause))) continue;
      start_ = resume;
      starts_in_pause_ = true;
      return;
    }
    if (pause.begin <= taken_until_) continue;
    if (chosen == nullptr && Separates(pause)) chosen = &pause;
    if (pause.begin > start_ + usual_length_ / 4 &&
        (longest == nullptr || pause.Length() > longest->Length()))
      longest = &pause;
  }
  const bool is_rest = has_ended_ && horizon == frames_.End();
  if (chosen == nullptr && !is_rest) chosen = longest;
  starts_in_pause_ = chosen != nullptr;
  if (chosen != nullptr || is_rest) {
    pieces->push_back(TakeUntil(chosen != nullptr ? Middle(*chosen).begin : horizon));
    return;
  }
  pieces->push_back(TakeUntil(start_ + usual_length_));
  pieces->back().num_shared =
      std::min(usual_length_ * 2 / 5, find_pauses_->Frames(kLongestOverlapSeconds));
  start_ -= pieces->back().num_shared;
}

// A model that was trained on longer utterances gains from context, and has seen longer pauses.
bool Cutter::Separates(const Span &pause) const {
  const bool is_utterance = has_ended_ && frames_.End() <= longest_length_;
  if (is_utterance && options_.keeps_sentences && pause.begin > 0 && pause.end < frames_.End())
    return false;
  const double seconds = is_utterance ? std::max(options_.piece_seconds / 10, 1.0)
                                      : std::max(options_.piece_seconds / 15, 0.4);
  return pause.Length() >= find_pauses_->Frames(seconds);
}

// Digital silence is no margin: its logarithms would swamp the mean of a piece's features.
Span Cutter::Middle(const Span &pause) const {
  const Index margin = std::min(find_pauses_->Frames(kMarginSeconds), pause.Length() / 2);
  const auto is_sound = [&](Index frame) {
    return !RepeatsNeighbour(window_features_, frame - window_.begin);
  };
  Span middle = pause;
  while (middle.begin < pause.begin + margin && is_sound(middle.begin)) ++middle.begin;
  if (has_ended_ && pause.end == frames_.End()) return middle;
  while (middle.end > pause.end - margin && is_sound(middle.end - 1)) --middle.end;
  return middle;
}

Piece Cutter::TakeUntil(Index end) {
  Piece piece{{start_, end}};
  for (const Span &pause : pauses_) {
    if (pause.end > start_ && pause.begin < end) piece.pauses.push_back(pause);
  }
  piece.features = frames_.Rows(start_, end);
  start_ = taken_until_ = end;
  return piece;
}

}  // namespace jebena
