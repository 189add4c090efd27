#include "graph/g2p/make_lexicon.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <unordered_map>
#include <utility>

#include "base/error.h"
#include "base/line_reader.h"
#include "base/option_set.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "base/strings.h"
#include "graph/g2p/g2p_model.h"

namespace jebena {
namespace {

// Such as <sil>, <unk> and [laughter], whose sound does not follow from their letters.
bool IsTagEntry(const std::string &word) { return word.front() == '<' || word.front() == '['; }

// A dictionary with higher digits numbers tones or variants, which tell words apart.
void RemoveStress(std::vector<DictionaryEntry> *entries) {
  const auto ends_within = [](const std::string &unit, char low, char high) {
    return Size(unit) > 1 && unit.back() >= low && unit.back() <= high;
  };
  for (const DictionaryEntry &entry : *entries) {
    for (const std::string &unit : entry.units)
      if (ends_within(unit, '3', '9')) return;
  }
  for (DictionaryEntry &entry : *entries) {
    for (std::string &unit : entry.units)
      if (ends_within(unit, '0', '2')) unit.pop_back();
  }
}

std::vector<DictionaryEntry> ReadEntries(Input *input, bool removes_stress) {
  // There is no model yet to tell its units.
  const auto is_unit = [](const std::string &field) {
    return field != "#" && field != "1" &&
           (field.find_first_of(".-") == std::string::npos || !ParseNumber<float>(field));
  };
  std::vector<DictionaryEntry> entries;
  ReadDictionary(input, is_unit,
                 [&](DictionaryEntry entry) { entries.push_back(std::move(entry)); });
  if (entries.empty()) JEBENA_ERROR << input->Name() << " lists no words.";
  if (removes_stress) RemoveStress(&entries);
  return entries;
}

std::set<std::string> DistinctWords(Input *text) {
  std::set<std::string> words;
  LineReader lines(text);
  for (std::string line; lines.Next(&line);)
    for (std::string &word : SplitWords(line)) words.insert(std::move(word));
  return words;
}

// Those that cannot be guessed get no units.
std::vector<DictionaryEntry> GuessEntries(const std::vector<DictionaryEntry> &dictionary,
                                          const std::vector<std::string> &words) {
  // From fewer, most guesses would be wrong.
  constexpr Index kLeastEntries = 1000;
  std::vector<DictionaryEntry> guesses, examples;
  guesses.reserve(words.size());
  for (const std::string &word : words) guesses.push_back({word, std::nullopt, {}});
  if (words.empty()) return guesses;
  for (const DictionaryEntry &entry : dictionary)
    if (!IsTagEntry(entry.word) && G2pModel::LearnsFrom(entry)) examples.push_back(entry);
  if (Size(examples) < kLeastEntries) return guesses;
  const G2pModel model(examples);
  Progress progress("Guessing pronunciations", Size(words));
  ParallelFor(Size(words), 64, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i)
      if (!IsTagEntry(words[i])) guesses[i].units = model.Guess(words[i]);
    progress.Advance(end - begin);
  });
  return guesses;
}

std::vector<std::string> UnitsOf(const DictionaryEntry &entry, bool marks_word_end) {
  std::vector<std::string> units = entry.units;
  if (marks_word_end && !units.empty() && !IsTagEntry(entry.word)) units.back() += "_E";
  return units;
}

std::string LineOf(const DictionaryEntry &entry, bool marks_word_end) {
  std::string line = entry.word;
  // With a point, which tells it from a unit.
  if (entry.probability) line += fmt::format(" {:#}", *entry.probability);
  return line + " " + Join(UnitsOf(entry, marks_word_end)) + "\n";
}

}  // namespace

void LexiconOptions::Register(OptionSet *options) {
  options->Register("remove-stress", &remove_stress,
                    "Drop the 0, 1 or 2 that ends a unit, as in CMUdict's AH0, unless some have a "
                    "higher digit, as tones do");
  options->Register("mark-word-ends", &mark_word_ends,
                    "Make each word's last unit one of its own, which ends in _E");
}

std::string MakeLexicon(Input *dictionary, Input *text, const LexiconOptions &options) {
  const std::vector<DictionaryEntry> entries = ReadEntries(dictionary, options.remove_stress);
  std::unordered_map<std::string, std::vector<const DictionaryEntry *>> by_lower_case;
  std::set<std::string> known_units;
  std::string lexicon;
  for (const DictionaryEntry &entry : entries) {
    by_lower_case[Lowercase(entry.word)].push_back(&entry);
    for (const std::string &unit : UnitsOf(entry, options.mark_word_ends)) known_units.insert(unit);
    lexicon += LineOf(entry, options.mark_word_ends);
  }

  std::vector<std::string> absent, unspoken;
  Index num_found = 0;
  for (const std::string &word : DistinctWords(text)) {
    if (IsMarker(word)) continue;
    const auto found = by_lower_case.find(Lowercase(word));
    if (found == by_lower_case.end()) {
      absent.push_back(word);
      continue;
    }
    ++num_found;
    const auto is_exact = [&](const DictionaryEntry *entry) { return entry->word == word; };
    if (std::any_of(found->second.begin(), found->second.end(), is_exact)) continue;
    for (const DictionaryEntry *entry : found->second)
      lexicon += LineOf({word, entry->probability, entry->units}, options.mark_word_ends);
  }
  for (const DictionaryEntry &guess : GuessEntries(entries, absent)) {
    // A model knows only the dictionary's units, and some of those end none of its words.
    const std::vector<std::string> units = UnitsOf(guess, options.mark_word_ends);
    const auto is_known = [&](const std::string &unit) { return known_units.count(unit) > 0; };
    if (units.empty() || !std::all_of(units.begin(), units.end(), is_known))
      unspoken.push_back(guess.word);
    else
      lexicon += LineOf(guess, options.mark_word_ends);
  }
  JEBENA_LOG << "Words found in " << dictionary->Name() << ": " << num_found
             << ". Guessed: " << Size(absent) - Size(unspoken) << ".";
  if (!unspoken.empty())
    JEBENA_WARN << "Words left with no pronunciation: " << Size(unspoken) << ", such as "
                << ExampleWords(unspoken) << ".";
  return lexicon;
}

}  // namespace jebena
