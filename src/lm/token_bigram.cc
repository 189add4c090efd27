#include "lm/token_bigram.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "base/error.h"

namespace jebena {
namespace {

template <class Visit>
void ForEachTokenPair(const std::vector<Index> &transcript, Visit visit) {
  Index history = 0;
  for (const Index token : transcript) {
    visit(history, token);
    history = token;
  }
  visit(history, 0);
}

bool AreProbabilities(const std::vector<float> &values) {
  return std::all_of(values.begin(), values.end(), [](float p) { return p >= 0 && p <= 1; });
}

}  // namespace

TokenBigram TokenBigram::Estimate(const std::vector<std::vector<Index>> &transcripts,
                                  Index vocab_size) {
  std::vector<std::map<Index, Index>> counts(vocab_size);
  for (const std::vector<Index> &transcript : transcripts) {
    for (const Index token : transcript) JEBENA_CHECK(token > 0 && token < vocab_size) << token;
    ForEachTokenPair(transcript, [&](Index history, Index token) { ++counts[history][token]; });
  }

  // The unigram counts the histories that each token follows, plus one.
  std::vector<Index> num_histories(vocab_size, 1);
  double num_pairs = 0, num_once = 0, num_twice = 0;
  for (const auto &row : counts) {
    for (const auto &[token, count] : row) {
      ++num_histories[token];
      ++num_pairs;
      num_once += count == 1 ? 1 : 0;
      num_twice += count == 2 ? 1 : 0;
    }
  }
  const double discount =
      num_once + num_twice == 0 ? 0.5 : std::max(num_once, 0.1) / (num_once + 2 * num_twice);

  TokenBigram bigram;
  bigram.row_offsets.push_back(0);
  for (Index h = 0; h < vocab_size; ++h) {
    bigram.unigram.push_back(static_cast<float>(num_histories[h] / (num_pairs + vocab_size)));
    double total = 0;
    for (const auto &[token, count] : counts[h]) total += count;
    for (const auto &[token, count] : counts[h]) {
      bigram.columns.push_back(token);
      bigram.seen.push_back(static_cast<float>((count - discount) / total));
    }
    bigram.row_offsets.push_back(Size(bigram.columns));
    bigram.backoff.push_back(total > 0 ? static_cast<float>(discount * Size(counts[h]) / total)
                                       : 1);
  }
  return bigram;
}

double TokenBigram::Probability(Index history, Index token) const {
  const auto end = columns.begin() + row_offsets[history + 1];
  const auto found = std::lower_bound(columns.begin() + row_offsets[history], end, token);
  const double direct = found != end && *found == token ? seen[found - columns.begin()] : 0;
  return direct + double{backoff[history]} * unigram[token];
}

double TokenBigram::LogProbability(const std::vector<Index> &transcript) const {
  double sum = 0;
  ForEachTokenPair(transcript, [&](Index history, Index token) {
    sum += std::log(Probability(history, token));
  });
  return sum;
}

void TokenBigram::Check() const {
  if (Size(backoff) != VocabSize() || Size(row_offsets) != VocabSize() + 1 ||
      row_offsets.front() != 0 || row_offsets.back() != Size(columns) ||
      seen.size() != columns.size() || !std::is_sorted(row_offsets.begin(), row_offsets.end()))
    JEBENA_ERROR << "The sizes of the token bigram's tables do not agree.";
  for (Index h = 0; h < VocabSize(); ++h) {
    const auto begin = columns.begin() + row_offsets[h], end = columns.begin() + row_offsets[h + 1];
    if (begin != end && (*begin < 0 || end[-1] >= VocabSize() ||
                         std::adjacent_find(begin, end, std::greater_equal<>()) != end))
      JEBENA_ERROR << "Row " << h << " of the token bigram is no rising list of tokens.";
  }
  if (!AreProbabilities(unigram) || !AreProbabilities(backoff) || !AreProbabilities(seen))
    JEBENA_ERROR << "The token bigram has a probability outside 0 to 1.";
}

}  // namespace jebena
