#include "io/table_source.h"

#include <exception>

#include "base/encoding.h"
#include "base/error.h"
#include "base/overwrite.h"
#include "base/run_tool.h"
#include "base/shell_command.h"
#include "base/strings.h"

namespace jebena {

TableSource::TableSource(const std::string &rspecifier, bool archive_is_lines)
    : specifier_(ReadSpecifier::Parse(rspecifier)), input_(specifier_.name) {
  if (specifier_.is_script && input_.Remaining() >= 0 &&
      InputName::Parse(specifier_.name).kind == InputName::Kind::kFile)
    NoteScriptEntries(specifier_.name);
  if (specifier_.is_script || archive_is_lines) {
    lines_.emplace(&input_);
  } else if (ByteOrderMark::At(input_.Peek(ByteOrderMark::kMaxSize)).size > 0) {
    input_.DecodeText();  // An unmarked archive may be binary, so --encoding cannot apply.
  }
}

TableSource::~TableSource() {
  if (is_entry_in_use_ && std::uncaught_exceptions() > 0) NoteFailedUtterance(line_.key);
}

std::string TableSource::Where() const { return lines_ ? lines_->Where() : input_.Name(); }

bool TableSource::ReadArchiveKey() {
  constexpr Index kMaxKeyLength = 4096;
  Input &input = Archive();
  while (IsSpace(input.Peek())) input.Get();
  if (input.Peek() == EOF) return false;
  std::string key;
  while (input.Peek() > ' ' && Size(key) < kMaxKeyLength) key += static_cast<char>(input.Get());
  const std::string after = line_.key.empty() ? "" : " after utterance " + Quoted(line_.key);
  if (input.Peek() == EOF) JEBENA_ERROR << Where() << " is truncated" << after << ".";
  if (!IsSpace(input.Peek()))
    JEBENA_ERROR << Where() << " is damaged" << after << ", or is not a Kaldi archive: expected an "
                 << "id, but found " << Quoted(key.append(input.Peek(4))) << ".";
  if (input.Peek() != '\n') input.Get();
  line_.key = key;
  return true;
}

bool TableSource::Next(std::string *key, const std::function<void()> &read_object) {
  is_entry_in_use_ = false;
  if (has_ended_) return false;
  while (!has_ended_) {
    bool has_key = false;
    try {
      has_key = lines_ ? ReadTextLine(&*lines_, &line_) : ReadArchiveKey();
      if (!has_key) break;
      if (IsScript() && line_.value.empty()) JEBENA_ERROR << "No file name follows the id.";
      const UtteranceScope scope(line_.key);
      read_object();
      *key = line_.key;
      is_entry_in_use_ = true;
      ++num_read_;
      return true;
    } catch (const Error &error) {
      const std::string context =
          has_key ? Where() + ": Utterance " + Quoted(line_.key) + ": " : "";
      if (!specifier_.is_permissive) Rethrow(error, context + error.what());
      // An archive gives no way to find the next entry.
      has_ended_ = !IsScript() || !has_key;
      JEBENA_WARN << context << error.what() << (has_ended_ ? " Stopping there." : " Skipping it.");
      if (!has_ended_) ++num_skipped_;
    }
  }
  has_ended_ = true;
  if (num_skipped_ > 0)
    JEBENA_WARN << "Skipped " << num_skipped_ << " of the " << num_read_ + num_skipped_
                << " entries of " << input_.Name() << ", which could not be read.";
  return false;
}

}  // namespace jebena
