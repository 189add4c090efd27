#include "data/import/csv_reader.h"

#include <algorithm>

#include "base/error.h"
#include "base/strings.h"

namespace jebena {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

struct Row {
  std::vector<std::string> cells;
  Index unclosed = -1;        // The first cell whose opening quotation mark has no partner.
  bool is_misquoted = false;  // Whether a partner on a later line is followed by more text.
};

// The quotation mark that ends the quoted text which begins at `begin`. Doubled ones do not.
std::size_t FindClosingQuote(std::string_view text, std::size_t begin) {
  std::size_t quote = text.find('"', begin);
  while (quote != kNowhere && text.substr(quote, 2) == "\"\"") quote = text.find('"', quote + 2);
  return quote;
}

std::string Unescaped(std::string_view quoted) {
  std::string text;
  for (std::size_t i = 0; i < quoted.size(); i += quoted[i] == '"' ? 2 : 1) text += quoted[i];
  return text;
}

Row SplitRow(std::string_view text, char delimiter) {
  Row row;
  const auto skip_spaces = [&](std::size_t i) {
    return std::min(text.find_first_not_of(' ', i), text.size());
  };
  for (std::size_t begin = 0; begin <= text.size();) {
    const std::size_t first = skip_spaces(begin);
    if (row.unclosed < 0 && text.substr(first, 1) == "\"") {
      const std::size_t quote = FindClosingQuote(text, first + 1);
      const std::string_view quoted = text.substr(first + 1, quote - first - 1);
      if (quote == kNowhere) {
        row.unclosed = Size(row.cells);
      } else if (const std::size_t end = skip_spaces(quote + 1);
                 end == text.size() || text[end] == delimiter) {
        row.cells.push_back(Unescaped(quoted));
        begin = end + 1;
        continue;
      } else if (quoted.find('\n') != kNowhere) {
        row.is_misquoted = true;
      }
    }
    const std::size_t end = std::min(text.find(delimiter, begin), text.size());
    row.cells.emplace_back(text.substr(begin, end - begin));
    begin = end + 1;
  }
  return row;
}

}  // namespace

std::vector<std::string> CsvReader::SplitLine(std::string_view line, char delimiter) {
  return SplitRow(line, delimiter).cells;
}

bool CsvReader::Next(char delimiter, Index width, std::vector<std::string> *cells) {
  if (file_->PeekLine(0) == nullptr) return false;
  std::string text = *file_->PeekLine(0);
  file_->SkipLines(1);
  row_line_ = file_->LineNumber();
  Row row = SplitRow(text, delimiter);
  // A quoted cell hardly ever holds both a tab and a line break. So where the row goes on, or is
  // full and another follows, a lone quotation mark is just that.
  if (row.unclosed >= 0 && (delimiter == '\t' || delimiter == '|')) {
    const std::string *next = file_->PeekLine(0);
    const bool is_row_next = next == nullptr || next->empty() || next->find(delimiter) != kNowhere;
    if (row.unclosed + 1 < Size(row.cells) || (Size(row.cells) >= width && is_row_next))
      row.unclosed = -1;
  }
  for (Index num_lines = 1; row.unclosed >= 0 || row.is_misquoted; ++num_lines) {
    if (row.is_misquoted || num_lines == kMaxLinesInRow || Size(text) > kMaxLineSize ||
        file_->PeekLine(0) == nullptr)
      JEBENA_ERROR << Where() << ": A cell opens with a quotation mark that is "
                   << "not closed. Within a quoted cell, write one as \"\".";
    text += "\n" + *file_->PeekLine(0);
    file_->SkipLines(1);
    row = SplitRow(text, delimiter);
  }
  row_text_ = std::move(text);
  *cells = std::move(row.cells);
  return true;
}

}  // namespace jebena
