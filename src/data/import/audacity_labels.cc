// The labels that Audacity exports as a .txt file: "START END words", with tabs between them.

#include <algorithm>

#include "base/error.h"
#include "base/strings.h"
#include "data/import/formats.h"

namespace jebena {
namespace {

bool BeginsWithTwoTimes(const std::string &line) {
  const std::vector<std::string> cells = Split(line, '\t');
  const auto is_time = [](const std::string &cell) {
    return cell.find_first_of(".,") != std::string::npos &&
           cell.find_first_not_of("0123456789.,:") == std::string::npos;
  };
  return Size(cells) >= 2 && is_time(cells[0]) && is_time(cells[1]);
}

bool IsAudacityLabels(SourceFile *file, SourceCorpus *corpus) {
  if (!file->EndsIn(".txt .lab") || (corpus->IsFolder() && corpus->AudioOf(*file).empty()))
    return false;
  const std::vector<std::string> lines = file->PeekLines(1);
  return !lines.empty() && BeginsWithTwoTimes(lines[0]) && !corpus->AudioOf(*file).empty();
}

void ReadAudacityLabels(SourceFile *file, SourceCorpus *corpus) {
  const std::vector<std::string> audio = corpus->AudioOf(*file);
  for (std::string line; file->Next(&line);) {
    if (StartsWith(line, "\\")) continue;  // The frequencies of the label above.
    corpus->TryRow(file->Where(), [&] {
      const std::vector<std::string> cells = Split(line, '\t');
      if (!BeginsWithTwoTimes(line) || Size(cells) > 3)
        JEBENA_ERROR << "Expected a start, an end and words, with tabs between them, but found "
                     << Quoted(line) << ".";
      if (Size(cells) == 2) return;
      ManifestEntry entry;
      entry.where = file->Where();
      entry.text = cells[2];
      entry.segment = CheckedSegment(ParseTime(cells[0], /*has_decimal_commas=*/true),
                                     ParseTime(cells[1], /*has_decimal_commas=*/true), -1);
      corpus->Add(entry, audio);
    });
  }
}

}  // namespace

const CorpusFormat kAudacityLabels = {"Audacity's labels", CorpusFormat::Scope::kRecording,
                                      IsAudacityLabels, ReadAudacityLabels};

}  // namespace jebena
