#include "text/edit_distance.h"

#include <algorithm>
#include <unordered_map>

#include "base/error.h"
#include "base/strings.h"

namespace jebena {
namespace {

// Calls visit(reference word, hypothesis word) for each step, with null for a gap.
template <class Visit>
void ForEachPair(const std::vector<std::string> &reference,
                 const std::vector<std::string> &hypothesis, Ties ties, const Visit &visit) {
  std::unordered_map<std::string_view, std::int32_t> ids;
  const auto numbered = [&](const std::vector<std::string> &words) {
    std::vector<std::int32_t> numbers;
    numbers.reserve(words.size());
    for (const std::string &word : words)
      numbers.push_back(ids.try_emplace(word, ids.size()).first->second);
    return numbers;
  };
  const std::vector<std::int32_t> said = numbered(reference), heard = numbered(hypothesis);
  Index r = 0, h = 0;
  for (const EditStep step :
       FindEditSteps(said, heard, static_cast<std::int32_t>(ids.size()), ties))
    visit(step == EditStep::kInsertion ? nullptr : &reference[r++],
          step == EditStep::kDeletion ? nullptr : &hypothesis[h++]);
}

}  // namespace

double Percent(Index count, Index total) {
  return 100.0 * static_cast<double>(count) / static_cast<double>(std::max<Index>(total, 1));
}

double ErrorCounts::WordErrorRate() const { return Percent(Errors(), reference_words); }

double ErrorCounts::SentenceErrorRate() const { return Percent(wrong_sentences, sentences); }

ErrorCounts &ErrorCounts::operator+=(const ErrorCounts &other) {
  insertions += other.insertions;
  deletions += other.deletions;
  substitutions += other.substitutions;
  reference_words += other.reference_words;
  sentences += other.sentences;
  wrong_sentences += other.wrong_sentences;
  return *this;
}

ErrorCounts CountErrors(const std::vector<std::string> &reference,
                        const std::vector<std::string> &hypothesis) {
  ErrorCounts counts;
  ForEachPair(reference, hypothesis, Ties::kAsComputeWer,
              [&](const std::string *said, const std::string *heard) {
                if (said == nullptr)
                  ++counts.insertions;
                else if (heard == nullptr)
                  ++counts.deletions;
                else if (*said != *heard)
                  ++counts.substitutions;
              });
  counts.reference_words = Size(reference);
  counts.sentences = 1;
  counts.wrong_sentences = counts.Errors() > 0 ? 1 : 0;
  return counts;
}

std::vector<WordPair> AlignWords(const std::vector<std::string> &reference,
                                 const std::vector<std::string> &hypothesis, Ties ties) {
  std::vector<WordPair> pairs;
  ForEachPair(reference, hypothesis, ties, [&](const std::string *said, const std::string *heard) {
    pairs.push_back({said != nullptr ? *said : "", heard != nullptr ? *heard : ""});
  });
  return pairs;
}

void CheckAlignable(std::string_view utterance, const std::vector<std::string> &reference,
                    const std::vector<std::string> &hypothesis) {
  if (Size(reference) * Size(hypothesis) > kLongestAlignment * kLongestAlignment)
    JEBENA_ERROR << "Utterance " << Quoted(utterance) << " is too long to align: its reference has "
                 << reference.size() << " words or characters, and its hypothesis "
                 << hypothesis.size() << ". The limit is " << kLongestAlignment << " by "
                 << kLongestAlignment << ". Split it into several utterances.";
}

}  // namespace jebena
