#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "data/import/source_file.h"

namespace jebena {

// The rows of a table with commas, semicolons, tabs or bars between its cells. Cells may be quoted
// as in RFC 4180. Quotation marks that do not fit that pattern are text, since Common Voice and
// many scripts write them unescaped.
class CsvReader {
 public:
  static constexpr std::string_view kDelimiters = "\t,;|";
  static constexpr Index kMaxLinesInRow = 100;

  explicit CsvReader(SourceFile *file) : file_(file) {}

  // Of one line alone.
  static std::vector<std::string> SplitLine(std::string_view line, char delimiter);

  // Reads a row, whose usual number of cells is `width`. False at the end.
  bool Next(char delimiter, Index width, std::vector<std::string> *cells);
  // The row last read, as it was written, with any line breaks.
  const std::string &RowText() const { return row_text_; }
  // "NAME:LINE" of the row last read.
  std::string Where() const { return file_->Where(row_line_); }

 private:
  SourceFile *file_;
  std::string row_text_;
  Index row_line_ = 0;
};

}  // namespace jebena
