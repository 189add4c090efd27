#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/index.h"
#include "text/edit_steps.h"

namespace jebena {

// A total of 0 counts as 1.
double Percent(Index count, Index total);

// The errors of one sentence, or a sum of them.
struct ErrorCounts {
  Index insertions = 0, deletions = 0, substitutions = 0;
  Index reference_words = 0;
  Index sentences = 0, wrong_sentences = 0;

  Index Errors() const { return insertions + deletions + substitutions; }
  // In percent. With no reference words, each insertion counts as against one word.
  double WordErrorRate() const;
  double SentenceErrorRate() const;
  ErrorCounts &operator+=(const ErrorCounts &other);
};

// The fewest edits that turn the reference into the hypothesis. Ties are broken as Kaldi's
// compute-wer breaks them: insertion, then deletion, then match or substitution.
ErrorCounts CountErrors(const std::vector<std::string> &reference,
                        const std::vector<std::string> &hypothesis);

// One side is empty for an insertion or a deletion.
struct WordPair {
  std::string reference, hypothesis;
};

// The fewest edits themselves.
std::vector<WordPair> AlignWords(const std::vector<std::string> &reference,
                                 const std::vector<std::string> &hypothesis, Ties ties);

// Both take time in proportion to the product of the lengths: a few seconds at the square of this.
constexpr Index kLongestAlignment = 380'000;
// Throws past that product.
void CheckAlignable(std::string_view utterance, const std::vector<std::string> &reference,
                    const std::vector<std::string> &hypothesis);

}  // namespace jebena
