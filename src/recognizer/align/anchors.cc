#include "recognizer/align/anchors.h"

#include <algorithm>
#include <utility>

#include "lm/vocabulary.h"
#include "text/common_runs.h"
#include "text/prose.h"

namespace jebena {
namespace {

// The parts of one side's words, end to end.
struct PartSequence {
  void Add(const std::vector<std::string> &parts, bool follows_break, Vocabulary *kinds) {
    for (const std::string &part : parts) {
      matched.items.push_back(kinds->Add(part));
      matched.follows_break.push_back(std::exchange(follows_break, false));
      word_of.push_back(num_words);
    }
    ++num_words;
  }
  Index WordAt(Index part) const { return part < Size(word_of) ? word_of[part] : num_words; }
  bool BeginsWord(Index part) const { return part == 0 || WordAt(part) != WordAt(part - 1); }

  MatchedSequence matched;
  std::vector<Index> word_of;
  Index num_words = 0;
};

// A word that cannot be spelled gets a part that matches nothing.
std::vector<std::string> PartsOfWritten(const std::string &word, const Aligner &aligner,
                                        const Tokenizer &tokenizer) {
  std::vector<std::string> parts;
  if (aligner.Dictionary() == nullptr) {
    parts = ComparedParts(word, tokenizer.IsTurkic());
  } else if (const Aligner::Spellings spellings = aligner.Spell(word); !spellings.empty()) {
    for (const Id token : spellings.front().tokens) parts.push_back(tokenizer.Piece(token));
  }
  if (parts.empty()) parts.push_back("?" + word);
  return parts;
}

void TakeHeardWords(const Transcript &all, const Lexicon *dictionary, const Tokenizer &tokenizer,
                    Anchoring *result) {
  result->heard.hypothesis = all.hypothesis;
  const auto add = [&](Transcript::Word word, std::vector<std::string> parts) {
    if (parts.empty()) return;
    result->heard.words.push_back(std::move(word));
    result->heard_parts.push_back(std::move(parts));
  };
  if (dictionary == nullptr) {
    for (const Transcript::Word &word : all.words) {
      if (!ParseProse(word.text, /*by_character=*/false).empty())  // Or else it is a tag.
        add(word, ComparedParts(word.text, tokenizer.IsTurkic()));
    }
    return;
  }
  const std::vector<Id> &silence = dictionary->Silence();
  for (Index i = 0; i < Size(all.hypothesis.tokens); ++i) {
    const Index token = all.hypothesis.tokens[i];
    if (std::count(silence.begin(), silence.end(), token) == 0)
      add({tokenizer.Piece(token), i, i + 1}, {tokenizer.Piece(token)});
  }
}

}  // namespace

Anchoring::Anchoring(const std::vector<WrittenWord> &text, const Hearing &hearing,
                     const Aligner &aligner, const Tokenizer &tokenizer) {
  constexpr double kPauseSeconds = 0.25;
  TakeHeardWords(hearing.Heard(), aligner.Dictionary(), tokenizer, this);
  Vocabulary kinds;
  PartSequence a, b;
  for (Index i = 0; i < Size(text); ++i) {
    written_parts.push_back(PartsOfWritten(text[i].text, aligner, tokenizer));
    a.Add(written_parts[i],
          text[i].begins_paragraph || EndsSentence(text[i - 1].text, text[i].text), &kinds);
  }
  double last_start = 0;
  for (Index i = 0; i < Size(heard.words); ++i) {
    const double start = hearing.SecondsAt(heard.hypothesis.frames[heard.words[i].first_token]);
    const double quiet = start - last_start - hearing.Outline().SoundIn({last_start, start});
    b.Add(heard_parts[i], i == 0 || quiet >= kPauseSeconds, &kinds);
    last_start = start;
  }

  Index written_end = 0, heard_end = 0;
  const auto add_gap_until = [&](Index written_word, Index heard_word) {
    if (written_word > written_end || heard_word > heard_end)
      stretches.push_back(
          {{written_end, written_word}, {heard_end, heard_word}, Stretch::Verdict::kDiffers});
  };
  for (const CommonRun &run : FindCommonRuns(a.matched, b.matched)) {
    // Only whole words of both sides are anchors.
    const auto is_border = [&](Index i) {
      return a.BeginsWord(run.a + i) && b.BeginsWord(run.b + i);
    };
    Index first = 0, end = run.length;
    while (first < end && !is_border(first)) ++first;
    while (first < end && !is_border(end)) --end;
    if (first == end) continue;
    add_gap_until(a.WordAt(run.a + first), b.WordAt(run.b + first));
    written_end = a.WordAt(run.a + end);
    heard_end = b.WordAt(run.b + end);
    Stretch &stretch = stretches.emplace_back(Stretch{{a.WordAt(run.a + first), written_end},
                                                      {b.WordAt(run.b + first), heard_end},
                                                      Stretch::Verdict::kAgrees});
    for (Index w = stretch.written.begin, part = run.b + first; w < written_end; ++w) {
      const Index first_token = heard.words[b.WordAt(part)].first_token;
      part += Size(written_parts[w]);
      stretch.placed.Append(heard,
                            {text[w].text, first_token, heard.words[b.WordAt(part - 1)].end_token});
    }
  }
  add_gap_until(Size(text), Size(heard.words));
}

}  // namespace jebena
