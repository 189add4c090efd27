// A table whose header names a column of audio files, and also shows the delimiter. Common Voice's
// and SpeechBrain's are such.

#include "data/import/csv_manifest.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/file_kind.h"
#include "base/strings.h"
#include "data/audio_listing.h"
#include "data/import/csv_reader.h"
#include "data/import/formats.h"
#include "data/import/unread_transcripts.h"

namespace jebena {
namespace {

struct Header {
  Index line = -1;  // From 0.
  char delimiter = ',';
  std::vector<std::string> cells;
  std::set<Field> fields;
};

// The line and delimiter that give the most known headers.
Header FindHeader(SourceFile *file, const ColumnNames &names) {
  constexpr Index kMaxTitleLines = 50;
  Header best;
  Index best_count = 0;
  for (Index i = 0; i <= kMaxTitleLines && file->PeekLine(i) != nullptr; ++i) {
    for (const char delimiter : CsvReader::kDelimiters) {
      std::vector<std::string> cells = CsvReader::SplitLine(*file->PeekLine(i), delimiter);
      std::set<Field> fields;
      for (const std::string &cell : cells) {
        // Simplified, "audio;path" would pass for the one header audiopath.
        const bool is_one_cell =
            cell.find_first_of(CsvReader::kDelimiters) == std::string::npos || Size(cells) > 1;
        if (const auto field = names.FieldOf(cell); field && is_one_cell) fields.insert(*field);
      }
      // A row of data may well have the text "stop" or "end", but hardly the file "path".
      const Index count = Size(fields) + static_cast<Index>(fields.count(Field::kAudio));
      if (count > best_count) best = {i, delimiter, std::move(cells), std::move(fields)};
      best_count = std::max(best_count, count);
    }
  }
  return best;
}

bool IsBlank(const std::string &cell) { return Trim(cell).empty(); }

Columns ColumnsOf(const Header &header, const ColumnNames &names, const std::string &where) {
  try {
    Columns columns(header.cells, names);
    const auto is_unknown = [&](const std::string &cell) {
      return !IsBlank(cell) && !names.FieldOf(cell);
    };
    const auto unknown = std::find_if(header.cells.begin(), header.cells.end(), is_unknown);
    if (!columns.HasTranscript() && names.Given().count(Field::kText) == 0 &&
        unknown != header.cells.end())
      JEBENA_ERROR
          << "No header is known to be the transcript's. If it is " << Quoted(*unknown)
          << ", say so with --columns=text=HEADER; if there is none, give --columns=text=.";
    return columns;
  } catch (const Error &error) {
    JEBENA_ERROR << where << ": " << error.what();
  }
}

// A stray opening quotation mark pairs with one in a later row, and makes one cell of all between.
// The sign of it is that two lines of a row each name a file, and in the same way.
void CheckIsOneRow(const CsvReader &reader, const Header &header, Index audio_column) {
  if (reader.RowText().find('\n') == std::string::npos) return;
  Index num_with_extension = 0, num_without = 0;
  for (const std::string &line : Split(reader.RowText(), '\n')) {
    const std::vector<std::string> cells = CsvReader::SplitLine(line, header.delimiter);
    const auto is_file = [](const std::string &cell) { return HasAudioExtension(Trim(cell)); };
    const auto is_prose = [](const std::string &cell) { return StartsWith(cell, " "); };
    if (Size(cells) > 1 && std::any_of(cells.begin(), cells.end(), is_file)) {
      ++num_with_extension;
    } else if (Size(cells) == Size(header.cells) && !cells[audio_column].empty() &&
               cells[audio_column].find_first_of(" \"") == std::string::npos &&
               std::none_of(cells.begin(), cells.end(), is_prose)) {
      ++num_without;
    }
    if (std::max(num_with_extension, num_without) > 1)
      JEBENA_ERROR << reader.Where() << ": A cell opens with a quotation mark and runs on over "
                   << Quoted(line) << ", which looks like a row of its own. If the mark is text, "
                   << "quote the cell and write the mark as \"\"; if this is one cell, put it on "
                   << "one line.";
  }
}

// In a row that is short of a cell, a transcript's unquoted comma goes unnoticed, but for the space
// that then begins the next cell.
class SplitTextDetector {
 public:
  SplitTextDetector(const Header &header, Index text_column)
      : header_(header), column_(text_column + 1) {}

