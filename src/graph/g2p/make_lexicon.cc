#include "graph/g2p/make_lexicon.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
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

// Kaldi's marks: the beginning, the end, and a word's single unit. Those inside need none.
constexpr std::array<const char *, 4> kPositionMarks{"", "_B", "_E", "_S"};

std::vector<std::string> MarkedUnits(const DictionaryEntry &entry, bool marks_positions) {
  std::vector<std::string> units = entry.units;
  if (!marks_positions || IsTagEntry(entry.word)) return units;
  for (Index i = 0; i < Size(units); ++i)
    units[i] += kPositionMarks[(i == 0 ? 1 : 0) + (i + 1 == Size(units) ? 2 : 0)];
  return units;
}

// A model knows only the dictionary's units, so one that no word has in this position takes the
// mark of another.
std::vector<std::string> KnownUnits(const DictionaryEntry &guess, bool marks_positions,
                                    const std::set<std::string> &known) {
  std::vector<std::string> units = MarkedUnits(guess, marks_positions);
  for (Index i = 0; i < Size(units); ++i) {
    for (const char *mark : kPositionMarks)
      if (known.count(units[i]) == 0) units[i] = guess.units[i] + mark;
  }
  return units;
}

std::string LineOf(const std::string &word, std::optional<float> probability,
                   const std::vector<std::string> &units) {
  // With a point, which tells it from a unit.
  return word + (probability ? fmt::format(" {:#}", *probability) : "") + " " + Join(units) + "\n";
}

}  // namespace

void LexiconOptions::Register(OptionSet *options) {
  options->Register("remove-stress", &remove_stress,
                    "Drop the 0, 1 or 2 that ends a unit, as in CMUdict's AH0, unless some have a "
                    "higher digit, as tones do");
  options->Register("mark-positions", &mark_positions,
                    "Add _B to each word's first unit, _E to its last, and _S to a single one");
}

std::string MakeLexicon(Input *dictionary, Input *text, const LexiconOptions &options) {
  const std::vector<DictionaryEntry> entries = ReadEntries(dictionary, options.remove_stress);
  std::unordered_map<std::string, std::vector<const DictionaryEntry *>> by_lower_case;
  std::set<std::string> known_units;
  std::string lexicon;
  for (const DictionaryEntry &entry : entries) {
    by_lower_case[Lowercase(entry.word)].push_back(&entry);
    const std::vector<std::string> units = MarkedUnits(entry, options.mark_positions);
    known_units.insert(units.begin(), units.end());
    lexicon += LineOf(entry.word, entry.probability, units);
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
      lexicon += LineOf(word, entry->probability, MarkedUnits(*entry, options.mark_positions));
  }
  for (const DictionaryEntry &guess : GuessEntries(entries, absent)) {
    if (guess.units.empty())
      unspoken.push_back(guess.word);
    else
      lexicon += LineOf(guess.word, {}, KnownUnits(guess, options.mark_positions, known_units));
  }
  JEBENA_LOG << "Words found in " << dictionary->Name() << ": " << num_found
             << ". Guessed: " << Size(absent) - Size(unspoken) << ".";
  if (!unspoken.empty())
    JEBENA_WARN << "Words left with no pronunciation: " << Size(unspoken) << ", such as "
                << ExampleWords(unspoken) << ".";
  return lexicon;
}

}  // namespace jebena
