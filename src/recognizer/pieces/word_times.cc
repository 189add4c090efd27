#include "recognizer/pieces/word_times.h"

#include <algorithm>

#include "base/strings.h"
#include "text/prose.h"
#include "text/scripts.h"

namespace jebena {
namespace {

constexpr double kLongestTokenSeconds = 0.5;

// A word or character. Times are in frames of the features.
struct Unit {
  Word word;
  Index first_token, end_token;
  Index stretch = 0;
};

// Where each of a word's tokens ends in its text, in bytes. If they do not spell it, as phones do
// not, they share it evenly.
std::vector<Index> TokenEnds(const Transcript::Word &word, const Hypothesis &hypothesis,
                             const Tokenizer &tokenizer) {
  std::vector<Index> ends;
  Index total = 0;
  for (Index i = word.first_token; i < word.end_token; ++i) {
    std::string_view piece = tokenizer.Piece(hypothesis.tokens[i]);
    if (StartsWith(piece, Tokenizer::kWordMark)) piece.remove_prefix(Tokenizer::kWordMark.size());
    const bool is_byte = piece.size() == 6 && StartsWith(piece, "<0x");
    ends.push_back(total += is_byte ? 1 : Size(piece));
  }
  for (Index i = 0; i < Size(ends) && total != Size(word.text); ++i)
    ends[i] = DivideRoundingUp((i + 1) * Size(word.text), Size(ends));
  return ends;
}

std::vector<Unit> UnitsOf(const Transcript &transcript, const Tokenizer *tokenizer) {
  std::vector<Unit> units;
  for (const Transcript::Word &word : transcript.words) {
    const std::vector<std::string_view> parts = SplitUnspaced(word.text);
    if (tokenizer == nullptr || parts.size() == 1 || word.first_token == word.end_token) {
      units.push_back({{word.text}, word.first_token, word.end_token});
      continue;
    }
    const std::vector<Index> ends = TokenEnds(word, transcript.hypothesis, *tokenizer);
    const auto token_at = [&](Index byte) {
      return word.first_token + (std::upper_bound(ends.begin(), ends.end(), byte) - ends.begin());
    };
    Index byte = 0;
    for (const std::string_view part : parts) {
      units.push_back({{std::string(part)}, token_at(byte), token_at(byte + Size(part) - 1) + 1});
      units.back().word.follows_space = byte == 0;
      byte += Size(part);
    }
  }
  return units;
}

// The timeline less its pauses, or all of it if nothing would be left.
std::vector<Span> StretchesOf(const Timeline &timeline) {
  std::vector<Span> stretches;
  Index begin = timeline.frames.begin;
  for (const Span &pause : timeline.pauses) {
    const Index end = std::min(pause.begin, timeline.frames.end);
    if (end > begin) stretches.push_back({begin, end});
    begin = std::max(begin, pause.end);
  }
  if (timeline.frames.end > begin) stretches.push_back({begin, timeline.frames.end});
  if (stretches.empty()) stretches.push_back(timeline.frames);
  return stretches;
}

Index NearestStretch(const std::vector<Span> &stretches, Index frame) {
  Index i = 0;
  while (i + 1 < Size(stretches) && 2 * frame > stretches[i].end + stretches[i + 1].begin) ++i;
  return i;
}

// Moves the starts into the stretch, at least a step apart where there is room, and fits the ends.
void FitInto(const Span &stretch, double step, Unit *begin, Unit *end) {
  step = std::min(step, static_cast<double>(stretch.Length()) / static_cast<double>(end - begin));
  double earliest = stretch.begin, latest = stretch.end;
  for (Unit *unit = begin; unit != end; ++unit) {
    unit->word.start = std::max(unit->word.start, earliest);
    earliest = unit->word.start + step;
  }
  for (Unit *unit = end; unit-- != begin;) {
    Word &word = unit->word;
    word.start = std::min(word.start, latest - step);
    word.end = std::min(std::max(word.end, word.start + step), latest);
    latest = word.start;
  }
}

// Characters of one token share its time.
void ShareTokens(std::vector<Unit> *units) {
  for (Index first = 0, end = 0; first < Size(*units); first = end) {
    const Unit head = (*units)[first];
    while (end < Size(*units) && (*units)[end].first_token == head.first_token) ++end;
    const double share = (head.word.end - head.word.start) / static_cast<double>(end - first);
    for (Index i = first + 1; i < end; ++i) (*units)[i].word.start += share * (i - first);
  }
}

}  // namespace

std::vector<Word> TimeWords(const Transcript &transcript, const Timeline &timeline,
                            const Tokenizer &tokenizer, bool by_character) {
  const Hypothesis &hypothesis = transcript.hypothesis;
  const auto frame_of = [&](Index token) {
    return token < Size(hypothesis.frames)
               ? timeline.origin + hypothesis.frames[token] * timeline.subsampling
               : timeline.frames.end;
  };
  const std::vector<Span> stretches = StretchesOf(timeline);
  std::vector<Unit> units = UnitsOf(transcript, by_character ? &tokenizer : nullptr);
  for (Unit &unit : units) {
    Index last_token = std::max(unit.end_token - 1, unit.first_token);
    // Punctuation may come long after its word.
    while (tokenizer.IsForeign() && last_token > unit.first_token &&
           IsUnspoken(hypothesis.tokens[last_token], tokenizer))
      --last_token;
    const double duration =
        last_token < Size(hypothesis.durations)
            ? static_cast<double>(std::max<Index>(hypothesis.durations[last_token], 1) *
                                  timeline.subsampling)
            : kLongestTokenSeconds * timeline.frames_per_second;
    unit.word.start = frame_of(unit.first_token);
    unit.word.end = std::min<double>(frame_of(unit.end_token), frame_of(last_token) + duration);
    unit.stretch = NearestStretch(stretches, frame_of((unit.first_token + last_token + 1) / 2));
    if (!hypothesis.confidences.empty())  // An alignment has none.
      unit.word.confidence =
          transcript.Confidence({"", unit.first_token, std::min(last_token + 1, unit.end_token)});
  }
  ShareTokens(&units);
  for (Index first = 0, end = 0; first < Size(units); first = end) {
    while (end < Size(units) && units[end].stretch == units[first].stretch) ++end;
    FitInto(stretches[units[first].stretch], timeline.subsampling, units.data() + first,
            units.data() + end);
  }
  std::vector<Word> words;
  for (Unit &unit : units) {
    unit.word.start /= timeline.frames_per_second;
    unit.word.end /= timeline.frames_per_second;
    words.push_back(std::move(unit.word));
  }
  return words;
}

bool IsImagined(Span tokens, const std::vector<Span> &pauses, Index num_heard,
                const PauseFinder &clock) {
  constexpr double kLongestDelay = 1;  // Seconds.
  return std::any_of(pauses.begin(), pauses.end(), [&](const Span &pause) {
    return (pause.begin == 0 || tokens.begin > pause.begin + clock.Frames(kLongestDelay)) &&
           (pause.end == num_heard || tokens.end < pause.end - clock.Frames(kLongestDelay));
  });
}

}  // namespace jebena
