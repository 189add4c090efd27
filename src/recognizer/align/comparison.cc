#include "recognizer/align/comparison.h"

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "recognizer/align/anchors.h"
#include "text/edit_distance.h"

namespace jebena {
namespace {

using Verdict = Stretch::Verdict;

// How much more a gap's text may cost than what was heard, for each word. Both limits are from
// LibriSpeech's dev speakers, with Parakeet and with a model that gets 60% of the words wrong.
// Another text seldom stays within the first, which decides whether the text belongs to the audio.
constexpr double kCostOfFit = 4, kLeastAgreement = 0.4;
// If it does, 3 in 4 of Parakeet's errors cost less than the second, and a swapped word costs more.
// A long gap could hide several, so only so many words count.
constexpr double kCostOfAgreement = 8;
constexpr Index kMostWordsCounted = 5;

class GapJudge {
 public:
  GapJudge(const std::vector<WrittenWord> &text, const Hearing &hearing, const Aligner &aligner,
           const Engine &engine)
      : text_(text),
        hearing_(hearing),
        aligner_(aligner),
        engine_(engine),
        sides_(text, hearing, aligner, engine.Loaded().GetModel().tokenizer),
        heard_(sides_.heard) {}

  Comparison Run() {
    std::vector<Stretch> &stretches = sides_.stretches;
    std::vector<double> costs(stretches.size(), kInfiniteCost);
    for (Index i = 0; i < Size(stretches); ++i)
      if (stretches[i].verdict != Verdict::kAgrees) costs[i] = Judge(&stretches[i]);
    const double agreement = Agreement(costs);
    for (Index i = 0; i < Size(stretches) && agreement >= kLeastAgreement; ++i) {
      if (costs[i] <= kCostOfAgreement * std::min(NumWordsOf(stretches[i]), kMostWordsCounted))
        stretches[i].verdict = Verdict::kAgrees;
    }
    return {std::move(stretches), std::move(sides_.heard), agreement, std::move(unknown_words_)};
  }

 private:
  static std::vector<std::string> PartsOf(const std::vector<std::vector<std::string>> &side,
                                          Span words) {
    std::vector<std::string> parts;
    for (Index i = words.begin; i < words.end; ++i)
      parts.insert(parts.end(), side[i].begin(), side[i].end());
    return parts;
  }

  Index NumWordsOf(const Stretch &gap) const {
    return std::max<Index>(
        std::min(Size(PartsOf(sides_.heard_parts, gap.heard)), gap.written.Length()), 1);
  }

  double Agreement(const std::vector<double> &costs) const {
    Index num_agreeing = 0, num_written = 0, num_heard = 0;
    for (Index i = 0; i < Size(costs); ++i) {
      const Stretch &stretch = sides_.stretches[i];
      if (stretch.verdict == Verdict::kNumeral) continue;
      const Index written = Size(PartsOf(sides_.written_parts, stretch.written));
      const bool agrees =
          stretch.verdict == Verdict::kAgrees || costs[i] <= kCostOfFit * NumWordsOf(stretch);
      num_agreeing += agrees ? written : 0;
      num_written += written;
      num_heard += agrees ? written : Size(PartsOf(sides_.heard_parts, stretch.heard));
    }
    if (num_written == 0) return 1;
    // A few words may be on the longer side by chance, so that side counts too, up to so many. But
    // a short text may be a part of the speech, which then counts only as far as the text is amiss.
    constexpr Index kFewWords = 20;
    const Index num_amiss = num_written - num_agreeing;
    const Index num_counted =
        num_heard <= num_written
            ? std::min(num_written, std::max(num_heard, kFewWords))
            : std::max(num_written, std::min({num_heard, kFewWords, num_written + 2 * num_amiss}));
    return Percent(num_agreeing, num_counted) / 100;
  }

  Index FirstRowOf(Index word) const {
    return word < Size(heard_.words) ? heard_.hypothesis.frames[heard_.words[word].first_token]
                                     : hearing_.NumRows();
  }
  Index LastRowOf(Index word) const {
    return word < 0 ? 0 : heard_.hypothesis.frames[heard_.words[word].end_token - 1];
  }

