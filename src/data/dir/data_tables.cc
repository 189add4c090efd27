#include "data/dir/data_tables.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <list>
#include <unordered_set>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/overwrite.h"
#include "base/strings.h"
#include "data/dir/replacement.h"
#include "io/text_lines.h"

namespace jebena {
namespace {

using Files = std::map<std::string, std::string>;  // Bytes by name.

Files Render(const DataTables &data) {
  Files files = data.settings;
  for (const auto &[name, table] : data.tables) files[name] = table.ToSortedText();
  KeyedFile utt2spk;
  std::map<std::string_view, std::string> spk2utt;
  for (const KeyedFile::Line *line : data.Listing()->Sorted()) {
    const std::string_view speaker = data.IdOf(Subject::kSpeaker, line->Key());
    utt2spk.Add(line->Key(), speaker);
    spk2utt[speaker].append(" ").append(line->Key());
  }
  files["utt2spk"] = utt2spk.ToSortedText();
  std::string &text = files["spk2utt"] = "";
  for (const auto &[speaker, utterances] : spk2utt) {
    if (Size(speaker) + Size(utterances) > kMaxLineSize) {  // It could not be read again.
      files.erase("spk2utt");
      break;
    }
    text.append(speaker).append(utterances).push_back('\n');
  }
  return files;
}

std::vector<std::string> ExistingFiles(const std::string &directory) {
  std::vector<std::string> all(kSettingsFiles.begin(), kSettingsFiles.end()), existing;
  for (const TableKind &kind : TableKind::All()) all.emplace_back(kind.name);
  for (const std::string &name : all) {
    if (HasEntry(directory + "/" + name)) existing.push_back(name);
  }
  return existing;
}

std::string BackUp(const std::string &directory, const std::vector<std::string> &names) {
  std::string backup = directory + "/.backup";
  for (int i = 2; HasEntry(backup); ++i) backup = directory + "/.backup." + NumberToText(i);
  MakeDirectories(backup);
  try {
    for (const std::string &name : names) {
      Replacement copy(backup + "/" + name, directory + "/" + name);
      copy.Write(ReadFile(directory + "/" + name));
      copy.Install();
    }
  } catch (const Error &) {
    std::error_code ignored;
    std::filesystem::remove_all(backup, ignored);
    throw;
  }
  return backup;
}

}  // namespace

bool HasEntry(const std::string &path) {
  std::error_code error;
  if (std::filesystem::exists(std::filesystem::symlink_status(path, error))) return true;
  if (error == std::errc::permission_denied) ThrowSystemError(error.value(), "Cannot read " + path);
  return false;
}

void CheckSparesSources(const std::string &directory, const std::vector<std::string> &sources) {
  if (OverwriteOptions::Global().overwrite) return;
  for (const std::string &source : sources) {
    for (const std::string &name : ExistingFiles(source)) {
      // The source's table may be a link into the directory.
      std::error_code error;
      const auto target = std::filesystem::canonical(source + "/" + name, error);
      if (AreOneFile(source, directory) || AreOneFile(target.parent_path(), directory))
        JEBENA_ERROR << "Refusing to replace the tables of " << directory
                     << ", which this command reads. Give the output another name, or give "
                     << "--overwrite.";
    }
  }
}

void CheckSparesInputs(const std::string &directory) {
  if (OverwriteOptions::Global().overwrite) return;
  for (const std::string &name : ExistingFiles(directory)) {
    // A link is replaced, and its target left alone.
    const std::string path = directory + "/" + name;
    if (!std::filesystem::is_symlink(path)) CheckIsNoInput(path);
  }
}

std::string CheckedDataDirPath(std::string path) {
  if (!IsDirectory(path))
    JEBENA_ERROR << "The data directory " << path
                 << (FileExists(path) ? " is a file, not a directory." : " does not exist.");
  while (Size(path) > 1 && path.back() == '/') path.pop_back();
  return path;
}

KeyedFile ReadValidTable(const std::string &directory, const std::string &name) {
  KeyedFile file = KeyedFile::Read(directory + "/" + name);
  const TableKind &kind = TableKind::Named(name);
  for (const KeyedFile::Line &line : file.Lines()) {
    if (!kind.is_valid(line.Value()))
      JEBENA_ERROR << kind.DescribeMalformed(file, line) << kRepairAdvice;
  }
  if (!file.Repeats().empty())
    JEBENA_ERROR << TableKind::DescribeRepeat(file, file.Repeats().front()) << kRepairAdvice;
  return file;
}

KeyedFile InvertSpk2Utt(const KeyedFile &spk2utt) {
  KeyedFile utt2spk(spk2utt.Path());
  for (const auto *lines : {&spk2utt.Lines(), &spk2utt.Repeats()}) {
    for (const KeyedFile::Line &line : *lines) {
      for (const std::string &utterance : SplitWords(line.Value()))
        utt2spk.Add(utterance, line.Key(), line.Number());
    }
  }
  return utt2spk;
}

DataTables DataTables::Read(
    const std::string &path,
    const std::function<void(const std::string &, const std::string &)> &on_error) {
  DataTables data;
  data.path = CheckedDataDirPath(path);
  for (const std::string &name : ExistingFiles(data.path)) {
    try {
      if (std::find(kSettingsFiles.begin(), kSettingsFiles.end(), name) != kSettingsFiles.end()) {
        data.settings.emplace(name, ReadFile(data.path + "/" + name));
      } else {
        data.tables.emplace(name, KeyedFile::Read(data.path + "/" + name));
      }
    } catch (const Error &error) {
      on_error(name, error.what());
    }
  }
  if (data.Find("spk2utt") != nullptr && !FileExists(data.path + "/utt2spk")) {
    data.Table("utt2spk") = InvertSpk2Utt(*data.Find("spk2utt"));
    data.tables.erase("spk2utt");
  }
  return data;
}

const KeyedFile *DataTables::Find(std::string_view name) const {
  const auto found = tables.find(name);
  return found == tables.end() ? nullptr : &found->second;
}

KeyedFile &DataTables::Table(const std::string &name) {
  return tables.try_emplace(name, name).first->second;
}

const KeyedFile *DataTables::Listing() const {
  for (const char *name : {"segments", "wav.scp", "feats.scp"}) {
    if (const KeyedFile *table = Find(name)) return table;
  }
  return nullptr;
}

const KeyedFile *DataTables::OwnersTable(Subject subject) const {
  if (subject == Subject::kUtterance) return nullptr;
  return Find(subject == Subject::kRecording ? "segments" : "utt2spk");
}

Index DataTables::Count(Subject subject) const {
  if (OwnersTable(subject) == nullptr) return Size(Listing()->Lines());
  std::unordered_set<std::string_view> ids;
  for (const KeyedFile::Line &line : Listing()->Lines()) ids.insert(IdOf(subject, line.Key()));
  return Size(ids);
}

std::string_view DataTables::IdOf(Subject subject, std::string_view utterance) const {
  const KeyedFile *table = OwnersTable(subject);
  const KeyedFile::Line *line = table != nullptr ? table->Find(utterance) : nullptr;
  return line == nullptr || line->Value().empty() ? utterance : SplitKey(line->Value()).first;
}

std::optional<std::string_view> DataTables::ValueOf(std::string_view table,
                                                    std::string_view key) const {
  const KeyedFile *file = Find(table);
  const KeyedFile::Line *line = file != nullptr ? file->Find(key) : nullptr;
  if (line == nullptr || !TableKind::Named(table).is_valid(line->Value())) return std::nullopt;
  return line->Value();
}

std::optional<Segment> DataTables::SegmentOf(std::string_view utterance) const {
  const KeyedFile *segments = Find("segments");
  if (segments == nullptr) return Segment();
  const KeyedFile::Line *line = segments->Find(utterance);
  return line == nullptr ? std::nullopt : Segment::Parse(SplitKey(line->Value()).second);
}

std::optional<double> DataTables::SecondsOf(std::string_view utterance) const {
  const Segment segment = SegmentOf(utterance).value_or(Segment());
  if (segment.end >= 0) return segment.end - segment.start;
  if (const auto seconds = ValueOf("utt2dur", utterance)) return ParseNumber<double>(*seconds);
  if (const auto seconds = ValueOf("reco2dur", IdOf(Subject::kRecording, utterance)))
    return std::max(ParseNumber<double>(*seconds).value_or(0) - segment.start, 0.0);
  return std::nullopt;
}

DataTables DataTables::Select(const std::vector<std::string_view> &utterances) const {
  DataTables selection;
  selection.settings = settings;
  for (const auto &[name, table] : tables) {
    if (name == "spk2utt") continue;
    const Subject subject = TableKind::Named(name).subject;
    KeyedFile &selected = selection.Table(name);
    for (const std::string_view utterance : utterances) {
      const KeyedFile::Line *line = table.Find(IdOf(subject, utterance));
      if (line != nullptr && selected.Find(line->Key()) == nullptr)
        selected.Add(line->Key(), line->Value());
    }
  }
  return selection;
}

std::string DataTables::Write(const std::string &directory) const {
  Files files = Render(*this);
  MakeDirectories(directory);
  const std::vector<std::string> existing = ExistingFiles(directory);
  std::vector<std::string> obsolete;
  bool changes_any = false;
  for (const std::string &name : existing) {
    const auto file = files.find(name);
    if (file == files.end()) obsolete.push_back(directory + "/" + name);
    if (file != files.end() && file->second == ReadFile(directory + "/" + name)) {
      files.erase(file);
    } else {
      changes_any = true;
    }
  }
  // Every write that could fail on a full disk comes before the first change.
  std::list<Replacement> replacements;
  for (const auto &[name, bytes] : files) {
    Replacement &replacement = replacements.emplace_back(directory + "/" + name);
    replacement.Write(bytes);
    replacement.Finish();
  }
  std::string backup = changes_any ? BackUp(directory, existing) : "";
  for (Replacement &replacement : replacements) replacement.Install();
  for (const std::string &file : obsolete) {
    if (unlink(file.c_str()) != 0) ThrowSystemError(errno, "Cannot remove " + file);
  }
  if (!backup.empty()) JEBENA_LOG << "The earlier files are in " << backup << ".";
  return backup;
}

}  // namespace jebena
