// Beside SPEAKER_CHAPTER_N_M.wav, LibriTTS has a .original.txt and a .normalized.txt, in which
// numbers are spelled out. Each line of SPEAKER_CHAPTER.trans.tsv has a name and both again.

#include "base/error.h"
#include "base/strings.h"
#include "data/import/formats.h"

namespace jebena {
namespace {

ManifestEntry LibriTtsEntry(const std::string &name, const std::string &text) {
  ManifestEntry entry;
  entry.text = text;
  if (const std::string first = name.substr(0, name.find('_'));
      first != name && ParseNumber<int>(first))
    entry.speaker = first;
  return entry;
}

bool IsLibriTts(SourceFile *file, SourceCorpus *corpus) {
  return file->EndsIn(".normalized.txt .original.txt") &&
         !corpus->AudioNamed(*file, StemOf(file->Stem())).empty();
}

void ReadLibriTts(SourceFile *file, SourceCorpus *corpus) {
  const std::string name = StemOf(file->Stem());
  const std::string chapter = name.substr(0, name.find('_', name.find('_') + 1));
  if (file->EndsIn(".original.txt") &&
      (corpus->HasFile(file->Folder() + name + ".normalized.txt") ||
       corpus->HasFile(file->Folder() + chapter + ".trans.tsv"))) {
    corpus->Note("Taking the normalised text. --transcripts=.original.txt takes the original.");
    return;
  }
  ManifestEntry entry = LibriTtsEntry(name, file->ReadAsTranscript());
  entry.where = file->Path();
  corpus->Add(entry, corpus->AudioNamed(*file, name));
}

bool IsLibriTtsTable(SourceFile *file, SourceCorpus * /*corpus*/) {
  return file->EndsIn(".trans.tsv") || file->Name() == "trans.tsv";
}

void ReadLibriTtsTable(SourceFile *file, SourceCorpus *corpus) {
  for (std::string line; file->Next(&line);) {
    corpus->TryRow(file->Where(), [&] {
      const std::vector<std::string> cells = Split(line, '\t');
      if (Size(cells) < 2 || Size(cells) > 3)
        JEBENA_ERROR << "Expected a name, the original text and the normalised one, with tabs "
                     << "between them, but found " << Quoted(line) << ".";
      const std::string name(Trim(cells[0]));
      corpus->AddLine(*file, name, LibriTtsEntry(name, cells.back()));
    });
  }
}

}  // namespace

const CorpusFormat kLibriTts = {"LibriTTS's transcripts", CorpusFormat::Scope::kRecording,
                                IsLibriTts, ReadLibriTts};
const CorpusFormat kLibriTtsTable = {"LibriTTS's tables", CorpusFormat::Scope::kList,
                                     IsLibriTtsTable, ReadLibriTtsTable};

}  // namespace jebena
