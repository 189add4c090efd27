#include "search/sentences/sentence.h"

#include <utility>

#include "graph/sentences/marks.h"

namespace jebena {
namespace {

// A numeral stands for several words, and a grammar may write words that nobody says.
void GiveEachWordTokens(Transcript *sentence) {
  std::vector<Transcript::Word> &words = sentence->words;
  for (Index i = 0; i < Size(words); ++i) {
    if (words[i].first_token < words[i].end_token) continue;
    words[i].first_token = i > 0 ? words[i - 1].first_token : 0;
    words[i].end_token = i > 0 ? words[i - 1].end_token : 1;
  }
}

}  // namespace

std::vector<Sentence> SplitIntoSentences(const Transcript &marked, Index begin, Index end,
                                         const Tokenizer *joins_unspaced) {
  const Hypothesis &path = marked.hypothesis;
  std::vector<Sentence> sentences;
  Sentence open{begin};
  Index first_token = 0;
  const auto close = [&](Index end_token) {
    if (end_token == first_token) return;
    open.end = end_token < Size(path.frames) ? path.frames[end_token] : end;
    open.transcript.hypothesis = path.Part(first_token, end_token);
    if (joins_unspaced != nullptr) open.transcript.JoinUnspacedWords(*joins_unspaced);
    GiveEachWordTokens(&open.transcript);
    sentences.push_back(std::exchange(open, {begin}));
    first_token = end_token;
  };
  for (const Transcript::Word &word : marked.words) {
    if (word.text == kSentenceEnd)
      close(word.end_token);
    else if (IsTag(word.text))
      open.tags.push_back(TagOfOutput(word.text));
    else if (word.text != kUnwrittenWord)
      open.transcript.words.push_back(
          {word.text, word.first_token - first_token, word.end_token - first_token});
  }
  close(Size(path.tokens));
  return sentences;
}

}  // namespace jebena
