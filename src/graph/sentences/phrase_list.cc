#include "graph/sentences/phrase_list.h"

#include <map>

#include "base/error.h"
#include "base/line_reader.h"
#include "base/strings.h"
#include "graph/sentences/grammar_builder.h"

namespace jebena {
namespace {

constexpr Index kMaxPhraseListBytes = 1 << 24;

struct ListedPhrase {
  std::string words;
  std::vector<std::string> tags;
};

ListedPhrase ParseListedPhrase(std::string_view line, const std::string &place) {
  ListedPhrase phrase;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const bool stands_alone =
        i > 0 && IsSpace(line[i - 1]) && (i + 1 == line.size() || IsSpace(line[i + 1]));
    if (line[i] == '#' && (i == 0 || stands_alone)) break;
    if (std::string_view("|<[").find(line[i]) != std::string_view::npos)
      JEBENA_ERROR << place << ": A list of phrases has no " << Quoted(line.substr(i, 1))
                   << ". Write each phrase in full on a line of its own, or use --jsgf.";
    if (line[i] != '{') {
      phrase.words += line[i];
      continue;
    }
    const std::size_t end = line.find('}', i);
    if (end == std::string_view::npos) JEBENA_ERROR << place << ": The tag has no closing '}'.";
    phrase.tags.emplace_back(Trim(line.substr(i + 1, end - i - 1)));
    phrase.words += ' ';
    i = end;
  }
  return phrase;
}

}  // namespace

Grammar ReadPhraseList(Input *input) {
  GrammarBuilder builder(input->Name());
  const Id start = builder.AddState();
  std::map<Id, std::pair<std::vector<std::string>, Index>> listed;  // The tags and the line.
  LineReader lines(input);
  Index num_bytes = 0;
  for (std::string line; lines.Next(&line);) {
    const std::string place = lines.Where();
    if ((num_bytes += Size(line)) > kMaxPhraseListBytes)
      JEBENA_ERROR << place << ": The list has more than " << kMaxPhraseListBytes
                   << " bytes, the limit.";
    if (StartsWith(line, "#JSGF")) JEBENA_ERROR << place << ": This is JSGF. Give it as --jsgf.";
    const ListedPhrase phrase = ParseListedPhrase(line, place);
    Id state = builder.AfterWords(start, phrase.words, place);
    if (state == start) {
      if (!phrase.tags.empty()) JEBENA_ERROR << place << ": The line has a tag, but no words.";
      continue;
    }
    const auto &[tags, first_line] =
        listed.try_emplace(state, phrase.tags, lines.LineNumber()).first->second;
    if (tags != phrase.tags)
      JEBENA_ERROR << place << ": " << Quoted(Trim(phrase.words)) << " is also on line "
                   << first_line << ", with other tags.";
    for (const std::string &tag : tags) state = builder.AfterTag(state, tag);
    builder.SetFinal(state);
  }
  input->Close();
  if (listed.empty()) JEBENA_ERROR << input->Name() << " lists no phrases.";
  return builder.Finish(start);
}

}  // namespace jebena
