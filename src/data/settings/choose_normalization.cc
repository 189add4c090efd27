#include "data/settings/choose_normalization.h"

#include <algorithm>
#include <array>

#include "base/option_set.h"
#include "base/strings.h"
#include "data/settings/text_statistics.h"

namespace jebena {
namespace {

// Other marks are no sign of prose, since transliterations use them as letters.
bool EndsLikeSentence(std::string_view text) {
  constexpr std::array<std::string_view, 5> kQuotes = {"\"", "”", "“", "»", "」"};
  constexpr std::array<std::string_view, 10> kStops = {".",  "?", "!", "。", "？",
                                                       "！", "।", "؟", "۔",  "።"};
  const auto ends_text = [&](std::string_view mark) { return EndsWith(text, mark); };
  const auto *quote = std::find_if(kQuotes.begin(), kQuotes.end(), ends_text);
  if (quote != kQuotes.end()) text.remove_suffix(quote->size());
  return std::any_of(kStops.begin(), kStops.end(), ends_text);
}

bool IsProse(const std::vector<std::string> &transcripts) {
  return 5 * std::count_if(transcripts.begin(), transcripts.end(), EndsLikeSentence) >=
         Size(transcripts);
}

// In an even sample of the transcripts.
Index CountUnknownTokens(const std::vector<std::string> &transcripts,
                         const TextNormalizer &normalizer, const Tokenizer &tokenizer) {
  constexpr Index kSampleSize = 5000;
  const Index step = Size(transcripts) / kSampleSize + 1;
  TokenCounts counts;
  for (Index i = step - 1; i < Size(transcripts); i += step)
    counts.Add(normalizer(transcripts[i]), tokenizer);
  return counts.unknown;
}

void TakeCaseOfTokens(const std::vector<std::string> &transcripts, const Tokenizer &tokenizer,
                      TextNormalizer *normalizer) {
  Index fewest = CountUnknownTokens(transcripts, *normalizer, tokenizer);
  for (const char *letter_case : {"lower", "upper"}) {
    TextNormalizer other = *normalizer;
    other.letter_case = letter_case;
    const Index unknown = CountUnknownTokens(transcripts, other, tokenizer);
    // A run of unknown characters is one token, so only a large gain counts.
    if (2 * unknown >= fewest) continue;
    *normalizer = other;
    fewest = unknown;
  }
}

}  // namespace

void NormalizationChoice::Register(OptionSet *options) {
  options->RegisterChoice(
      "text", &text, {"auto", "plain", "keep"},
      "plain removes punctuation and capitals, keep changes nothing, and auto is plain for prose");
  options->Register("language", &language, "A code such as tr, for that language's rules of case");
}

std::optional<TextNormalizer> ChooseNormalization(const std::vector<std::string> &transcripts,
                                                  const std::optional<Tokenizer> &tokenizer,
                                                  const NormalizationChoice &choice) {
  TextNormalizer normalizer;
  normalizer.language = choice.language;
  normalizer.Check();
  if (choice.text == "keep") return std::nullopt;
  if (choice.text == "plain" || IsProse(transcripts)) {
    normalizer.letter_case = "lower";
    normalizer.punctuation = "remove";
  }
  if (tokenizer) TakeCaseOfTokens(transcripts, *tokenizer, &normalizer);
  if (normalizer.letter_case == "keep") return std::nullopt;
  return normalizer;
}

}  // namespace jebena
