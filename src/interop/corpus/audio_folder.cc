#include "interop/corpus/audio_folder.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "base/counted.h"
#include "base/error.h"
#include "base/line_reader.h"
#include "base/strings.h"
#include "data/audio_listing.h"

namespace jebena {
namespace {

namespace fs = std::filesystem;

std::string ExtensionOf(const fs::path &path) { return Lowercase(path.extension().native()); }

std::string ReadTranscript(const fs::path &path) {
  Input input = Input::FromPath(path);
  LineReader reader(&input);
  std::string text;
  for (std::string line; reader.Next(&line);) {
    text += line + " ";
    if (Size(text) > kMaxLineSize)
      JEBENA_ERROR << input.Name() << " has more than " << kMaxLineSize << " bytes, the limit.";
  }
  return text;
}

// Sorted.
std::vector<fs::path> ListVisible(const fs::path &folder) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (!StartsWith(entry->path().filename().native(), ".")) paths.push_back(entry->path());
  }
  if (error)
    JEBENA_ERROR << "Cannot read the folder " << folder.native() << ": " << error.message() << ".";
  std::sort(paths.begin(), paths.end());
  return paths;
}

class FolderReader {
 public:
  FolderReader(bool folders_are_speakers, Manifest *manifest)
      : folders_are_speakers_(folders_are_speakers), manifest_(manifest) {}

  // `relative` is the folder's path from the top one.
  void Read(const fs::path &folder, const fs::path &relative) {
    std::error_code ignored;
    if (!visited_.insert(fs::canonical(folder, ignored)).second) return;  // Links may form a loop.
    std::vector<fs::path> audio;
    std::map<fs::path, fs::path> transcripts;  // By name, without the extension.
    for (const fs::path &path : ListVisible(folder)) {
      const std::string extension = ExtensionOf(path);
      if (fs::is_directory(path, ignored)) {
        Read(path, relative / path.filename());
      } else if (IsAudioFileName(path.native())) {
        audio.push_back(path);
      } else if (extension == ".txt" ||
                 (extension == ".lab" && transcripts.count(path.stem()) == 0)) {
        transcripts[path.stem()] = path;
      } else if (manifest_hint_.empty() &&
                 (extension == ".tsv" || extension == ".csv" || extension == ".json" ||
                  extension == ".jsonl" || extension == ".gz")) {
        manifest_hint_ =
            " To import a manifest, such as " + path.native() + ", name it in place of the folder.";
      }
    }
    std::map<fs::path, fs::path> unused = transcripts;
    for (const fs::path &path : audio) {
      auto transcript = transcripts.find(path.filename());
      if (transcript == transcripts.end()) transcript = transcripts.find(path.stem());
      const bool has_text = transcript != transcripts.end();
      if (has_text && unused.erase(transcript->first) == 0) shared_.push_back(transcript->second);
      Add(path, relative, has_text ? transcript->second : fs::path());
    }
    for (const auto &[name, path] : unused) unused_.push_back(path);
  }

  void Finish(const std::string &folder) const {
    if (manifest_->entries.empty())
      JEBENA_ERROR << folder << " holds no audio files that can be imported." << manifest_hint_;
    if (!unused_.empty())
      JEBENA_WARN << "Found " << Counted(Size(unused_), "text file")
                  << " with no audio of the same name, such as " << unused_[0] << ".";
    if (!shared_.empty())
      JEBENA_WARN << "Found " << Counted(Size(shared_), "audio file")
                  << " with the same transcript file as another, such as " << shared_[0]
                  << ". All are imported; if they are copies in other formats, keep only one.";
    if (!has_text_ && !manifest_hint_.empty())
      JEBENA_WARN << "No audio file has a .txt file beside it." << manifest_hint_;
  }

 private:
  void Add(const fs::path &path, const fs::path &relative, const fs::path &transcript) {
    manifest_->TryRow(path, [&] {
      ManifestEntry entry;
      entry.where = path;
      entry.audio = relative / path.filename();
      if (folders_are_speakers_ && !relative.empty()) entry.speaker = *relative.begin();
      if (!transcript.empty()) entry.text = ReadTranscript(transcript);
      has_text_ |= !transcript.empty();
      manifest_->entries.push_back(std::move(entry));
    });
  }

  bool folders_are_speakers_;
  Manifest *manifest_;
  std::set<fs::path> visited_;
  std::vector<std::string> unused_, shared_;  // Transcripts of no audio file, and of several.
  std::string manifest_hint_;
  bool has_text_ = false;
};

}  // namespace

void ReadAudioFolder(const std::string &folder, bool folders_are_speakers, Manifest *manifest) {
  FolderReader reader(folders_are_speakers, manifest);
  reader.Read(folder, "");
  reader.Finish(folder);
}

}  // namespace jebena
