#pragma once

#include <string>
#include <string_view>

namespace jebena {

class OptionSet;

// What is done to transcripts on import, or for scoring. White space and control characters always
// become single spaces.
struct TextNormalizer {
  std::string unicode_form = "nfc";  // Or nfkc, or keep.
  std::string letter_case = "keep";  // Or lower, or upper.
  std::string punctuation = "keep";  // Or remove.
  std::string tags = "keep";  // Or remove. Kept, [noise], <unk> and {lipsmack} stay as they are.
  std::string language{};     // A code such as tr or pt-BR; empty for the general rules.

  // What was said, whatever its case and punctuation.
  static TextNormalizer ForScoring() { return {"nfkc", "lower", "remove"}; }

  void Register(OptionSet *options);
  // Throws if the language is unknown.
  void Check() const;
  // In the form that --config reads.
  std::string ToConfigText() const;
  // Throws as Check does, or if the text is not UTF-8.
  std::string operator()(std::string_view text) const;
};

}  // namespace jebena
