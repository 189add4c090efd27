#include "search/transcript.h"

#include <utility>

#include "base/strings.h"
#include "text/characters.h"
#include "text/scripts.h"

namespace jebena {

bool BeginsWord(Index token, const Tokenizer &tokenizer) {
  // A tokeniser of whole words has no mark to put before <unk>.
  if (token == tokenizer.UnknownId())
    return tokenizer.PieceId(std::string(Tokenizer::kWordMark)) < 0;
  return StartsWith(tokenizer.Piece(token), Tokenizer::kWordMark);
}

bool FollowsWithoutSpace(std::string_view first, std::string_view second, Index token,
                         const Tokenizer &tokenizer) {
  return !StartsWith(tokenizer.Piece(token), Tokenizer::kWordMark) &&
         (EndsInUnspacedScript(first) || IsWrittenWithoutSpaces(second));
}

Transcript Transcript::FromTokens(Hypothesis hypothesis, const Tokenizer &tokenizer) {
  Transcript result{std::move(hypothesis), {}};
  const std::vector<Index> &tokens = result.hypothesis.tokens;
  for (Index first = 0, end = 0; first < Size(tokens); first = end) {
    for (++end; end < Size(tokens) && !BeginsWord(tokens[end], tokenizer);) ++end;
    std::string text = tokenizer.Decode({tokens.begin() + first, tokens.begin() + end});
    if (!text.empty()) result.words.push_back({std::move(text), first, end});
  }
  return result;
}

void Transcript::Append(const Transcript &other, const Word &word) {
  const Index first = Size(hypothesis.tokens);
  hypothesis.Append(other.hypothesis, word.first_token, word.end_token);
  words.push_back({word.text, first, Size(hypothesis.tokens)});
}

void Transcript::JoinUnspacedWords(const Tokenizer &tokenizer) {
  const std::vector<Word> apart = std::exchange(words, {});
  const auto is_joined = [&](const Word &last, const Word &word) {
    if (word.first_token < word.end_token)
      return FollowsWithoutSpace(last.text, word.text, hypothesis.tokens[word.first_token],
                                 tokenizer);
    // It has no token of its own. Either the last one holds it too, or a grammar has added it.
    return word.end_token > 0 &&
           tokenizer.Piece(hypothesis.tokens[word.end_token - 1]).find(word.text) !=
               std::string::npos;
  };
  for (Index i = 0; i < Size(apart); ++i) {
    const Word &word = apart[i];
    if (i > 0 && is_joined(apart[i - 1], word)) {
      words.back().text += word.text;
      words.back().end_token = word.end_token;
    } else {
      words.push_back(word);
    }
  }
}

std::vector<std::string> Transcript::WordTexts() const {
  std::vector<std::string> texts;
  texts.reserve(words.size());
  for (const Word &word : words) texts.push_back(word.text);
  return texts;
}

std::string Transcript::Text() const { return Join(WordTexts()); }

float Transcript::Confidence(const Word &word) const {
  float least = 1;
  for (Index i = word.first_token; i < word.end_token; ++i)
    least = std::min(least, hypothesis.confidences[i]);
  return least;
}

}  // namespace jebena
