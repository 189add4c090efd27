#include "recognizer/pieces/splicer.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "base/index.h"
#include "text/scripts.h"

namespace jebena {
namespace {

// Two pieces may mark the same word this far apart, in seconds.
constexpr double kJitter = 0.25;

Index NumBefore(const std::vector<Word> &words, double time) {
  return std::count_if(words.begin(), words.end(), [&](const Word &w) { return w.start < time; });
}

// The time near the middle that is farthest from any word's start.
double QuietestTime(const Passage &overlap, const std::vector<Word> &later) {
  constexpr int kNumSteps = 20;
  const double quarter = (overlap.end - overlap.start) / 4, middle = overlap.start + 2 * quarter;
  std::pair<double, double> best{-std::numeric_limits<double>::infinity(), middle};
  for (int i = -kNumSteps; i <= kNumSteps; ++i) {
    const double time = middle + quarter * i / kNumSteps;
    double clearance = kJitter;
    for (const std::vector<Word> *words : {&overlap.words, &later}) {
      for (const Word &word : *words) clearance = std::min(clearance, std::abs(word.start - time));
    }
    best = std::max(best, {clearance - 1e-3 * std::abs(time - middle), time});
  }
  return best.second;
}

}  // namespace

void Splicer::Merge(Passage *piece) const {
  std::vector<Word> &later = piece->words;
  const double middle = (held_.start + held_.end) / 2;
  const double time = QuietestTime(held_, later);
  Index num_kept = NumBefore(held_.words, time), num_dropped = NumBefore(later, time);
  // In a run of equal words, only the nearest is the same one.
  double best_cost = (held_.end - held_.start) / 4 + kJitter;
  for (Index i = 0; i < Size(held_.words); ++i) {
    for (Index j = 0; j < Size(later); ++j) {
      const double distance = std::abs(held_.words[i].start - later[j].start);
      const double cost = std::abs(later[j].start - middle) + 10 * distance;
      if (distance > kJitter || held_.words[i].text != later[j].text || cost >= best_cost) continue;
      best_cost = cost;
      num_kept = i + 1;
      num_dropped = j + 1;
    }
  }
  later.erase(later.begin(), later.begin() + num_dropped);
  later.insert(later.begin(), held_.words.begin(), held_.words.begin() + num_kept);
  for (Index i = 1; i < Size(later); ++i) {
    later[i].start = std::max(later[i].start, later[i - 1].start);
    later[i].end = std::max(later[i].end, later[i].start);
    later[i - 1].end = std::min(later[i - 1].end, later[i].start);
  }
}

Passage Splicer::Add(Passage piece, double shared_seconds) {
  std::vector<Word> &words = piece.words;
  if (!words.empty() &&
      JoinWithoutSpace(held_.words.empty() ? last_text_ : held_.words[0].text, words[0].text))
    words[0].follows_space = false;
  if (held_.end > held_.start) Merge(&piece);
  if (!words.empty()) piece.start = std::min(piece.start, words[0].start);

  held_ = {piece.end - shared_seconds, piece.end, {}};
  if (shared_seconds > 0) {
    const auto held = std::find_if(words.begin(), words.end(),
                                   [&](const Word &word) { return word.end > held_.start; });
    held_.words.assign(held, words.end());
    words.erase(held, words.end());
    piece.end = std::min(held_.start, held_.words.empty() ? piece.end : held_.words[0].start);
  }
  if (!words.empty()) last_text_ = words.back().text;
  return piece;
}

}  // namespace jebena