  // Places the gap's words, and gives it a verdict. If that depends on how much more the text costs
  // than what was heard, it returns this; else infinity.
  double Judge(Stretch *gap) {
    const std::vector<std::string> written = PartsOf(sides_.written_parts, gap->written),
                                   heard = PartsOf(sides_.heard_parts, gap->heard);
    Spread(gap);
    if (written.empty()) {
      gap->verdict = Verdict::kUnwritten;
    } else if (Join(written, "") == Join(heard, "")) {
      gap->verdict = Verdict::kAgrees;
      return kInfiniteCost;
    } else if (heard.empty() && LacksTimeFor(*gap)) {
      gap->verdict = Verdict::kUnread;
    } else if (StandsForHeard(*gap)) {
      gap->verdict = Verdict::kNumeral;
    }
    for (float &confidence : gap->placed.hypothesis.confidences) confidence = 0;
    if (gap->verdict == Verdict::kUnwritten || gap->verdict == Verdict::kUnread)
      return kInfiniteCost;

    std::vector<Aligner::Spellings> spellings;
    const Index num_unknown = Size(unknown_words_);
    for (Index i = gap->written.begin; i < gap->written.end; ++i) {
      if (spellings.emplace_back(aligner_.Spell(text_[i].text)).empty())
        unknown_words_.push_back(text_[i].text);
    }
    if (gap->verdict == Verdict::kNumeral || Size(unknown_words_) > num_unknown)
      return kInfiniteCost;
    // A transducer may skip a whole sentence for the price of a word, so costs do not show that.
    const bool is_balanced = Size(heard) <= 2 * Size(written) + 1;
    return Force(std::move(spellings), is_balanced, gap);
  }

  bool LacksTimeFor(const Stretch &gap) const {
    constexpr Index kFewestWords = 3;  // A model may miss fewer in no time.
    constexpr double kAnchorSeconds = 0.5, kQuickestWordSeconds = 0.1;
    const double sound =
        hearing_.Outline().SoundIn({hearing_.SecondsAt(LastRowOf(gap.heard.begin - 1)),
                                    hearing_.SecondsAt(FirstRowOf(gap.heard.end))});
    return gap.written.Length() >= kFewestWords &&
           sound <
               kAnchorSeconds + kQuickestWordSeconds * static_cast<double>(gap.written.Length());
  }

  // Whether the gap's text is all numerals, and what was heard may be how they are said.
  bool StandsForHeard(const Stretch &gap) const {
    constexpr Index kMostWords = 20;
    Index most_heard = 0;
    for (Index i = gap.written.begin; i < gap.written.end; ++i) {
      if (!IsNumeral(text_[i].text)) return false;
      most_heard += 2 * Size(Join(sides_.written_parts[i], "")) + 1;
    }
    for (Index i = gap.heard.begin; i < gap.heard.end; ++i)
      if (IsNumeral(heard_.words[i].text)) return false;
    return aligner_.Dictionary() == nullptr && gap.written.Length() <= kMostWords &&
           gap.heard.Length() >= gap.written.Length() && gap.heard.Length() <= most_heard;
  }

  // Shares out the heard tokens by the words' lengths, unless they are far too few.
  void Spread(Stretch *gap) const {
    constexpr Index kLettersOfDigit = 4;
    const auto [first_heard, end_heard] = gap->heard;
    const Index first = first_heard < end_heard ? heard_.words[first_heard].first_token : 0,
                count = first_heard < end_heard ? heard_.words[end_heard - 1].end_token - first : 0;
    std::vector<Index> ends{0};
    for (Index i = gap->written.begin; i < gap->written.end; ++i)
      ends.push_back(ends.back() + Size(Join(sides_.written_parts[i], "")) *
                                       (IsNumeral(text_[i].text) ? kLettersOfDigit : 1));
    for (Index i = 0; i < gap->written.Length(); ++i) {
      Transcript::Word word{text_[gap->written.begin + i].text, 0, 0};
      if (gap->written.Length() <= 2 * count) {
        const auto token_at = [&](Index letter) {
          return first + (letter * count + ends.back() / 2) / ends.back();
        };
        word.first_token = std::min(token_at(ends[i]), first + count - 1);
        word.end_token = std::max(token_at(ends[i + 1]), word.first_token + 1);
      }
      gap->placed.Append(heard_, word);
    }
  }

