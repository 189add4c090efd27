#include "data/audio_listing.h"

#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/strings.h"
#include "data/dir/data_dir.h"
#include "io/text_lines.h"

namespace jebena {
namespace {

namespace fs = std::filesystem;

void AddAudio(const std::string &location, UtteranceColumns *columns) {
  const std::string name = fs::path(location).filename();
  columns->Set(columns->count, {name, name, "", location});
}

void AddFolder(const fs::path &folder, std::set<fs::path> *visited,
               std::vector<std::string> *files) {
  std::error_code error;
  if (!visited->insert(fs::canonical(folder, error)).second) return;  // Links may form a loop.
  std::set<fs::path> paths;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (!StartsWith(entry->path().filename().native(), ".")) paths.insert(entry->path());
  }
  if (error)
    JEBENA_ERROR << "Cannot read the folder " << folder.native() << ": " << error.message() << ".";
  for (const fs::path &path : paths) {
    if (IsDirectory(path)) {
      AddFolder(path, visited, files);
    } else if (IsAudioFileName(path.native())) {
      files->push_back(path);
    }
  }
}

std::string LocationInLine(const std::string &line, const fs::path &folder) {
  const std::string_view value = SplitKey(line).second;
  for (std::string_view path : {std::string_view{line}, value}) {
    if (Size(path) > 2 && path.front() == '"' && path.back() == '"')
      path = path.substr(1, path.size() - 2);
    for (const fs::path &place : {fs::path(path), folder / path}) {
      if (!path.empty() && FileExists(place)) return place;
    }
  }
  return value.empty() ? line : std::string(value);
}

void AddList(const std::string &path, UtteranceColumns *columns) {
  Input input = Input::FromPath(path);
  LineReader reader(&input);
  for (std::string line; reader.Next(&line);) {
    if (!StartsWith(line, "#"))
      AddAudio(LocationInLine(line, fs::path(path).parent_path()), columns);
  }
}

}  // namespace

std::vector<std::string> AudioFilesBelow(const std::string &folder) {
  std::set<fs::path> visited;
  std::vector<std::string> files;
  AddFolder(folder, &visited, &files);
  return files;
}

UtteranceList ListAudio(const std::string &source) {
  if (!FileExists(source)) JEBENA_ERROR << source << " does not exist.";
  if (FileExists(source + "/wav.scp"))
    return DataDir::Read(source, Transcripts::kIgnored, {"audio"}).utterances;
  UtteranceColumns columns;
  if (IsDirectory(source)) {
    for (const std::string &path : AudioFilesBelow(source)) AddAudio(path, &columns);
  } else if (IsAudioFileName(source)) {
    AddAudio(source, &columns);
  } else {
    AddList(source, &columns);
  }
  if (columns.count == 0) JEBENA_ERROR << source << " has no audio files.";
  return UtteranceList(std::move(columns));
}

}  // namespace jebena
