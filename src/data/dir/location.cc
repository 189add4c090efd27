#include "data/dir/location.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "base/file_kind.h"
#include "base/files.h"
#include "base/shell_command.h"
#include "base/strings.h"

namespace jebena {
namespace {

// The fault of the machine that keeps the file from being opened, or "".
std::string ObstacleBefore(std::filesystem::path path, bool blames_missing_folders) {
  if (access(path.c_str(), R_OK) == 0) return "";
  const int cause = errno;
  if (cause == ENOTDIR || cause == ELOOP || cause == ENAMETOOLONG) return "";
  if (cause != ENOENT) return path.string() + " is out of reach: " + std::strerror(cause) + ".";
  if (!blames_missing_folders) return "";
  std::error_code error;
  constexpr int kMaxLinks = 40;
  for (int i = 0; i < kMaxLinks && std::filesystem::is_symlink(path, error); ++i)
    path = path.parent_path() / std::filesystem::read_symlink(path, error);
  const std::string folder = path.has_parent_path() ? path.parent_path() : ".";
  const bool exists = IsDirectory(folder);
  // A mount point may hold a hidden marker.
  for (const auto &entry : std::filesystem::directory_iterator(folder, error))
    if (!StartsWith(entry.path().filename().native(), ".")) return "";
  return "The folder " + folder + (exists ? " is empty. " : " does not exist. ") + kMountQuestion +
         (path.is_absolute() ? "" : " Relative paths start at the current folder.");
}

// The shell knows its own keywords, and the PATH.
bool IsInstalled(const std::string &program) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-+./ ").find(c) != std::string::npos;
  };
  if (!PipeOptions::Global().allow || !std::all_of(program.begin(), program.end(), is_plain))
    return true;
  return !Input("command -v -- '" + program + "' || true |").ReadAll().empty();
}

std::vector<std::string> PathsInCommand(const CommandWords &words) {
  std::vector<std::string> paths;
  for (const std::string &argument : words.arguments) {
    std::string path = PathInArgument(argument);
    const bool looks_like_path = StartsWith(path, "/") || HasAudioExtension(path) ||
                                 EndsWith(path, ".ark") || FileExists(path);
    if (looks_like_path && path.find_first_of("$`*") == std::string::npos)
      paths.push_back(std::move(path));
  }
  return paths;
}

std::string ObstacleToCommand(std::string_view command, bool blames_missing_folders) {
  const CommandWords words = CommandWords::Parse(command);
  for (const std::string &program : words.programs) {
    if (!IsInstalled(program)) return program + " is not installed, or not on the PATH.";
  }
  for (const std::string &path : PathsInCommand(words)) {
    if (std::string obstacle = ObstacleBefore(path, blames_missing_folders); !obstacle.empty())
      return obstacle;
  }
  // Many decoders write a temporary file.
  std::error_code error;
  const std::filesystem::path folder = std::filesystem::temp_directory_path(error);
  if (error) return "The temporary folder, $TMPDIR, cannot be used: " + error.message() + ".";
  constexpr std::uintmax_t kLeastFreeBytes = 1 << 20;
  if (std::filesystem::space(folder, error).available < kLeastFreeBytes)
    return "The temporary folder " + folder.string() + " is full.";
  return "";
}

}  // namespace

InputName ParseLocation(std::string_view location) {
  const std::size_t bracket = location.rfind('[');
  const bool has_range = EndsWith(location, "]") && location.find(':', bracket) != location.npos;
  return InputName::Parse(std::string(has_range ? location.substr(0, bracket) : location));
}

std::vector<std::string> FilesAt(std::string_view location) {
  try {
    const InputName name = ParseLocation(location);
    if (name.kind == InputName::Kind::kFile) return {name.target};
    if (name.kind == InputName::Kind::kCommand)
      return PathsInCommand(CommandWords::Parse(name.target));
  } catch (const Error &) {
    // A malformed name has none.
  }
  return {};
}

void ThrowIfMachineIsAtFault(const std::string &prefix, const Error &error,
                             std::string_view location, bool blames_missing_folders) {
  if (dynamic_cast<const MachineError *>(&error) != nullptr)
    throw MachineError(prefix + error.what());
  InputName name;
  try {
    name = ParseLocation(location);
  } catch (const Error &) {
    return;  // A malformed name is the data's fault.
  }
  std::string obstacle;
  if (name.kind == InputName::Kind::kFile)
    obstacle = ObstacleBefore(name.target, blames_missing_folders);
  // The loss of a whole archive says nothing against the utterances that were in it.
  if (obstacle.empty() && name.offset >= 0 && blames_missing_folders && !FileExists(name.target))
    obstacle = "The whole archive is gone. Make it again, or remove the table that names it.";
  if (name.kind == InputName::Kind::kCommand)
    obstacle = ObstacleToCommand(name.target, blames_missing_folders);
  if (!obstacle.empty()) JEBENA_MACHINE_ERROR << prefix << error.what() << " " << obstacle;
}

}  // namespace jebena
