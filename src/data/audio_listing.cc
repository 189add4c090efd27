#include "data/audio_listing.h"

#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/file_kind.h"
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

void AddFilesBelow(const std::string &top, const std::string &folder, std::set<fs::path> *visited,
                   std::vector<std::string> *files) {
  std::error_code error, ignored;
  if (!visited->insert(fs::canonical(top + folder, ignored)).second) return;  // Links may loop.
  std::set<std::string> folders;
  for (fs::directory_iterator entry(top + folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (StartsWith(name, ".") || entry->is_other(ignored)) continue;
    if (entry->is_directory(ignored)) {
      folders.insert(folder + name + "/");
    } else {
      files->push_back(folder + name);
    }
  }
  if (error) ThrowSystemError(error.value(), "Cannot read the folder " + top + folder);
  for (const std::string &within : folders) AddFilesBelow(top, within, visited, files);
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

std::vector<std::string> FilesBelow(const std::string &folder) {
  std::set<fs::path> visited;
  std::vector<std::string> files;
  AddFilesBelow(fs::path(folder) / "", "", &visited, &files);
  return files;
}

std::vector<std::string> AudioFilesBelow(const std::string &folder) {
  std::set<fs::path> paths;
  for (const std::string &file : FilesBelow(folder)) {
    if (HasAudioExtension(file)) paths.insert(fs::path(folder) / file);
  }
  return {paths.begin(), paths.end()};
}

UtteranceList ListAudio(const std::string &source) {
  if (!FileExists(source)) JEBENA_ERROR << source << " does not exist.";
  if (FileExists(source + "/wav.scp"))
    return DataDir::Read(source, Transcripts::kIgnored, {"audio"}).utterances;
  UtteranceColumns columns;
  if (IsDirectory(source)) {
    for (const std::string &path : AudioFilesBelow(source)) AddAudio(path, &columns);
  } else if (HasAudioExtension(source)) {
    AddAudio(source, &columns);
  } else {
    AddList(source, &columns);
  }
  if (columns.count == 0) JEBENA_ERROR << source << " has no audio files.";
  return UtteranceList(std::move(columns));
}

}  // namespace jebena
