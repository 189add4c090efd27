#include "report/paired_test.h"

namespace jebena {
namespace {

using Verdict = PairedTest::Verdict;

Verdict VerdictOf(const PairedTest &test) {
  // Five tosses of a coin all agree one time in 16, so fewer than six differences prove nothing at
  // the 5% level. The bootstrap cannot know that, since it draws only what it has seen.
  constexpr Index kFewestDifferences = 6;
  const Index num_differences = test.num_better + test.num_worse;
  if (num_differences == 0) return Verdict::kSameErrors;
  if (num_differences < kFewestDifferences) return Verdict::kNotSignificant;
  if (test.interval.high < 0) return Verdict::kBetter;
  return test.interval.low > 0 ? Verdict::kWorse : Verdict::kNotSignificant;
}

}  // namespace

PairedTest CompareSystems(const ErrorAnalysis &baseline, const ErrorAnalysis &system) {
  PairedTest test;
  std::vector<ErrorCounts> first, second;
  ErrorCounts first_total, second_total;
  for (const auto &[id, before] : baseline.utterances) {
    const auto found = system.utterances.find(id);
    if (found == system.utterances.end()) continue;
    const UtteranceScore &after = found->second;
    if (before.reference_hash != after.reference_hash) {
      return {Verdict::kOtherReferences};
    }
    first_total += first.emplace_back(before.counts);
    second_total += second.emplace_back(after.counts);
    test.num_better += after.counts.Errors() < before.counts.Errors();
    test.num_worse += after.counts.Errors() > before.counts.Errors();
  }
  if (first.empty()) return test;
  test.num_utterances = Size(first);
  test.difference = second_total.WordErrorRate() - first_total.WordErrorRate();
  test.interval = BootstrapDifference(first, second);
  test.verdict = VerdictOf(test);
  return test;
}

}  // namespace jebena
