#include "data/import/checked_import.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "base/counted.h"
#include "base/encoding.h"
#include "base/error.h"
#include "base/files.h"
#include "base/line_reader.h"
#include "base/parallel.h"
#include "base/run_tool.h"
#include "base/shell_command.h"
#include "base/strings.h"
#include "data/check/check_tables.h"
#include "data/check/validate.h"
#include "data/import/import_data.h"
#include "data/recordings.h"
#include "io/codec.h"

namespace jebena {
namespace {

// A hidden data directory for FixDataDir, which works in place and must not touch the source.
class WorkingCopy {
 public:
  explicit WorkingCopy(const std::string &destination)
      : destination_(destination),
        path_(destination + "/.import.XXXXXX"),
        had_destination_(FileExists(destination)) {
    MakeDirectories(destination);
    if (mkdtemp(path_.data()) == nullptr) ThrowSystemError(errno, "Cannot write in " + destination);
  }
  ~WorkingCopy() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
    if (!had_destination_) std::filesystem::remove(destination_, ignored);
  }
  WorkingCopy(const WorkingCopy &) = delete;
  WorkingCopy &operator=(const WorkingCopy &) = delete;

  const std::string &Path() const { return path_; }

  // Line for line, so that a message's line number holds for the source too. Stored features stay
  // behind, since augmentation needs the audio.
  void CopyTablesOf(const std::string &source) {
    source_ = source;
    for (const char *name :
         {"/wav.scp", "/text", "/segments", "/utt2spk", "/spk2utt", "/reco2file_and_channel"}) {
      if (!HasEntry(source + name)) continue;
      Input input = Input::FromPath(source + name);
      LineReader reader(&input);
      std::string text;
      for (std::string line; reader.NextUntrimmed(&line);) text += line + "\n";
      WriteFile(path_ + name, text);
    }
  }

  // With the names that the user knows in place of this folder's.
  std::string InUsersTerms(std::string_view message) const {
    std::string result;
    for (std::size_t at = 0; (at = message.find(path_)) != std::string_view::npos;) {
      result += message.substr(0, at);
      message.remove_prefix(at + path_.size());
      if (!source_.empty()) {
        result += source_;
      } else if (StartsWith(message, "/")) {
        message.remove_prefix(1);
      } else {
        result += "the corpus";
      }
    }
    return result.append(message);
  }

 private:
  std::string destination_, path_;
  bool had_destination_;
  std::string source_;  // Empty unless it is a data directory.
};

// For reading back our own tables: they are UTF-8 whatever --encoding says of the source, and log
// lines would name a folder that is soon gone.
class WorkingCopyScope {
 public:
  WorkingCopyScope() : encoding_(EncodingOptions::Global()) {
    EncodingOptions::Global() = {};
    MuteLog(true);
  }
  ~WorkingCopyScope() {
    EncodingOptions::Global() = encoding_;
    MuteLog(false);
  }
  WorkingCopyScope(const WorkingCopyScope &) = delete;
  WorkingCopyScope &operator=(const WorkingCopyScope &) = delete;

