#include "data/import/source_file.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/strings.h"

namespace jebena {

std::string WithoutCompression(const std::string &name) {
  for (const std::string_view extension : {".gz", ".bz2", ".xz"}) {
    if (EndsWith(Lowercase(name), extension)) return name.substr(0, name.size() - extension.size());
  }
  return name;
}

SourceFile::SourceFile(std::string path, std::string folder)
    : path_(std::move(path)),
      folder_(std::move(folder)),
      name_(WithoutCompression(path_.substr(path_.rfind('/') + 1))) {
  input_name_.target = path_;
  if (path_ != "-") return;
  input_name_ = InputName::Parse(path_);
  path_ = "standard input";
}

bool SourceFile::EndsIn(std::string_view endings) const {
  const std::string name = Lowercase(name_);
  const std::vector<std::string> list = Split(endings, ' ');
  return std::any_of(list.begin(), list.end(),
                     [&](const std::string &ending) { return EndsWith(name, ending); });
}

const std::string *SourceFile::PeekLine(Index ahead) {
  if (!opened_) opened_ = std::make_unique<Opened>(input_name_);
  for (std::string line; Size(ahead_) <= ahead && opened_->lines.NextUntrimmed(&line);)
    ahead_.push_back(line);
  return ahead < Size(ahead_) ? &ahead_[ahead] : nullptr;
}

std::vector<std::string> SourceFile::PeekLines(Index max_count) {
  constexpr Index kMaxBlankLines = 10000;
  std::vector<std::string> lines;
  for (Index i = 0, bytes = 0; Size(lines) < max_count && i < max_count + kMaxBlankLines &&
                               bytes < kMaxLineSize && PeekLine(i) != nullptr;
       ++i) {
    if (const std::string_view line = Trim(*PeekLine(i)); !line.empty()) lines.emplace_back(line);
    bytes += Size(*PeekLine(i));
  }
  return lines;
}

void SourceFile::SkipLines(Index count) {
  ahead_.erase(ahead_.begin(), ahead_.begin() + count);
  line_number_ += count;
}

bool SourceFile::NextUntrimmed(std::string *line) {
  if (PeekLine(0) == nullptr) return false;
  *line = std::move(ahead_.front());
  SkipLines(1);
  return true;
}

bool SourceFile::Next(std::string *line) {
  while (NextUntrimmed(line)) {
    *line = std::string(Trim(*line));
    if (!line->empty()) return true;
  }
  return false;
}

std::string SourceFile::ReadAsTranscript() {
  std::string text;
  for (std::string line; Next(&line);) {
    text += line + " ";
    if (Size(text) > kMaxLineSize)
      JEBENA_ERROR << path_ << " has more than " << kMaxLineSize << " bytes, the limit.";
  }
  return text;
}

std::string SourceFile::Where(Index line_number) const {
  return path_ + ":" + NumberToText(line_number);
}

}  // namespace jebena
