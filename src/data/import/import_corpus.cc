#include "data/import/import_corpus.h"

#include "base/error.h"
#include "base/files.h"
#include "base/strings.h"
#include "data/dir/rearrange.h"
#include "data/import/checked_import.h"
#include "data/import/import_data.h"
#include "data/import/speakers.h"

namespace jebena {

void ImportCorpus(const std::string &source, const std::string &destination,
                  const ImportOptions &options, Output *dropped) {
  options.normalizer.Check();
  if (!options.speaker_pattern.empty()) CheckSpeakerPattern(options.speaker_pattern);
  if (!options.listed_dir.empty() && !options.check) JEBENA_ERROR << "--listed-dir needs --check.";
  const bool is_folder_of_audio = IsDirectory(source) && !IsDataDirSource(source, destination);
  if (IsDirectory(source) && IsDirectory(options.listed_dir))
    CheckSparesSources(options.listed_dir, {source});

  CheckedImport corpus;
  if (options.check) {
    corpus = ImportAndCheck(source, destination, options);
  } else {
    corpus.kept = ImportData(source, destination, options);
    if (!options.untranscribed.empty()) corpus.untranscribed = ListUntranscribed(corpus.kept);
    for (const std::string &id : SplitWords(corpus.untranscribed))
      corpus.kept.Table("text").Add(id, "");
  }
  if (!options.speaker_pattern.empty()) {
    MatchSpeakers(options.speaker_pattern, &corpus.kept);
  } else if (options.guess_speakers && is_folder_of_audio) {
    GuessSpeakers(&corpus.kept);
  }
  if (!options.listed_dir.empty()) corpus.listed.Write(options.listed_dir);
  corpus.kept.Write(destination);
  if (!options.untranscribed.empty()) WriteFile(options.untranscribed, corpus.untranscribed);
  JEBENA_LOG << "Imported " << DescribeSize(corpus.kept) << ".";
  dropped->Write(corpus.dropped);
}

}  // namespace jebena