 private:
  EncodingOptions encoding_;
};

CheckedImport DropFaults(const std::string &directory, const ImportOptions &options) {
  const WorkingCopyScope scope;
  CheckedImport result;
  // FixDataDir reports a table that cannot be read.
  const auto read = [&] {
    return DataTables::Read(directory, [](const auto &.../*name_and_error*/) {});
  };
  result.listed = read();
  if (!options.untranscribed.empty()) result.untranscribed = ListUntranscribed(result.listed);
  if (!result.untranscribed.empty()) {
    const std::string text = directory + "/text";
    WriteFile(text, (FileExists(text) ? ReadFile(text) : "") + result.untranscribed);
    result.listed = read();
  }
  CheckOptions check;
  check.missing_folders_are_gone = options.missing_folders_are_gone;
  if (!options.check_text_length) check.max_chars_per_second = 0;
  Output dropped = Output::ToPath(directory + "/dropped");
  FixDataDir(directory, check, &dropped);
  dropped.Close();
  result.dropped = ReadFile(directory + "/dropped");
  result.kept = ReadValidTables(directory);
  return result;
}

// So that the directory can be used from any folder.
void MakePathsAbsolute(DataTables *data) {
  const std::string here = std::filesystem::current_path();
  // The shell's name for the folder stays valid when a link on the way is pointed elsewhere.
  const char *shells = std::getenv("PWD");
  const bool is_named = shells != nullptr && StartsWith(shells, "/") && AreOneFile(shells, here);
  const std::string prefix = (is_named ? shells : here) + "/";
  KeyedFile absolute("wav.scp");
  for (const KeyedFile::Line &line : data->Table("wav.scp").Lines()) {
    const std::string location(line.Value());
    const bool stays = StartsWith(location, "/") || EndsWith(location, "|");
    absolute.Add(line.Key(), stays ? location : prefix + location);
  }
  data->Table("wav.scp") = std::move(absolute);
}

void AddDurations(DataTables *data) {
  const auto &recordings = data->Table("wav.scp").Lines();
  std::vector<std::string> seconds(recordings.size());
  ParallelFor(Size(seconds), 1, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      const UtteranceScope scope(recordings[i].Key());
      const auto info = RecordingInfo::Of(OpenRecording(std::string(recordings[i].Value())));
      Codec<float>::Write(static_cast<float>(info.Seconds()), /*binary=*/false, &seconds[i]);
    }
  });
  const KeyedFile *segments = data->Find("segments");
  KeyedFile &lengths = data->Table(segments != nullptr ? "reco2dur" : "utt2dur");
  for (Index i = 0; i < Size(seconds); ++i) lengths.Add(recordings[i].Key(), Trim(seconds[i]));
  if (segments == nullptr) return;
  KeyedFile utt2dur("utt2dur");
  for (const KeyedFile::Line &line : segments->Lines())
    utt2dur.Add(line.Key(), fmt::format("{:g}", data->SecondsOf(line.Key()).value_or(0)));
  data->Table("utt2dur") = std::move(utt2dur);
}

void CheckMostIsKept(const std::string &source, const CheckedImport &result) {
  constexpr Index kNumShown = 5;
  std::vector<std::string> lines = Split(Trim(result.dropped), '\n');
  const Index num_dropped = Size(lines);
  if (num_dropped <= Size(result.kept.Listing()->Lines())) return;
  lines.resize(std::min(num_dropped, kNumShown));
  JEBENA_ERROR << "Most of " << source << " is faulty: " << Counted(num_dropped, "id")
               << ". The first:\n"
               << Join(lines, "\n");
}

}  // namespace

std::string ListUntranscribed(const DataTables &data) {
  std::string ids;
  if (data.Listing() == nullptr) return ids;
  const KeyedFile *text = data.Find("text");
  for (const KeyedFile::Line &line : data.Listing()->Lines()) {
    if (text == nullptr || text->Find(line.Key()) == nullptr) ids.append(line.Key()) += '\n';
  }
  return ids;
}

CheckedImport ImportAndCheck(const std::string &source, const std::string &destination,
                             const ImportOptions &options) {
  const bool is_data_dir = IsDataDirSource(source, destination);
  if (!is_data_dir && FileExists(source + "/feats.scp"))
    JEBENA_ERROR << source << " has features but no wav.scp, so there is no audio to import. "
                 << "asr-train takes it as it is.";
  if (is_data_dir) CheckSparesSources(destination, {source});

  WorkingCopy copy(destination);
  if (is_data_dir) {
    copy.CopyTablesOf(CheckedDataDirPath(source));
    JEBENA_LOG << source << " is a data directory, so its transcripts are taken as they are.";
  } else {
    ImportData(source, destination, options).Write(copy.Path());
  }
  CheckedImport result;
  try {
    result = DropFaults(copy.Path(), options);
  } catch (const Error &error) {
    Rethrow(error, source + " cannot be used. " + copy.InUsersTerms(error.what()));
  }
  result.dropped = copy.InUsersTerms(result.dropped);
  CheckMostIsKept(source, result);
  MakePathsAbsolute(&result.kept);
  AddDurations(&result.kept);
  return result;
}

}  // namespace jebena
