#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "base/line_reader.h"

namespace jebena {

// The rows of a table with commas, semicolons, tabs or bars between its cells. Cells may be quoted
// as in RFC 4180. Quotation marks that do not fit that pattern are text, since Common Voice and
// many scripts write them unescaped.
class CsvReader {
 public:
  static constexpr std::string_view kDelimiters = "\t,;|";
  static constexpr Index kMaxLinesInRow = 100;

  explicit CsvReader(Input *input) : input_(input), lines_(input) {}

  // The line that is `ahead` after the next, left unread; null beyond the end.
  const std::string *PeekLine(Index ahead);
  void SkipLines(Index count);
  // Of one line alone.
  static std::vector<std::string> SplitLine(std::string_view line, char delimiter);

  // Reads a row, whose usual number of cells is `width`. False at the end.
  bool Next(char delimiter, Index width, std::vector<std::string> *cells);
  // The row last read, as it was written, with any line breaks.
  const std::string &RowText() const { return row_text_; }
  // "NAME:LINE" of the row last read, or of the line last skipped.
  std::string Where() const;

 private:
  Input *input_;
  LineReader lines_;
  std::deque<std::string> ahead_;
  std::string row_text_;
  Index num_taken_ = 0, row_line_ = 0;
};

}  // namespace jebena