  Aligner::Spellings AsHeard(Index word) const {
    const auto tokens = heard_.hypothesis.tokens.begin();
    return {{{tokens + heard_.words[word].first_token, tokens + heard_.words[word].end_token}}};
  }

  // The last tokens before a word, as far as its piece has them.
  std::vector<Index> HistoryOf(Index word) const {
    constexpr Index kMostTokens = 8;
    const Hypothesis &hypothesis = heard_.hypothesis;
    const Index end = heard_.words[word].first_token, start = hearing_.PieceStart(FirstRowOf(word));
    Index first = end;
    while (first > std::max<Index>(end - kMostTokens, 0) && hypothesis.frames[first - 1] >= start)
      --first;
    return {hypothesis.tokens.begin() + first, hypothesis.tokens.begin() + end};
  }

  // Aligns the gap's words between a heard word on either side, if that can be done. Returns how
  // much more they cost than the heard ones, if asked to compare; else infinity.
  double Force(std::vector<Aligner::Spellings> words, bool compares, Stretch *gap) const {
    constexpr float kHeardBeam = 12;
    const Span around{std::max<Index>(gap->heard.begin - 1, 0),
                      std::min(gap->heard.end + 1, Size(heard_.words))};
    const bool has_left = around.begin<gap->heard.begin, has_right = around.end> gap->heard.end;
    const Span rows{has_left ? FirstRowOf(around.begin) : 0,
                    std::min(std::max(FirstRowOf(around.end), LastRowOf(around.end - 1) + 1),
                             hearing_.NumRows())};
    if (has_left) words.insert(words.begin(), AsHeard(around.begin));
    if (has_right) words.push_back(AsHeard(around.end - 1));
    if (!aligner_.CanAfford(Size(words), rows.Length())) return kInfiniteCost;

    std::vector<Aligner::Spellings> heard_words;
    for (Index i = around.begin; i < around.end; ++i) heard_words.push_back(AsHeard(i));
    const Matrix encoded = hearing_.Rows(rows);
    const std::vector<Index> history = has_left ? HistoryOf(around.begin) : std::vector<Index>();
    std::optional<Transcript> forced, rival;
    engine_.OnDevice([&] {
      forced = aligner_.Align(encoded, history, words);
      if (forced && compares) rival = aligner_.Align(encoded, history, heard_words, kHeardBeam);
    });
    if (!forced) return kInfiniteCost;

    // The anchors stay where they were heard.
    const Index earliest = has_left ? FirstRowOf(around.begin) : 0,
                latest = has_right ? FirstRowOf(around.end - 1) : rows.end - 1;
    for (Index &row : forced->hypothesis.frames)
      row = std::clamp(rows.begin + row, earliest, latest);
    gap->placed = {};
    for (Index i = 0; i < gap->written.Length(); ++i) {
      Transcript::Word word = forced->words[i + (has_left ? 1 : 0)];
      word.text = text_[gap->written.begin + i].text;
      gap->placed.Append(*forced, word);
    }
    return rival ? forced->acoustic_cost - rival->acoustic_cost : kInfiniteCost;
  }

  const std::vector<WrittenWord> &text_;
  const Hearing &hearing_;
  const Aligner &aligner_;
  const Engine &engine_;
  Anchoring sides_;
  const Transcript &heard_;
  std::vector<std::string> unknown_words_;
};

}  // namespace

Comparison Compare(const std::vector<WrittenWord> &text, const Hearing &hearing,
                   const Aligner &aligner, const Engine &engine) {
  return GapJudge(text, hearing, aligner, engine).Run();
}

}  // namespace jebena
