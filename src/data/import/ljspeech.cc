// LJSpeech's metadata.csv has lines of "NAME|text|normalised text", with no header and no quoting.
// Corpora in its style may lack the last cell, have a speaker as either text, or add a duration.

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/file_kind.h"
#include "base/strings.h"
#include "data/audio_listing.h"
#include "data/import/csv_manifest.h"
#include "data/import/csv_reader.h"
#include "data/import/formats.h"

namespace jebena {
namespace {

struct BarredRow {
  std::string where;
  std::vector<std::string> cells;

  std::string Cell(Index i) const { return i < Size(cells) ? std::string(Trim(cells[i])) : ""; }
};

// A program that saves the table may quote its cells after all. The sign of that is a quoted name,
// or a doubled mark within, since a sentence may well begin and end with one.
std::vector<std::string> SplitAtBars(const std::string &line) {
  const bool is_quoted = StartsWith(line, "\"") || line.find("\"\"") != std::string::npos;
  return is_quoted ? CsvReader::SplitLine(line, '|') : Split(line, '|');
}

bool IsLjSpeech(SourceFile *file, SourceCorpus *corpus) {
  if (!corpus->AreFilesChosen() && !file->EndsIn(".csv .txt .psv")) return false;
  const std::vector<std::string> lines = file->PeekLines(1);
  if (lines.empty() || HasAudioHeader(file, *corpus)) return false;
  const BarredRow row{"", SplitAtBars(lines[0])};
  const std::string name = row.Cell(0);
  if (Size(row.cells) < 2 || name.empty() ||
      (Size(SplitWords(name)) > 1 && !HasAudioExtension(name)))
    return false;
  // A header whose first cell is not known, or a table that is not about audio.
  const bool is_doubtful = corpus->IsFolder() || corpus->Names().FieldOf(row.Cell(1)) ||
                           name.find_first_of(",;") != std::string::npos;
  return !is_doubtful || file->Name() == "metadata.csv" ||
         !corpus->AudioNamed(*file, name.substr(FolderOf(name).size())).empty();
}

// Whether a column is a few labels that recur, or numbers, beside text in the `other`.
bool NamesSpeakers(const std::vector<BarredRow> &rows, Index column, Index other) {
  std::set<std::string> labels, texts;
  bool are_numbers = true;
  for (const BarredRow &row : rows) {
    const std::string label = row.Cell(column);
    if (Size(SplitWords(label)) != 1 || label == row.Cell(other)) return false;
    are_numbers &= ParseNumber<Index>(label).has_value();
    labels.insert(label);
    texts.insert(row.Cell(other));
  }
  // A number in the middle may be what the last cell spells out.
  return (are_numbers && column > other) ||
         (Size(labels) < Size(texts) && Size(labels) < Size(rows));
}

void ReadLjSpeech(SourceFile *file, SourceCorpus *corpus) {
  std::vector<BarredRow> rows;
  for (std::string line; file->Next(&line);) {
    if (line.find_first_not_of("| ") != std::string::npos)
      rows.push_back({file->Where(), SplitAtBars(line)});
  }
  if (rows.empty()) return;
  const Index speaker = NamesSpeakers(rows, 2, 1) ? 2 : NamesSpeakers(rows, 1, 2) ? 1 : -1;
  const bool has_durations = std::all_of(rows.begin(), rows.end(), [](const BarredRow &row) {
    return ParseNumber<double>(row.Cell(2)).has_value();
  });
  const Index width = std::max<Index>(Size(rows[0].cells), 2);
  corpus->Note(speaker == 2   ? "Taking the rows for NAME|text|speaker."
               : speaker == 1 ? "Taking the rows for NAME|speaker|text."
               : width == 2 || has_durations
                   ? "Taking the rows for NAME|text."
                   : "Taking the rows for NAME|text|normalised text, and the last of those.");
  for (const BarredRow &row : rows) {
    corpus->TryRow(row.where, [&] {
      const bool has_more = !row.Cell(3).empty() && !ParseNumber<double>(row.Cell(3));
      if (Size(row.cells) < 2 || has_more || !row.Cell(4).empty() ||
          (width == 2 && !row.Cell(2).empty()))
        JEBENA_ERROR << "Expected NAME|text or NAME|text|normalised text in every row, but found "
                     << Quoted(Join(row.cells, "|")) << ". Other columns need a header above them, "
                     << "such as path|speaker|language|text.";
      ManifestEntry entry;
      entry.where = row.where;
      entry.audio = row.Cell(0);
      entry.text = row.Cell(speaker == 2 || has_durations || row.Cell(2).empty() ? 1 : 2);
      if (speaker > 0) entry.speaker = row.Cell(speaker);
      corpus->entries.push_back(std::move(entry));
    });
  }
}

}  // namespace

const CorpusFormat kLjSpeech = {"LJSpeech's metadata", CorpusFormat::Scope::kManifest, IsLjSpeech,
                                ReadLjSpeech};

}  // namespace jebena
