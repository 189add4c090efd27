#include "graph/dictionary.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "base/line_reader.h"
#include "base/strings.h"

namespace jebena {
namespace {

using UnitTest = std::function<bool(const std::string &)>;

// "WORD(2)" becomes "WORD".
std::string_view WithoutVariantNumber(std::string_view word) {
  const std::size_t open = word.rfind('(');
  const bool has_number = open != std::string_view::npos && open > 0 && EndsWith(word, ")") &&
                          ParseNumber<int>(word.substr(open + 1, word.size() - open - 2));
  return has_number ? word.substr(0, open) : word;
}

bool HasPoint(const std::string &field) { return field.find('.') != std::string::npos; }

// How many numbers precede the units: none; a probability; or that and three about silence around
// the word, as the Montreal Forced Aligner and Kaldi's lexiconp_silprob.txt have them. Units may be
// digits too, as in X-SAMPA, but those have no point.
Index NumLeadingNumbers(const std::vector<std::string> &fields, const UnitTest &is_unit) {
  const auto number = [&](Index i) { return ParseNumber<float>(fields[i]).value_or(NAN); };
  Index count = 0;
  while (count < std::min<Index>(Size(fields), 4) && std::isfinite(number(count))) ++count;
  if (count == 0 || number(0) < 0 || number(0) > 1) return 0;
  if (count == 4 && std::any_of(fields.begin() + 1, fields.begin() + 4, HasPoint)) return 4;
  if (is_unit(fields[0])) return 0;
  return count == 4 && !is_unit(fields[1]) ? 4 : 1;
}

DictionaryEntry ParseEntry(const std::string &line, const UnitTest &is_unit) {
  std::vector<std::string> fields = SplitWords(line);
  DictionaryEntry entry{std::string(WithoutVariantNumber(fields[0])), std::nullopt, {}};
  fields.erase(fields.begin());
  const Index first_unit = NumLeadingNumbers(fields, is_unit);
  if (first_unit > 0) entry.probability = ParseNumber<float>(fields[0]);
  for (Index i = first_unit; i < Size(fields) && (fields[i] != "#" || is_unit("#")); ++i)
    entry.units.push_back(fields[i]);
  if (entry.units.empty()) JEBENA_ERROR << "The word has no pronunciation.";
  if (const std::string &first = entry.units[0];
      HasPoint(first) && ParseNumber<float>(first) && !is_unit(first))
    JEBENA_ERROR << "Before its units a word may have a probability, from 0 to 1, or that and "
                 << "three numbers about silence.";
  return entry;
}

}  // namespace

void ReadDictionary(Input *input, const UnitTest &is_unit,
                    const std::function<void(DictionaryEntry)> &take) {
  LineReader lines(input);
  for (std::string line; lines.Next(&line);) {
    if (StartsWith(line, ";;;") || StartsWith(line, "##")) continue;
    try {
      take(ParseEntry(line, is_unit));
    } catch (const Error &error) {
      JEBENA_ERROR << lines.Where() << ": " << Quoted(line) << ": " << error.what();
    }
  }
}

}  // namespace jebena
