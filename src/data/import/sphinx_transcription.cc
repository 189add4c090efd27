// Lines of "words (NAME)": CMU Sphinx's .transcription, as in AN4, and sclite's .trn.

#include "base/error.h"
#include "base/strings.h"
#include "data/import/formats.h"

namespace jebena {
namespace {

bool EndsInName(const std::string &line) {
  return EndsWith(line, ")") && line.find('(') != std::string::npos;
}

bool IsSphinxTranscription(SourceFile *file, SourceCorpus * /*corpus*/) {
  if (!file->EndsIn(".transcription .trn")) return false;
  const std::vector<std::string> lines = file->PeekLines(1);
  return !lines.empty() && EndsInName(lines[0]);
}

void ReadSphinxTranscription(SourceFile *file, SourceCorpus *corpus) {
  for (std::string line; file->Next(&line);) {
    corpus->TryRow(file->Where(), [&] {
      if (!EndsInName(line))
        JEBENA_ERROR << "Expected 'words (NAME)', but found " << Quoted(line) << ".";
      const std::size_t open = line.rfind('(');
      ManifestEntry entry;
      entry.text = "";
      for (const std::string &word : SplitWords(line.substr(0, open))) {
        if (word != "<s>" && word != "</s>") *entry.text += word + " ";
      }
      corpus->AddLine(*file, line.substr(open + 1, line.size() - open - 2), entry);
    });
  }
}

}  // namespace

const CorpusFormat kSphinxTranscription = {"lines of 'words (NAME)'", CorpusFormat::Scope::kList,
                                           IsSphinxTranscription, ReadSphinxTranscription};

}  // namespace jebena
