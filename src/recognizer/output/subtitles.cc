#include "recognizer/output/subtitles.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/strings.h"
#include "text/prose.h"
#include "text/scripts.h"

namespace jebena {
namespace {

constexpr Index kLineWidth = 42;
constexpr double kLongestCue = 7, kShortestCue = 1, kLongestGap = 0.8;  // Seconds.

using WordIterator = std::vector<Word>::const_iterator;

std::string TextOf(WordIterator begin, WordIterator end) {
  return Passage{0, 0, {begin, end}}.Text();
}

Index WidthOf(WordIterator begin, WordIterator end) { return DisplayWidth(TextOf(begin, end)); }

// One line, or two that are as equal as can be. None if they do not fit.
std::vector<std::string> LinesOf(WordIterator begin, WordIterator end) {
  if (end - begin == 1 || WidthOf(begin, end) <= kLineWidth) return {TextOf(begin, end)};
  std::vector<std::string> lines;
  Index narrowest = kLineWidth + 1;
  for (auto split = begin + 1; split != end; ++split) {
    const Index width = std::max(WidthOf(begin, split), WidthOf(split, end));
    if (width >= narrowest) continue;
    narrowest = width;
    lines = {TextOf(begin, split), TextOf(split, end)};
  }
  return lines;
}

bool EndsClause(const std::string &word) {
  const auto marks = {",", ";", ":", "\uff0c", "\u3001"};
  return std::any_of(marks.begin(), marks.end(),
                     [&](const char *mark) { return EndsWith(word, mark); });
}

WordIterator EndOfCue(WordIterator begin, WordIterator run_end) {
  const auto seconds_until = [&](WordIterator end) { return (end - 1)->end - begin->start; };
  const auto width = static_cast<double>(WidthOf(begin, run_end));
  const double num_cues =
      std::ceil(std::max(width / (2 * kLineWidth), seconds_until(run_end) / kLongestCue));
  auto end = begin + 1;
  while (end != run_end && static_cast<double>(WidthOf(begin, end)) * num_cues < width &&
         seconds_until(end + 1) <= kLongestCue && !LinesOf(begin, end + 1).empty())
    ++end;
  if (end == run_end) return end;
  // A clause's end nearby is a better place.
  for (const int shift : {0, -1, 1, -2, 2}) {
    if (shift <= (begin - end) / 2 || shift + 1 >= run_end - end) continue;
    const auto other = end + shift;
    if (EndsClause(other[-1].text) && seconds_until(other) <= kLongestCue &&
        !LinesOf(begin, other).empty())
      return other;
  }
  return end;
}

std::string Clock(double seconds, char decimal_mark) {
  const long long ms = std::llround(seconds * 1000);  // NOLINT(google-runtime-int): for printf.
  return fmt::format("{:02}:{:02}:{:02}{:c}{:03}", ms / 3600000, ms / 60000 % 60, ms / 1000 % 60,
                     decimal_mark, ms % 1000);
}

std::string CueText(const Cue &cue, char decimal_mark,
                    const std::map<char, std::string_view> &escapes) {
  std::string text = Clock(cue.start, decimal_mark) + " --> " + Clock(cue.end, decimal_mark) + "\n";
  for (const char c : Join(cue.lines, "\n")) {
    const auto escape = escapes.find(c);
    text += escape != escapes.end() ? escape->second : std::string_view(&c, 1);
  }
  return text + "\n\n";
}

}  // namespace

bool PartsRuns(const Word &word, const Word &next) {
  return next.start - word.end >= kLongestGap || EndsSentence(word.text, next.text);
}

std::vector<Cue> MakeCues(const Passage &passage) {
  const std::vector<Word> &words = passage.words;
  std::vector<Cue> cues;
  for (auto begin = words.begin(); begin != words.end();) {
    auto run_end = begin + 1;
    while (run_end != words.end() && !PartsRuns(run_end[-1], *run_end)) ++run_end;
    const auto end = EndOfCue(begin, run_end);
    const double limit = end != words.end() ? end->start : passage.end;
    cues.push_back({begin->start,
                    std::max((end - 1)->end, std::min(begin->start + kShortestCue, limit)),
                    LinesOf(begin, end)});
    begin = end;
  }
  return cues;
}

// SRT has no escapes, and players take <...> and {...} for markup, so look-alikes stand in.
std::string SrtCue(const Cue &cue, std::size_t number) {
  return std::to_string(number) + "\n" +
         CueText(cue, ',', {{'<', "\u2039"}, {'>', "\u203a"}, {'{', "("}, {'}', ")"}});
}

std::string VttCue(const Cue &cue) {
  return CueText(cue, '.', {{'<', "&lt;"}, {'>', "&gt;"}, {'&', "&amp;"}});
}

}  // namespace jebena