  // `entry` is the row's place among the corpus's entries.
  void Add(const std::vector<std::string> &cells, Index entry) {
    if (column_ == 0 || column_ >= std::min(Size(cells), Size(header_.cells))) return;
    // Some type a space after every delimiter.
    if (StartsWith(header_.cells[column_], " ") || StartsWith(cells[column_ - 1], " ")) return;
    if (!StartsWith(cells[column_], " ")) {
      ++num_plain_;
    } else if (!IsBlank(cells[column_])) {
      spaced_.emplace(entry, cells[column_]);
    }
  }

  void RefuseSplitRows(SourceCorpus *corpus) const {
    if (spaced_.empty() || (num_plain_ == 0 && Size(spaced_) > 1)) return;
    std::vector<ManifestEntry> kept;
    for (Index i = 0; i < Size(corpus->entries); ++i) {
      corpus->TryRow(corpus->entries[i].where, [&] {
        if (const auto cell = spaced_.find(i); cell != spaced_.end())
          JEBENA_ERROR << "The cell " << Quoted(cell->second) << " under "
                       << Quoted(header_.cells[column_]) << " starts with a space, unlike others. "
                       << "If it is the rest of the transcript, put the transcript in double "
                       << "quotation marks; if not, remove the space.";
        kept.push_back(std::move(corpus->entries[i]));
      });
    }
    corpus->entries = std::move(kept);
  }

 private:
  const Header &header_;
  Index column_, num_plain_ = 0;
  std::map<Index, std::string> spaced_;  // Cells by entry.
};

bool IsCsvManifest(SourceFile *file, SourceCorpus *corpus) {
  // For a file that the user names, this is the last format, and its messages say what is amiss.
  if (!corpus->IsFolder())
    return !HasTranscriptExtension(*file) && !file->EndsIn(".normalized.txt .original.txt");
  if (!corpus->AreFilesChosen() && !file->EndsIn(".csv .tsv .psv .txt")) return false;
  const std::set<Field> fields = FindHeader(file, corpus->Names()).fields;
  return fields.count(Field::kAudio) > 0 &&
         fields.count(Field::kText) + fields.count(Field::kTextFile) > 0;
}

void ReadCsvManifest(SourceFile *file, SourceCorpus *corpus) {
  const ColumnNames &names = corpus->Names();
  const Header header = FindHeader(file, names);
  if (file->PeekLine(0) == nullptr) JEBENA_ERROR << file->Path() << " is empty.";
  if (header.line < 0 && EndsWith(Trim(*file->PeekLine(0)), ".tar"))
    JEBENA_ERROR << file->Path() << " lists shards, whose audio is not in files of its own. "
                 << "Unpack them with tar, and import that folder.";
  if (header.line < 0)
    JEBENA_ERROR << file->Path()
                 << " has no header that names its columns, such as 'path,text'; it begins "
                 << Quoted(*file->PeekLine(0))
                 << ". Add one, or name other headers with --columns=audio=HEADER,text=HEADER.";
  file->SkipLines(header.line + 1);
  const Columns columns = ColumnsOf(header, names, file->Where());
  CsvReader reader(file);
  const Index width = Size(header.cells);
  Index padded_width = 0;  // Some programs end every row but the header with a delimiter.
  SplitTextDetector split_text(header, columns.Of(Field::kText));
  for (std::vector<std::string> cells; reader.Next(header.delimiter, width, &cells);) {
    if (std::all_of(cells.begin(), cells.end(), IsBlank) || cells == header.cells) continue;
    CheckIsOneRow(reader, header, columns.Of(Field::kAudio));
    if (padded_width == 0) padded_width = std::max(width, Size(cells));
    corpus->TryRow(reader.Where(), [&] {
      Index num_named = width;
      while (IsBlank(header.cells[num_named - 1])) --num_named;
      if (Size(cells) > padded_width ||
          (Size(cells) > width && !std::all_of(cells.begin() + num_named, cells.end(), IsBlank)))
        JEBENA_ERROR << "The row has " << cells.size() << " cells, but the header has " << width
                     << ". Put a cell that holds the delimiter in double quotation marks.";
      ManifestEntry entry = columns.ToEntry(cells, header.delimiter == ';');
      entry.where = reader.Where();
      split_text.Add(cells, Size(corpus->entries));
      corpus->entries.push_back(std::move(entry));
    });
  }
  split_text.RefuseSplitRows(corpus);
  corpus->Note(columns.Describe());
}

}  // namespace

bool HasAudioHeader(SourceFile *file, const SourceCorpus &corpus) {
  return FindHeader(file, corpus.Names()).fields.count(Field::kAudio) > 0;
}

const CorpusFormat kCsvManifest = {"a table", CorpusFormat::Scope::kManifest, IsCsvManifest,
                                   ReadCsvManifest};

}  // namespace jebena
