#include "lm/kneser_ney.h"

#include <array>
#include <cmath>

#include "base/error.h"

namespace jebena {
namespace {

constexpr Id kRoot = NgramModel::kEmptyHistory;

// For adjusted counts of 0, 1, 2, and 3 or more.
using Discounts = std::array<double, 4>;

// D(k) = k - (k + 1) Y n(k + 1) / n(k), with Y = n(1) / (n(1) + 2 n(2)), where n(k) n-grams have
// the count k.
Discounts EstimateDiscounts(const std::vector<Id> &ngrams, const std::vector<Index> &adjusted,
                            Index order, bool logs) {
  std::array<double, 5> n{};
  for (const Id id : ngrams)
    if (adjusted[id] < Size(n)) ++n[adjusted[id]];
  Discounts discounts{};
  for (int k = 1; k <= 3; ++k) {
    discounts[k] = k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k];
    if (discounts[k] > 0 && discounts[k] < k) continue;
    if (logs)
      JEBENA_LOG << "The text has too few rare " << order
                 << "-grams to estimate their discounts; using 0.5, 1 and 1.5.";
    return {0, 0.5, 1, 1.5};
  }
  return discounts;
}

std::vector<Index> AdjustedCounts(const NgramModel &tree, const NgramCounts &counts) {
  std::vector<Index> adjusted(tree.Ngrams().size());
  for (Id id = 1; id < Size(adjusted); ++id) ++adjusted[tree[id].suffix];
  // No word precedes an n-gram of the top order, nor one that begins with <s>.
  for (Id id = 1; id < Size(adjusted); ++id)
    if (adjusted[id] == 0) adjusted[id] = counts.Count(id);
  return adjusted;
}

float Log10(double value) { return static_cast<float>(std::log10(value)); }

}  // namespace

NgramCounts::NgramCounts(std::string origin, Index order) : tree_(std::move(origin), order) {
  for (const std::string_view word : {kUnknownWord, kSentenceStart, kSentenceEnd})
    Observe(kRoot, tree_.AddWord(word), 0);
}

Id NgramCounts::Observe(Id history, Id word, Index count) {
  Id id = tree_.Find(history, word);
  if (id == kNoId) {
    id = tree_.Add(history, word);
    counts_.push_back(0);
  }
  counts_[id] += count;
  return id;
}

void NgramCounts::AddSentence(const std::vector<std::string> &words) {
  std::vector<Id> ids;
  for (Index i = 0; i < Size(words); ++i) {
    if (words[i] != kSentenceStart && words[i] != kSentenceEnd)
      ids.push_back(tree_.AddWord(words[i]));
    else if (i != (words[i] == kSentenceStart ? 0 : Size(words) - 1))
      JEBENA_ERROR << words[i] << " is within a sentence. Put each sentence on a line of its own.";
  }
  ids.push_back(tree_.AddWord(kSentenceEnd));

  // The n-grams that end at the last word, by their order.
  std::vector<Id> ending{kRoot, Observe(kRoot, tree_.AddWord(kSentenceStart), 1)}, next;
  for (const Id word : ids) {
    next.assign(1, kRoot);
    for (Index n = 0; n < std::min(Size(ending), tree_.Order()); ++n)
      next.push_back(Observe(ending[n], word, 1));
    ending.swap(next);
  }
  counts_[kRoot] += Size(ids);
}

NgramModel EstimateKneserNey(NgramCounts *counts, bool logs) {
  NgramModel model = counts->TakeTree();
  if (counts->Count(kRoot) == 0) JEBENA_ERROR << model.Origin() << " has no sentences.";
  const Id start = model.Find(kRoot, model.Words().Find(kSentenceStart));
  std::vector<Index> adjusted = AdjustedCounts(model, *counts);
  adjusted[start] = 0;  // It is never predicted.

  // By n-gram: its probability, and as a history a(h) and the sum of its words' discounts.
  std::vector<double> probs(adjusted.size()), totals(adjusted.size()), freed(adjusted.size());
  probs[kRoot] = 1.0 / static_cast<double>(model.Words().size() - 1);
  const std::vector<std::vector<Id>> by_order = model.NgramsByOrder();
  for (Index order = 1; order <= model.Order() && !by_order[order].empty(); ++order) {
    const Discounts discounts = EstimateDiscounts(by_order[order], adjusted, order, logs);
    const auto discount = [&](Id id) { return discounts[std::min<Index>(adjusted[id], 3)]; };
    for (const Id id : by_order[order]) {
      totals[model[id].history] += adjusted[id];
      freed[model[id].history] += discount(id);
    }
    for (const Id id : by_order[order]) {
      const Id history = model[id].history;
      probs[id] = (adjusted[id] - discount(id) + freed[history] * probs[model[id].suffix]) /
                  totals[history];
    }
  }
  for (Id id = 1; id < Size(probs); ++id)
    model.SetWeights(id, id == start ? NgramModel::kLogZero : Log10(probs[id]),
                     totals[id] > 0 ? Log10(freed[id] / totals[id]) : 0);
  return model;
}

}  // namespace jebena
