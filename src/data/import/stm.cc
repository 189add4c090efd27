// NIST's segment time marks, as in TED-LIUM: "RECORDING CHANNEL SPEAKER START END [<LABELS>]
// words".

#include "base/error.h"
#include "base/strings.h"
#include "data/import/formats.h"

namespace jebena {
namespace {

// Of the choices in "{ a / b }" the first is kept, where "@" is none. "(uh)" is a word that a
// scorer may miss, and "the(2)" has the number of its pronunciation.
std::string SpokenWords(const std::vector<std::string> &words, const std::string &recording) {
  std::vector<std::string> spoken;
  bool is_in_choices = false, is_later_choice = false;
  for (std::string word : words) {
    if (word == "{" || word == "}") {
      is_in_choices = word == "{";
      is_later_choice = false;
      continue;
    }
    is_later_choice |= is_in_choices && word == "/";
    if (is_later_choice || (is_in_choices && word == "@")) continue;
    if (const std::size_t open = word.find('('); open != std::string::npos && EndsWith(word, ")")) {
      const std::string within = word.substr(open + 1, word.size() - open - 2);
      if (open == 0) word = StartsWith(within, recording + "-") ? "" : within;  // An id of its own.
      if (open > 0 && ParseNumber<int>(within)) word.resize(open);
    }
    spoken.push_back(word);
  }
  if (is_in_choices) JEBENA_ERROR << "A '{' opens choices, but no '}' closes them.";
  return Join(spoken);
}

// STM counts from 1 or A, and must name a channel even where there is no choice.
int StmChannel(const std::string &name, Index num_channels) {
  if (num_channels == 1) return -1;
  const int letter = name.size() == 1 ? Lowercase(name)[0] - 'a' + 1 : 0;
  const int number = ParseNumber<int>(name).value_or(letter);
  if (number < 1 || number > num_channels)
    JEBENA_ERROR << "The audio has " << num_channels << " channels, which count from 1 or A, but "
                 << "the line names " << Quoted(name) << ".";
  return number - 1;
}

void ReadStmLine(const std::string &line, const SourceFile &file, SourceCorpus *corpus) {
  const std::vector<std::string> fields = SplitWords(line);
  if (Size(fields) < 5)
    JEBENA_ERROR << "Expected 'RECORDING CHANNEL SPEAKER START END words', but found "
                 << Quoted(line) << ".";
  const bool has_labels = Size(fields) > 5 && StartsWith(fields[5], "<") &&
                          EndsWith(fields[5], ">") && Lowercase(fields[5]) != "<unk>";
  ManifestEntry entry;
  entry.where = file.Where();
  entry.speaker = fields[2];
  entry.text = SpokenWords({fields.begin() + (has_labels ? 6 : 5), fields.end()}, fields[0]);
  const std::string speaker = Lowercase(entry.speaker);
  if (Lowercase(*entry.text) == "ignore_time_segment_in_scoring" ||
      speaker == "inter_segment_gap" || speaker == "excluded_region")
    return;
  const std::vector<std::string> audio = corpus->AudioOfLine(file, fields[0]);
  if (audio.empty()) return;
  const Index num_channels = corpus->ShapeOf(corpus->AudioFolder().Absolute(audio[0])).num_channels;
  entry.segment = CheckedSegment(ParseTime(fields[3], /*has_decimal_commas=*/true),
                                 ParseTime(fields[4], /*has_decimal_commas=*/true),
                                 StmChannel(fields[1], num_channels));
  corpus->Add(entry, audio);
}

bool IsStm(SourceFile *file, SourceCorpus * /*corpus*/) { return file->EndsIn(".stm"); }

void ReadStm(SourceFile *file, SourceCorpus *corpus) {
  for (std::string line; file->Next(&line);) {
    if (!StartsWith(line, ";;"))
      corpus->TryRow(file->Where(), [&] { ReadStmLine(line, *file, corpus); });
  }
}

}  // namespace

const CorpusFormat kStm = {"STM", CorpusFormat::Scope::kList, IsStm, ReadStm};

}  // namespace jebena
