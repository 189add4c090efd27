#include "data/check/blame.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "base/files.h"
#include "base/strings.h"
#include "data/dir/location.h"

namespace jebena {
namespace {

// "" for a location that is no command.
std::string ProgramsOf(std::string_view location) {
  return EndsWith(location, "|") ? Join(CommandWords::Parse(location).programs, " | ") : "";
}

// The first folder of a relative path, or "" for a bare name. Another current folder may have one
// of the same name, but hardly the same files in it.
std::string FirstFolderOf(const std::string &path) {
  const std::string normal = std::filesystem::path(path).lexically_normal();
  return normal.substr(0, normal.find('/') + 1);
}

}  // namespace

void ThrowIfAProgramAlwaysFails(const KeyedFile &table, const std::vector<std::string> &errors) {
  struct Tally {
    Index first_line, num_run = 0, num_failed = 0;
  };
  std::map<std::string, Tally> tallies;
  for (Index i = 0; i < Size(errors); ++i) {
    const std::string programs = ProgramsOf(table.Lines()[i].Value());
    if (programs.empty()) continue;
    Tally &tally = tallies.emplace(programs, Tally{i}).first->second;
    ++tally.num_run;
    if (errors[i].find("failed with status") != std::string::npos) ++tally.num_failed;
  }
  for (const auto &[programs, tally] : tallies) {
    if (tally.num_run > 1 && tally.num_failed == tally.num_run)
      JEBENA_MACHINE_ERROR << table.Where(table.Lines()[tally.first_line]) << ": "
                           << errors[tally.first_line] << " So do all " << tally.num_run
                           << " commands that run " << Quoted(programs) << ". Is it sound?";
  }
}

std::vector<std::string> DoubtsOfFailures(const KeyedFile &table,
                                          const std::vector<std::string> &errors,
                                          bool doubts_folder) {
  std::vector<std::string> doubts(errors.size());
  if (errors == doubts) return doubts;
  std::set<std::string> sound_programs, sound_folders;
  for (Index i = 0; i < Size(errors); ++i) {
    const std::string_view location = table.Lines()[i].Value();
    if (errors[i].empty()) sound_programs.insert(ProgramsOf(location));
    for (const std::string &path : FilesAt(location)) {
      const std::string folder = FirstFolderOf(path);
      if (sound_folders.count(folder) == 0 && FileExists(path)) sound_folders.insert(folder);
    }
  }
  for (Index i = 0; i < Size(errors); ++i) {
    if (errors[i].empty()) continue;
    const std::string_view location = table.Lines()[i].Value();
    const std::vector<std::string> files = FilesAt(location);
    const auto missing = std::find_if(files.begin(), files.end(),
                                      [](const std::string &path) { return !FileExists(path); });
    if (missing == files.end()) {
      const std::string programs = ProgramsOf(location);
      if (!programs.empty() && sound_programs.count(programs) == 0)
        doubts[i] = " No other line shows that " + Quoted(programs) +
                    " works. If it does, remove this line.";
    } else if (doubts_folder && !StartsWith(*missing, "/") &&
               sound_folders.count(FirstFolderOf(*missing)) == 0) {
      doubts[i] =
          " Relative paths start at the current folder, which has no file of this table with such "
          "a path. Change to their folder, or if the file was deleted, give "
          "--missing-folders-are-gone.";
    }
  }
  return doubts;
}

}  // namespace jebena
