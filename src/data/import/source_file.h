#pragma once

#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/line_reader.h"

namespace jebena {

// "a.tsv.gz" gives "a.tsv".
std::string WithoutCompression(const std::string &name);

// A text file of a corpus, opened when its lines are first needed. Each format may look ahead in
// it, and the one that knows it then reads it from its start, so it may be a pipe.
class SourceFile {
 public:
  // "-" is standard input. `folder` leads to it from the corpus's top, and is "" or ends in '/'.
  explicit SourceFile(std::string path, std::string folder = "");

  const std::string &Path() const { return path_; }
  const std::string &Folder() const { return folder_; }
  // Without its folder or the extension of its compression.
  const std::string &Name() const { return name_; }
  // Name(), without its last extension.
  std::string Stem() const { return name_.substr(0, name_.rfind('.')); }
  // Whether Name(), in lower case, ends in one of these, as in ".srt .vtt".
  bool EndsIn(std::string_view endings) const;

  // The line that is `ahead` after the next, untrimmed and left unread; null beyond the end.
  const std::string *PeekLine(Index ahead);
  // The next lines that are not blank, trimmed and left unread.
  std::vector<std::string> PeekLines(Index max_count);
  void SkipLines(Index count);
  // As LineReader's.
  bool Next(std::string *line);
  bool NextUntrimmed(std::string *line);
  // The remaining lines as one.
  std::string ReadAsTranscript();

  // Of the line last read or skipped, from 1.
  Index LineNumber() const { return line_number_; }
  // "PATH:LINE", to begin a message with.
  std::string Where() const { return Where(line_number_); }
  std::string Where(Index line_number) const;

 private:
  struct Opened {
    explicit Opened(const InputName &name) : input(name), lines(&input) {}
    Input input;
    LineReader lines;
  };

  InputName input_name_;
  std::string path_, folder_, name_;
  std::unique_ptr<Opened> opened_;
  std::deque<std::string> ahead_;
  Index line_number_ = 0;
};

}  // namespace jebena
