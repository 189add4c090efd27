#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/overwrite.h"
#include "base/shell_command.h"
#include "io/table.h"

namespace jebena {

// Throws the error with the script's line in front, or only warns if the flag p was given.
inline void ReportUnreadableEntry(const ReadSpecifier &script, const TextLine &line,
                                  const Error &error) {
  const std::string message =
      script.name + ":" + NumberToText(line.number) + ": " + Quoted(line.key) + ": " + error.what();
  if (!script.is_permissive) Rethrow(error, message);
  JEBENA_WARN << message << " Skipping it.";
}

// Finds a table's objects by key, in any order. A script's are read on demand. An archive is read
// as far as needed and kept in memory, but for what the flag cs allows to be dropped.
template <class T>
class TableLookup {
 public:
  explicit TableLookup(const std::string &rspecifier)
      : specifier_(ReadSpecifier::Parse(rspecifier)) {
    if (!specifier_.is_script) {
      archive_.emplace(rspecifier);
      return;
    }
    for (TextLine &line : ReadTextLines(specifier_.name)) {
      NoteInputAt(line.value);
      script_[line.key] = line;
    }
  }

  // Null if the table lacks the key. Valid until the next call.
  const T *Find(const std::string &key) {
    if (objects_.count(key) == 0 && specifier_.is_script) ReadFromScript(key);
    if (archive_) ReadArchiveUpTo(key);
    const auto found = objects_.find(key);
    return found == objects_.end() ? nullptr : &found->second;
  }

 private:
  void ReadFromScript(const std::string &key) {
    const auto entry = script_.find(key);
    if (entry == script_.end()) return;
    const TextLine &line = entry->second;
    objects_.clear();
    try {
      if (line.value.empty()) JEBENA_ERROR << "No file name follows the id.";
      const UtteranceScope scope(key);
      objects_.emplace(key, ReadObject<T>(line.value));
    } catch (const Error &error) {
      ReportUnreadableEntry(specifier_, line, error);
      script_.erase(entry);
    }
  }

  // A broken promise of order is an error, since keys would seem to be missing.
  void ReadArchiveUpTo(const std::string &key) {
    if (specifier_.is_used_in_order) {
      if (key < last_wanted_)
        JEBENA_ERROR << archive_->Where() << " has the flag cs, but " << Quoted(key)
                     << " is needed after " << Quoted(last_wanted_) << ". Remove the flag.";
      last_wanted_ = key;
      objects_.erase(objects_.begin(), objects_.lower_bound(key));
    }
    typename TableReader<T>::Entry entry;
    while (objects_.count(key) == 0 && !(specifier_.is_sorted && last_read_ > key) &&
           archive_->Next(&entry)) {
      if (specifier_.is_sorted && entry.first < last_read_)
        JEBENA_ERROR << archive_->Where() << " has the flag s, but " << Quoted(entry.first)
                     << " follows " << Quoted(last_read_) << ". Remove the flag.";
      last_read_ = entry.first;
      if (entry.first >= last_wanted_ && !objects_.insert(std::move(entry)).second)
        JEBENA_ERROR << archive_->Where() << ": The id " << Quoted(last_read_) << " appears twice.";
    }
  }

  ReadSpecifier specifier_;
  std::map<std::string, TextLine> script_;
  std::optional<TableReader<T>> archive_;
  std::map<std::string, T> objects_;
  std::string last_read_, last_wanted_;
};

}  // namespace jebena
