#include "recognizer/pieces/speech_activity.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace jebena {
namespace {

constexpr Index kNumShapeBands = 8;
// Over two seconds, the median change is 2 to 5 dB in speech, and 1 to 1.7 in noise and music.
constexpr float kSpeechChange = 1.8f;
constexpr float kAudibleDecibels =
    35;  // Below a band's loudest. What happens further down is noise.
// In seconds. The first two bound the rate of syllables.
constexpr double kFastReach = 0.02, kSlowReach = 0.15, kVoteReach = 0.5, kShortestHole = 0.7,
                 kWordSlack = 0.4;
// Models underrate the length of a long word, so between two words it takes more to make a hole.
constexpr double kShortestInnerHole = 1.0;

// For each frame, the deviation among the bands of their modulation at the rate of syllables.
std::vector<float> ShapeChange(const Matrix &decibels, const PauseFinder &clock) {
  constexpr Index kBlock = 100;  // Frames that share a floor.
  const Index num_frames = decibels.NumRows();
  std::vector<float> sums(num_frames), squares(num_frames), levels(num_frames);
  for (Index band = 0; band < kNumShapeBands; ++band) {
    for (Index first = 0; first < num_frames; first += kBlock) {
      float loudest = decibels(first, band);
      for (Index t = std::max<Index>(first - kBlock, 0);
           t < std::min(first + 2 * kBlock, num_frames); ++t)
        loudest = std::max(loudest, decibels(t, band));
      for (Index t = first; t < std::min(first + kBlock, num_frames); ++t)
        levels[t] = std::max(decibels(t, band), loudest - kAudibleDecibels);
    }
    const std::vector<float> fast = MovingMean(levels, clock.Frames(kFastReach));
    const std::vector<float> slow = MovingMean(levels, clock.Frames(kSlowReach));
    for (Index t = 0; t < num_frames; ++t) {
      sums[t] += (fast[t] - slow[t]) / kNumShapeBands;
      squares[t] += (fast[t] - slow[t]) * (fast[t] - slow[t]) / kNumShapeBands;
    }
  }
  for (Index t = 0; t < num_frames; ++t)
    squares[t] = std::sqrt(std::max(squares[t] - sums[t] * sums[t], 0.0f));
  return squares;
}

}  // namespace

SpeechActivity::SpeechActivity(const PauseFinder &find_pauses, const Matrix &features,
                               Index first_frame, const std::vector<Span> &pauses)
    : find_pauses_(&find_pauses),
      first_frame_(first_frame),
      pauses_(pauses),
      change_(ShapeChange(find_pauses.BandDecibels(features, kNumShapeBands), find_pauses)) {
  std::vector<float> votes;
  votes.reserve(change_.size());
  for (const float change : change_) votes.push_back(change > kSpeechChange ? 1 : 0);
  for (const float share : MovingMean(votes, find_pauses.Frames(kVoteReach)))
    is_speech_.push_back(share > 0.5f);
  for (const Span &pause : pauses) {
    for (Index t = std::max<Index>(pause.begin - first_frame, 0);
         t < std::min(pause.end - first_frame, Size(is_speech_)); ++t)
      is_speech_[t] = false;
  }
}

Index SpeechActivity::FrameAt(double seconds) const {
  return std::llround(seconds * find_pauses_->FramesPerSecond());
}

std::vector<SpeechActivity::Hole> SpeechActivity::FindHoles(const std::vector<Word> &words,
                                                            Span frames) const {
  std::vector<Hole> holes;
  for (Index i = 0; i <= Size(words); ++i) {
    Span gap{i > 0 ? FrameAt(words[i - 1].end) : frames.begin,
             i < Size(words) ? FrameAt(words[i].start) : frames.end};
    // A little sound between a word and a pause is part of that word.
    const Index slack = find_pauses_->Frames(kWordSlack);
    const Span after_word{gap.begin, i > 0 ? gap.begin + slack : gap.begin};
    const Span before_word{i < Size(words) ? gap.end - slack : gap.end, gap.end};
    for (const Span &pause : pauses_) {
      if (after_word.Contains(pause.begin)) gap.begin = pause.begin;
      if (before_word.Contains(pause.end)) gap.end = std::min(gap.end, pause.end);
    }
    Span speech{gap.end, gap.begin};
    Index count = 0;
    for (Index t = std::max(gap.begin, first_frame_);
         t < std::min(gap.end, first_frame_ + Size(is_speech_)); ++t) {
      if (!is_speech_[t - first_frame_]) continue;
      speech = {std::min(speech.begin, t), t + 1};
      ++count;
    }
    const bool is_inner = i > 0 && i < Size(words);
    if (count >= find_pauses_->Frames(is_inner ? kShortestInnerHole : kShortestHole))
      holes.push_back({speech, gap});
  }
  return holes;
}

bool SpeechActivity::IsOtherSound(const Word &word) const {
  const auto at = [&](double seconds) {
    return change_.begin() + std::clamp<Index>(FrameAt(seconds) - first_frame_, 0, Size(change_));
  };
  const auto begin = at(word.start - kSlowReach), end = at(word.end + kSlowReach);
  return std::accumulate(begin, end, 0.0f) < kSpeechChange * static_cast<float>(end - begin);
}

bool SpeechActivity::HasNoSyllable(const Word &word) const {
  constexpr double kSyllable = 0.3, kStep = 0.05;
  if (!IsOtherSound(word)) return false;
  const Index length = FrameAt(kSyllable), step = std::max<Index>(FrameAt(kStep), 1);
  const Index end = std::min(FrameAt(word.end + kSlowReach) - first_frame_, Size(change_));
  for (Index t = std::max<Index>(FrameAt(word.start - kSlowReach) - first_frame_, 0);
       t + length <= end; t += step) {
    const float sum = std::accumulate(change_.begin() + t, change_.begin() + t + length, 0.0f);
    if (sum > kSpeechChange * static_cast<float>(length)) return false;
  }
  return true;
}

}  // namespace jebena
