#pragma once

#include <functional>
#include <optional>
#include <string>

#include "io/specifier.h"
#include "io/text_lines.h"

namespace jebena {

// The part of TableReader that is the same for every type: keys, scripts and error handling.
class TableSource {
 public:
  // An archive of lines is read as a text table.
  TableSource(const std::string &rspecifier, bool archive_is_lines);
  ~TableSource();

  // Reads a key and calls `read_object`, which uses the accessors below. False at the end.
  bool Next(std::string *key, const std::function<void()> &read_object);

  bool IsScript() const { return specifier_.is_script; }
  const std::string &RestOfLine() const { return line_.value; }
  Input &Archive() { return input_; }
  std::string Where() const;
  // The script entries that the flag p has left out so far.
  Index NumSkipped() const { return num_skipped_; }

 private:
  bool ReadArchiveKey();

  ReadSpecifier specifier_;
  Input input_;
  std::optional<LineReader> lines_;
  TextLine line_;
  Index num_read_ = 0, num_skipped_ = 0;
  bool is_entry_in_use_ = false, has_ended_ = false;
};

}  // namespace jebena
