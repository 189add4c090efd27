#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/line_reader.h"

namespace jebena {

// A line of a text table such as `text`, `wav.scp` or `utt2spk`. LineReader says what is accepted.
struct TextLine {
  std::string key;
  std::string value;  // The rest of the line, trimmed; possibly empty. See also SplitWords().
  Index number = 0;   // From 1, for messages.
};

// The first word of a trimmed line, and the rest, trimmed.
std::pair<std::string_view, std::string_view> SplitKey(std::string_view line);

// Reads the next line that is not blank. False at the end.
bool ReadTextLine(LineReader *reader, TextLine *line);

// All lines of the file with this Kaldi name, in its order. A repeated key is an error.
std::vector<TextLine> ReadTextLines(const std::string &name);

// Copies a text table between two Kaldi names, with each line's value replaced by `filter(value)`.
// The filter's errors are given the file and line. What precedes a tab is one key, even with spaces
// in it, if it `is_path`.
void FilterTextLines(const std::string &from, const std::string &to,
                     const std::function<std::string(const std::string &)> &filter,
                     const std::function<bool(std::string_view)> &is_path = nullptr);

}  // namespace jebena
