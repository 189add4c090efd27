#include "io/table_sink.h"

#include <algorithm>

#include "base/error.h"
#include "base/strings.h"
#include "io/text_lines.h"

namespace jebena {

TableSink::TableSink(const std::string &wspecifier, FileKind kind)
    : specifier_(WriteSpecifier::Parse(wspecifier)), kind_(kind) {
  if (!specifier_.has_archive) {
    for (const TextLine &line : ReadTextLines(specifier_.script)) {
      if (line.value.empty())
        JEBENA_ERROR << specifier_.script << ":" << line.number << ": No file name follows the id.";
      destinations_[line.key] = line.value;
    }
    return;
  }
  archive_.emplace(specifier_.archive, kind);
  archive_->StreamToDisk();
  if (!specifier_.has_script) return;
  script_.emplace(specifier_.script, FileKind::kScript);
  if (!archive_->IsRegularFile())
    JEBENA_WARN << "The offsets in " << script_->Name() << " will be of no use, since "
                << archive_->Name() << " is not a regular file.";
}

void TableSink::Write(const std::string &key, const std::string &object) {
  if (key.empty() || std::any_of(key.begin(), key.end(), [](unsigned char c) { return c <= ' '; }))
    JEBENA_ERROR << Quoted(key) << " cannot be an id, which must be one word.";
  if (!archive_) return WriteToDestination(key, object);
  const Index offset = archive_->Position() + Size(key) + 1;
  archive_->Write(key + " ");
  archive_->Write(object);
  if (script_) script_->Write(key + " " + specifier_.archive + ":" + NumberToText(offset) + "\n");
}

void TableSink::WriteToDestination(const std::string &key, const std::string &object) const {
  const auto destination = destinations_.find(key);
  if (destination == destinations_.end()) {
    if (specifier_.is_permissive) return;
    JEBENA_ERROR << specifier_.script << " gives no file for utterance " << Quoted(key)
                 << ". To write an archive and its script, use ark,scp:ARCHIVE,SCRIPT.";
  }
  if (destination->second[0] != '|' && InputName::Parse(destination->second).offset >= 0)
    JEBENA_ERROR << "Cannot write into the middle of an archive, at " << destination->second << ".";
  Output output(destination->second, kind_);
  output.Write(object);
  output.Close();
}

void TableSink::Finish() {
  if (archive_) archive_->Finish();
  if (script_) script_->Finish();
}

void TableSink::Close() {
  Finish();
  if (archive_) archive_->Close();
  if (script_) script_->Close();
}

}  // namespace jebena
