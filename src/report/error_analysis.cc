#include "report/error_analysis.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/option_range.h"
#include "base/option_set.h"
#include "base/strings.h"
#include "text/characters.h"

namespace jebena {
namespace {

bool IsMostlyWrittenWithoutSpaces(const std::vector<TextLine> &lines) {
  Index balance = 0;
  for (const TextLine &line : lines) {
    for (const std::string &character : SplitIntoCharacters(SplitWords(line.value)))
      balance += IsWrittenWithoutSpaces(character) ? 1 : -1;
  }
  return balance > 0;
}

// Ties keep their order.
template <class Item, class Before>
void KeepFirst(Index count, const Before &before, std::vector<Item> *items) {
  std::stable_sort(items->begin(), items->end(), before);
  items->resize(std::min(count, Size(*items)));
}

bool IsWorse(const AlignedUtterance &a, const AlignedUtterance &b) {
  if (a.counts.Errors() != b.counts.Errors()) return a.counts.Errors() > b.counts.Errors();
  return a.counts.reference_words < b.counts.reference_words;
}

using PairCounts = std::map<std::pair<std::string, std::string>, Index>;

void RankConfusions(const PairCounts &counts, Index num_kept, ErrorAnalysis *analysis) {
  for (const auto &[pair, count] : counts) {
    auto &list = pair.first.empty()    ? analysis->insertions
                 : pair.second.empty() ? analysis->deletions
                                       : analysis->substitutions;
    list.push_back({{pair.first, pair.second}, count});
  }
  const auto is_commoner = [](const Confusion &a, const Confusion &b) { return a.count > b.count; };
  for (auto *list : {&analysis->substitutions, &analysis->deletions, &analysis->insertions})
    KeepFirst(num_kept, is_commoner, list);
}

}  // namespace

void AnalysisOptions::Register(OptionSet *options) {
  options->RegisterChoice(
      "unit", &unit,
      {{"auto", ScoringUnit::kAuto},
       {"word", ScoringUnit::kWord},
       {"character", ScoringUnit::kCharacter}},
      "What is scored; auto is characters if most of the text is in a script without spaces");
  options->Register("num-worst", &num_worst, "Utterances to show of each set");
  options->Register("num-confusions", &num_confusions,
                    "Substitutions to list for each set, and as many deletions and insertions");
}

void AnalysisOptions::Check() const {
  CheckOptionRange("num-worst", num_worst, 0, 1e9);
  CheckOptionRange("num-confusions", num_confusions, 0, 1e9);
}

std::string ErrorAnalysis::RateText() const {
  return fmt::format("{:.2f}% {}", total.WordErrorRate(), RateName());
}

ErrorAnalysis AnalyseErrors(const std::vector<TextLine> &references,
                            const std::vector<TextLine> &hypotheses,
                            const AnalysisOptions &options) {
  ErrorAnalysis analysis;
  analysis.by_character = options.unit == ScoringUnit::kAuto
                              ? IsMostlyWrittenWithoutSpaces(references)
                              : options.unit == ScoringUnit::kCharacter;
  const auto units_of = [&analysis](std::string_view text) {
    return analysis.by_character ? SplitIntoCharacters(SplitWords(text)) : SplitWords(text);
  };
  // In the order of ids, on which the bootstrap's draws depend.
  std::map<std::string_view, std::string_view> reference_of, hypothesis_of;
  for (const TextLine &line : references) reference_of[line.key] = line.value;
  for (const TextLine &line : hypotheses) hypothesis_of[line.key] = line.value;

  std::vector<ErrorCounts> sentences;
  PairCounts pair_counts;
  for (const auto &[id, text] : reference_of) {
    const auto found = hypothesis_of.find(id);
    if (found == hypothesis_of.end()) continue;
    const std::vector<std::string> reference = units_of(text), hypothesis = units_of(found->second);
    CheckAlignable(id, reference, hypothesis);
    AlignedUtterance utterance{std::string(id), CountErrors(reference, hypothesis), {}};
    sentences.push_back(utterance.counts);
    analysis.utterances[utterance.id] = {utterance.counts,
                                         std::hash<std::string>()(Join(reference))};
    analysis.total += utterance.counts;
    if (utterance.counts.Errors() == 0) continue;
    utterance.alignment = AlignWords(reference, hypothesis, Ties::kAsComputeWer);
    for (const WordPair &pair : utterance.alignment) {
      if (pair.reference != pair.hypothesis) ++pair_counts[{pair.reference, pair.hypothesis}];
    }
    analysis.worst.push_back(std::move(utterance));
    // Now and then, so that a large set's alignments are never all in memory.
    if (Size(analysis.worst) > 2 * options.num_worst)
      KeepFirst(options.num_worst, IsWorse, &analysis.worst);
  }
  KeepFirst(options.num_worst, IsWorse, &analysis.worst);
  RankConfusions(pair_counts, options.num_confusions, &analysis);
  analysis.num_without_hypothesis = Size(reference_of) - Size(sentences);
  analysis.num_without_reference = Size(hypothesis_of) - Size(sentences);
  if (!sentences.empty()) analysis.interval = BootstrapErrorRate(sentences);
  return analysis;
}

}  // namespace jebena
