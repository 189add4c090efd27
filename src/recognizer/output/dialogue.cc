#include "recognizer/output/dialogue.h"

#include <algorithm>
#include <cmath>

#include "recognizer/output/subtitles.h"

namespace jebena {

std::vector<Dialogue::Turn> Dialogue::Add(int channel, const Passage &passage) {
  Side &side = sides_.at(channel);
  const std::vector<Word> &words = passage.words;
  const bool stays_whole = passage.is_rejected || !passage.tags.empty();
  if (stays_whole) side.waiting.push_back(passage);
  for (auto begin = words.begin(), end = begin; !stays_whole && begin != words.end(); begin = end) {
    for (++end; end != words.end() && !PartsRuns(end[-1], *end);) ++end;
    constexpr double kLinger = 0.5;  // Seconds, for a subtitle of one short word.
    const double limit = end != words.end() ? end->start : std::max(passage.end, end[-1].end);
    side.waiting.push_back({begin->start, std::min(end[-1].end + kLinger, limit), {begin, end}});
  }
  side.heard_until = passage.end;
  return Release();
}

std::vector<Dialogue::Turn> Dialogue::Finish(int channel) {
  sides_.at(channel).heard_until = HUGE_VAL;
  return Release();
}

std::vector<Dialogue::Turn> Dialogue::Release() {
  const auto next_start = [](const Side &side) {
    return side.waiting.empty() ? side.heard_until : side.waiting.front().start;
  };
  std::vector<Turn> turns;
  while (true) {
    const auto first = std::min_element(
        sides_.begin(), sides_.end(),
        [&](const Side &a, const Side &b) { return next_start(a) < next_start(b); });
    if (first->waiting.empty()) return turns;
    turns.push_back({static_cast<int>(first - sides_.begin()), std::move(first->waiting.front())});
    first->waiting.pop_front();
  }
}

}  // namespace jebena
