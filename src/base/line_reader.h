#pragma once

#include <string>

#include "base/input.h"

namespace jebena {

inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";  // In UTF-8.

// The lines of a text as people save it: in any encoding that Input::DecodeText takes, with LF,
// CRLF or CR endings, and compressed or not. Lines come out as trimmed UTF-8, and blank ones are
// skipped. Another encoding, binary data, or a line beyond kMaxLineSize is an error.
class LineReader {
 public:
  explicit LineReader(Input *input);

  // False at the end.
  bool Next(std::string *line);
  // Keeps white space and blank lines, for formats in which they count.
  bool NextUntrimmed(std::string *line);

  // Of the line last returned, from 1.
  Index LineNumber() const { return line_number_; }
  // "NAME:LINE", to begin a message with.
  std::string Where() const;

 private:
  void SkipLineEnding();
  void CheckIsText(std::string_view line) const;

  Input *input_;
  Index num_pending_blank_ = 0;  // Lines that a run of lone CRs has ended.
  Index line_number_ = 0;
};

}  // namespace jebena
