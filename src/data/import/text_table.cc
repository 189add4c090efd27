// Lines of "NAME words", as in Kaldi's text, LibriSpeech's SPEAKER-CHAPTER.trans.txt and AISHELL's
// transcript.

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/strings.h"
#include "data/import/csv_manifest.h"
#include "data/import/formats.h"
#include "io/text_lines.h"

namespace jebena {
namespace {

// A name may have spaces in it if a tab ends it.
std::pair<std::string, std::string> NameAndWords(const std::string &line, const SourceFile &file,
                                                 SourceCorpus *corpus) {
  if (const std::size_t tab = line.find('\t'); tab != std::string::npos) {
    const std::string name(Trim(line.substr(0, tab)));
    if (!corpus->AudioNamed(file, name).empty()) return {name, line.substr(tab + 1)};
  }
  const auto [name, words] = SplitKey(line);
  return {std::string(name), std::string(words)};
}

bool IsTextTable(SourceFile *file, SourceCorpus *corpus) {
  // Its names are then those of wav.scp, and not of files.
  if (corpus->IsFolder() && FileExists(FolderOf(file->Path()) + "wav.scp") &&
      !corpus->AudioFolder().HasAudioIn(file->Folder()))
    return false;
  if (file->EndsIn(".trans.txt")) return true;
  const std::string stem = Lowercase(file->Stem());
  const bool is_named_so = stem == "text" || stem == "trans" || stem == "prompts" ||
                           stem.find("transcri") != std::string::npos;
  const bool is_plain = file->Name() == file->Stem() || file->EndsIn(".txt .tsv");
  if (!is_plain || !FileExists(file->Path()) || IsFifo(file->Path())) return false;
  if (!(is_named_so || corpus->AreFilesChosen()) || HasAudioHeader(file, *corpus)) return false;
  if (file->Name() == "text") return true;
  // Further columns would become words.
  const std::vector<std::string> lines = file->PeekLines(100);
  const auto has_columns = [](const std::string &line) { return Size(Split(line, '\t')) > 2; };
  return std::none_of(lines.begin(), lines.end(), has_columns) &&
         std::any_of(lines.begin(), lines.end(), [&](const std::string &line) {
           const auto [name, words] = NameAndWords(line, *file, corpus);
           return !words.empty() && words.find_first_of("|,;") != 0 &&
                  !corpus->AudioNamed(*file, name).empty();
         });
}

void ReadTextTable(SourceFile *file, SourceCorpus *corpus) {
  const std::vector<std::string> chapter = Split(StemOf(file->Stem()), '-');
  const bool is_librispeech = file->EndsIn(".trans.txt") && Size(chapter) == 2;
  for (std::string line; file->Next(&line);) {
    const auto [name, words] = NameAndWords(line, *file, corpus);
    ManifestEntry entry;
    entry.text = words;
    if (is_librispeech && StartsWith(name, Join(chapter, "-") + "-")) entry.speaker = chapter[0];
    corpus->AddLine(*file, name, entry);
  }
}

}  // namespace

const CorpusFormat kTextTable = {"lines of 'NAME words'", CorpusFormat::Scope::kList, IsTextTable,
                                 ReadTextTable};

}  // namespace jebena
