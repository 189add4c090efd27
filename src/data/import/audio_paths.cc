#include "data/import/audio_paths.h"

#include <algorithm>
#include <filesystem>
#include <functional>
#include <unordered_set>

#include "base/error.h"
#include "base/line_reader.h"
#include "base/strings.h"

namespace jebena {
namespace {

namespace fs = std::filesystem;

bool IsControl(char c) { return (c & 0xff) < ' ' || c == 0x7f; }

void CheckFitsScript(const std::string &path) {
  bool is_plain =
      Trim(path) == path && !EndsWith(path, "|") && InputName::Parse(path).target == path;
  for (std::string_view rest = path; is_plain && !rest.empty();
       rest.remove_prefix(Utf8Length(rest)))
    is_plain = Utf8Length(rest) > 0 && !IsControl(rest[0]);
  if (!is_plain)
    JEBENA_ERROR
        << "wav.scp would not take " << Quoted(path) << " for a file. Rename it, so that it is "
        << "UTF-8, has no tab or line break, and does not end in '|', a space or ':NUMBER'.";
}

// ".." after a link does not undo it, so only the file system can shorten such a path.
std::string Tidied(const fs::path &path) {
  const bool goes_up = std::find(path.begin(), path.end(), "..") != path.end();
  return goes_up ? fs::canonical(path.parent_path()) / path.filename() : path.lexically_normal();
}

// SpeechBrain begins a path with {data_root} or $data_root, under any name, and fills that in
// later.
std::string WithoutPlaceholder(const std::string &path) {
  if (!StartsWith(path, "{") && !StartsWith(path, "$")) return path;
  const std::size_t rest = path.find_first_not_of("}/", path.find_first_of("}/"));
  return rest == std::string::npos ? path : path.substr(rest);
}

// The length of the folder, with its last slash, that holds all the paths.
std::size_t CommonFolderLength(const std::map<std::string, std::string> &names) {
  const std::string &first = names.begin()->first, &last = names.rbegin()->first;
  const auto shared = std::mismatch(first.begin(), first.end(), last.begin(), last.end()).first;
  return std::string(first.begin(), shared).rfind('/') + 1;
}

}  // namespace

std::string AbsoluteFolder(const std::string &folder) {
  std::error_code ignored;
  const fs::path path = fs::absolute(folder, ignored) / "name";
  const std::string tidied = fs::is_directory(folder, ignored) ? Tidied(path) : path.native();
  return tidied.substr(0, tidied.rfind('/') + 1);
}

std::string FindFile(const std::string &path, const std::vector<std::string> &folders,
                     const std::vector<std::string> &extensions) {
  // The system would take a zero byte for the path's end.
  if (path.find('\0') != std::string::npos) return "";
  std::string slashed = path;
  std::replace(slashed.begin(), slashed.end(), '\\', '/');
  std::vector<std::string> names = {path, slashed, WithoutPlaceholder(slashed)};
  for (const std::string &extension : extensions) names.push_back(names[2] + extension);
  for (const std::string &name : names) {
    for (const std::string &folder : folders) {
      std::error_code ignored;
      const fs::path candidate = fs::absolute(fs::path(folder) / name, ignored);
      if (fs::is_regular_file(candidate, ignored)) return Tidied(candidate);
    }
  }
  return "";
}

std::string FindAudio(const std::string &path, const std::vector<std::string> &folders) {
  static const std::vector<std::string> extensions = {".wav", ".flac", ".mp3", ".ogg", ".opus"};
  if (std::string found = FindFile(path, folders, extensions); !found.empty()) {
    CheckFitsScript(found);
    return found;
  }
  if (StartsWith(path, "/")) JEBENA_ERROR << "There is no audio file " << Quoted(path) << ".";
  JEBENA_ERROR << "There is no audio file " << Quoted(path) << " in " << Join(folders, ", ")
               << ". Give its folder with --audio-dir.";
}

std::string ToId(std::string_view name) {
  std::string id = Join(SplitWords(name), "_");
  std::replace_if(id.begin(), id.end(), IsControl, '_');
  for (std::size_t mark = 0; (mark = id.find(kByteOrderMark, mark)) != std::string::npos;)
    id.replace(mark, kByteOrderMark.size(), "_");
  return id;
}

void NameRecordings(std::map<std::string, std::string> *names) {
  if (names->empty()) return;
  const std::size_t common = CommonFolderLength(*names);
  const auto flattened = [&](std::string path) {
    std::replace(path.begin(), path.end(), '/', '-');
    return path.substr(common);
  };
  using Scheme = std::function<std::string(const std::string &)>;
  Index serial = 0;
  const std::vector<Scheme> schemes = {
      [&](const std::string &path) { return names->at(path); },
      [](const std::string &path) { return fs::path(path).stem(); },
      [&](const std::string &path) { return flattened(fs::path(path).replace_extension()); },
      flattened,
      [&](const std::string &path) { return flattened(path) + "-" + NumberToText(++serial); }};
  for (const Scheme &scheme : schemes) {
    std::map<std::string, std::string> named;
    std::unordered_set<std::string_view> used = {""};
    for (const auto &[path, name] : *names) {
      if (!used.insert(named[path] = ToId(scheme(path))).second) break;
    }
    if (used.size() <= names->size()) continue;
    *names = std::move(named);
    return;
  }
}

}  // namespace jebena
