#include "data/settings/choose_tokens.h"

#include <algorithm>

namespace jebena {
namespace {

constexpr Index kNumReserved = Tokenizer::kReservedPieces.size();

std::vector<std::pair<std::string, std::optional<TokenizerType>>> TokenTypes() {
  return {{"auto", std::nullopt},
          {"bpe", TokenizerType::kBpe},
          {"unigram", TokenizerType::kUnigram},
          {"char", TokenizerType::kChar},
          {"word", TokenizerType::kWord}};
}

TokenizerOptions SuitedTokens(const TextStatistics &text) {
  constexpr Index kMaxWholeWords = 500, kMaxAlphabet = 400;
  // The share of words that occur once estimates how often a new word will come (Good and Turing).
  if (text.num_distinct_words <= kMaxWholeWords && 100 * text.num_singletons <= text.num_words)
    return {TokenizerType::kWord, kNumReserved + text.num_distinct_words};
  const Index num_single = kNumReserved + text.num_distinct_characters + 1;  // With the word mark.
  if (text.num_distinct_characters > kMaxAlphabet) return {TokenizerType::kChar, num_single};
  // Each longer piece needs some hundreds of examples.
  constexpr Index kCharactersPerPiece = 2500, kMinPieces = 30, kMaxPieces = 450;
  return {TokenizerType::kBpe, num_single + std::clamp(text.num_characters / kCharactersPerPiece,
                                                       kMinPieces, kMaxPieces)};
}

}  // namespace

void TokenChoice::Register(OptionSet *options) {
  options->RegisterChoice("token-type", &type, TokenTypes(), "How words are cut into pieces");
  options->Register("vocab-size", &vocab_size, "Tokens, the special ones included; 0 chooses");
}

std::string TokenTypeName(TokenizerType type) {
  const auto types = TokenTypes();
  const auto is_it = [&](const auto &named) { return named.second == type; };
  return std::find_if(types.begin(), types.end(), is_it)->first;
}

TokenizerOptions ChooseTokens(const TextStatistics &text, const TokenChoice &choice) {
  if (choice.vocab_size != 0) return {choice.type.value_or(TokenizerType::kBpe), choice.vocab_size};
  const TokenizerOptions suited = SuitedTokens(text);
  const TokenizerType type = choice.type.value_or(suited.type);
  if (type == suited.type) return suited;
  // The text itself limits the numbers of words and characters.
  constexpr Index kAll = 1'000'000, kSparePieces = 50;
  const bool is_limited = type == TokenizerType::kWord || type == TokenizerType::kChar;
  return {type, is_limited ? kAll : suited.vocab_size + kSparePieces};
}

bool SpellsText(const Tokenizer &tokenizer, const std::vector<std::string> &transcripts) {
  constexpr Index kTokensPerUnknown = 500;
  TokenCounts counts;
  for (const std::string &transcript : transcripts) counts.Add(transcript, tokenizer);
  return kTokensPerUnknown * counts.unknown <= counts.all;
}

}  // namespace jebena
