#include "graph/g2p/g2p_model.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.h"
#include "base/strings.h"
#include "lm/kneser_ney.h"
#include "text/characters.h"

// Words are read from their last letter to their first, since an ending says much about the vowels
// before it.

namespace jebena {

G2pModel::G2pModel(const std::vector<DictionaryEntry> &dictionary) : model_(Train(dictionary)) {}

bool G2pModel::LearnsFrom(const DictionaryEntry &entry) {
  const Index num_letters = Size(SplitIntoCharacters({Lowercase(entry.word)}));
  return num_letters <= kMaxLetters && Size(entry.units) <= 2 * num_letters;
}

NgramModel G2pModel::Train(const std::vector<DictionaryEntry> &dictionary) {
  constexpr Index kOrder = 7;
  std::vector<SpokenWord> words;
  for (const DictionaryEntry &entry : dictionary) {
    if (!LearnsFrom(entry)) continue;
    SpokenWord &word = words.emplace_back();
    for (const std::string &letter : SplitIntoCharacters({Lowercase(entry.word)}))
      word.letters.push_back(letters_.Add(letter));
    for (const std::string &unit : entry.units) word.phones.push_back(phones_.Add(unit));
  }
  if (words.empty() || std::max(Size(letters_), Size(phones_)) > Graphone::kMaxSymbols)
    JEBENA_ERROR << "No pronunciations can be learnt from this dictionary's letters and units.";

  const GraphoneAligner aligner(words);
  NgramCounts counts("the dictionary", kOrder);
  std::map<std::string, Graphone> graphones;
  for (const SpokenWord &word : words) {
    std::vector<std::string> names;
    for (const Graphone &graphone : aligner.Align(word))
      graphones.emplace(names.emplace_back(std::to_string(graphone.Key())), graphone);
    counts.AddSentence({names.rbegin(), names.rend()});
  }
  NgramModel model = EstimateKneserNey(&counts, /*logs=*/false);

  // A letter's rarest graphones are from faults and abbreviations, and would only slow the search.
  constexpr Index kRarity = 3000;
  std::vector<Index> totals(letters_.size());
  const auto count_of = [&](const std::string &name) {
    return counts.Count(model.Find(NgramModel::kEmptyHistory, model.Words().Find(name)));
  };
  for (const auto &[name, graphone] : graphones) totals[graphone.letter] += count_of(name);
  choices_.resize(letters_.size());
  for (const auto &[name, graphone] : graphones) {
    if (kRarity * count_of(name) >= totals[graphone.letter])
      choices_[graphone.letter].push_back({graphone, model.Words().Find(name)});
  }
  return model;
}

// The result is in the order of the letters, or empty if there is none.
std::vector<const G2pModel::Choice *> G2pModel::Search(const std::vector<Id> &letters) const {
  constexpr Index kBeamSize = 8;
  constexpr float kBeam = 3;  // In log10.
  struct Path {
    float log_prob;
    Id history;
    Index previous;
    const Choice *choice;
  };
  const auto is_better = [](const Path &a, const Path &b) { return a.log_prob > b.log_prob; };
  std::vector<Path> paths{{0, model_.StartHistory(), -1, nullptr}}, offers;
  Index first = 0;  // Of the paths that have read the most letters.
  for (auto letter = letters.rbegin(); letter != letters.rend(); ++letter) {
    offers.clear();
    for (Index p = first; p < Size(paths); ++p) {
      for (const Choice &choice : choices_[*letter]) {
        const NgramModel::Step step = model_.Score(paths[p].history, choice.word);
        offers.push_back({paths[p].log_prob + step.log_prob, step.history, p, &choice});
      }
    }
    std::stable_sort(offers.begin(), offers.end(), is_better);
    first = Size(paths);
    for (const Path &offer : offers) {
      if (Size(paths) - first == kBeamSize || offer.log_prob < offers[0].log_prob - kBeam) break;
      const auto is_same = [&](const Path &kept) { return kept.history == offer.history; };
      if (std::none_of(paths.begin() + first, paths.end(), is_same)) paths.push_back(offer);
    }
  }
  if (first == Size(paths)) return {};
  for (Index p = first; p < Size(paths); ++p)
    paths[p].log_prob += model_.Score(paths[p].history, model_.Words().Find(kSentenceEnd)).log_prob;
  std::vector<const Choice *> best;
  for (const Path *path = &*std::min_element(paths.begin() + first, paths.end(), is_better);
       path->choice != nullptr; path = &paths[path->previous])
    best.push_back(path->choice);
  return best;
}

std::vector<std::string> G2pModel::Guess(const std::string &word) const {
  std::vector<Id> letters;
  for (const std::string &character : SplitIntoCharacters({Lowercase(word)})) {
    if (const Id letter = letters_.Find(character); letter != kNoId)
      letters.push_back(letter);
    else if (!IsPunctuation(FirstCodePoint(character)))
      return {};
  }
  if (Size(letters) > kMaxLetters) return {};
  std::vector<std::string> units;
  for (const Choice *choice : Search(letters)) {
    for (const Id phone : {choice->graphone.first, choice->graphone.second})
      if (phone != kNoId) units.push_back(phones_[phone]);
  }
  return units;
}

}  // namespace jebena
