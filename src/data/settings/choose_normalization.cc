#include "data/settings/choose_normalization.h"

#include <algorithm>
#include <array>

#include "base/option_set.h"
#include "base/strings.h"
#include "data/even_sample.h"
#include "data/settings/choose_tokens.h"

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
TokenCounts CountTokens(const std::vector<std::string> &transcripts,
                        const TextNormalizer &normalizer, const Tokenizer &tokenizer) {
  constexpr Index kSampleSize = 5000;
  const Index step = Size(transcripts) / kSampleSize + 1;
  TokenCounts counts;
  for (Index i = step - 1; i < Size(transcripts); i += step)
    counts.Add(normalizer(transcripts[i]), tokenizer);
  return counts;
}

// Plain transcripts would make such a model forget its case and punctuation.
bool WritesProse(const Tokenizer &tokenizer) {
  return tokenizer.IsForeign() && SpellsText(tokenizer, {"The end, the end."});
}

bool IsAllCapitals(const std::vector<std::string> &transcripts, const TextNormalizer &normalizer) {
  TextNormalizer upper = normalizer;
  upper.letter_case = "upper";
  return std::all_of(transcripts.begin(), transcripts.end(),
                     [&](const std::string &text) { return upper(text) == normalizer(text); });
}

void TakeCaseOfTokens(const std::vector<std::string> &transcripts, const Tokenizer &tokenizer,
                      TextNormalizer *normalizer) {
  TokenCounts best = CountTokens(transcripts, *normalizer, tokenizer);
  for (const char *letter_case : {"lower", "upper"}) {
    TextNormalizer other = *normalizer;
    other.letter_case = letter_case;
    const TokenCounts counts = CountTokens(transcripts, other, tokenizer);
    // A run of unknown characters is one token, so only a large gain counts.
    const bool spells_more = 2 * counts.unknown < best.unknown;
    // A model that knows both cases would spell words in capitals letter by letter.
    const bool is_shorter = counts.unknown <= best.unknown && counts.all < best.all &&
                            IsAllCapitals(transcripts, *normalizer);
    if (!spells_more && !is_shorter) continue;
    *normalizer = other;
    best = counts;
  }
}

// The case that nearly all of them are in, or "keep".
std::string CaseOf(const std::vector<std::string> &transcripts) {
  constexpr Index kSampleSize = 1000;
  const std::vector<Index> sample = EvenSample(Size(transcripts), kSampleSize);
  for (const char *letter_case : {"lower", "upper"}) {
    const TextNormalizer as_it_is, in_case{as_it_is.unicode_form, letter_case};
    const Index num_changed = std::count_if(sample.begin(), sample.end(), [&](Index i) {
      return in_case(transcripts[i]) != as_it_is(transcripts[i]);
    });
    if (10 * num_changed <= Size(sample)) return letter_case;
  }
  return "keep";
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
  const bool keeps_prose =
      tokenizer && WritesProse(*tokenizer) && SpellsText(*tokenizer, transcripts);
  if (choice.text == "plain" || (IsProse(transcripts) && !keeps_prose)) {
    normalizer.letter_case = "lower";
    normalizer.punctuation = "remove";
  }
  if (tokenizer) TakeCaseOfTokens(transcripts, *tokenizer, &normalizer);
  if (normalizer.letter_case == "keep") return std::nullopt;
  return normalizer;
}

TextNormalizer StyleOfLabels(const std::vector<std::string> &labels,
                             const std::vector<std::string> &examples,
                             const std::optional<Tokenizer> &tokenizer) {
  TextNormalizer style;
  if (examples.empty() && tokenizer && SpellsText(*tokenizer, labels)) return style;
  style.letter_case = CaseOf(examples);
  if (examples.empty() || !IsProse(examples)) style.punctuation = "remove";
  if (tokenizer) TakeCaseOfTokens(labels, *tokenizer, &style);
  return style;
}

}  // namespace jebena
