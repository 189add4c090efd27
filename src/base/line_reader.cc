#include "base/line_reader.h"

#include <algorithm>

#include "base/error.h"
#include "base/strings.h"

namespace jebena {
namespace {

bool EndsLine(int byte) { return byte == '\n' || byte == '\r' || byte == EOF; }

}  // namespace

LineReader::LineReader(Input *input) : input_(input) {
  input_->Decompress();
  input_->DecodeText();
}

bool LineReader::Next(std::string *line) {
  while (NextUntrimmed(line)) {
    if (const std::string_view text = Trim(*line); text.size() < line->size())
      *line = std::string(text);
    if (!line->empty()) return true;
  }
  return false;
}

bool LineReader::NextUntrimmed(std::string *line) {
  line->clear();
  if (num_pending_blank_ == 0 && input_->Peek() == EOF) return false;
  ++line_number_;
  if (num_pending_blank_ > 0) {
    --num_pending_blank_;
    return true;
  }
  while (!EndsLine(input_->Peek())) {
    const std::string_view bytes = input_->PeekSome();
    const auto is_ending = [](char byte) { return EndsLine(byte & 0xff); };
    const Index count = std::find_if(bytes.begin(), bytes.end(), is_ending) - bytes.begin();
    line->append(bytes.substr(0, count));
    input_->Skip(count);
    if (Size(*line) > kMaxLineSize)
      JEBENA_ERROR << Where() << ": The line has more than " << kMaxLineSize
                   << " bytes, the limit.";
  }
  SkipLineEnding();
  // On any line, since files that have a mark get concatenated and sorted.
  std::size_t begin = 0;
  while (StartsWith(std::string_view{*line}.substr(begin), kByteOrderMark))
    begin += kByteOrderMark.size();
  line->erase(0, begin);
  CheckIsText(*line);
  return true;
}

std::string LineReader::Where() const { return input_->Name() + ":" + NumberToText(line_number_); }

// CRs before an LF belong to it, however many conversions have piled them up.
void LineReader::SkipLineEnding() {
  Index num_returns = 0;
  for (; input_->Peek() == '\r'; input_->Get()) ++num_returns;
  if (input_->Peek() == '\n') {
    input_->Get();
  } else {
    num_pending_blank_ = std::max<Index>(num_returns - 1, 0);
  }
}

void LineReader::CheckIsText(std::string_view line) const {
  const auto is_printable_ascii = [](char byte) { return byte >= ' ' && (byte & 0x80) == 0; };
  const auto num_plain =
      std::find_if_not(line.begin(), line.end(), is_printable_ascii) - line.begin();
  for (std::string_view rest = line.substr(num_plain); !rest.empty();) {
    const int byte = static_cast<unsigned char>(rest[0]);
    const int length = byte < 0x80 ? 1 : Utf8Length(rest);
    if (byte < ' ' && !IsSpace(byte))
      JEBENA_ERROR << Where() << ": Expected text, but found binary data: " << Quoted(line) << "."
                   << (byte == 0 ? " UTF-16 with no byte-order mark needs --encoding=UTF-16LE."
                                 : "");
    if (length == 0)
      JEBENA_ERROR << Where() << ": " << Quoted(line) << " is not UTF-8. Name the file's encoding "
                   << "with --encoding, or save it as UTF-8.";
    rest.remove_prefix(length);
  }
}

}  // namespace jebena
