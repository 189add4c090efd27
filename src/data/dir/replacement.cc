#include "data/dir/replacement.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <utility>

#include "base/error.h"
#include "base/files.h"

namespace jebena {
namespace {

// Output keeps a file's permissions, so others cannot read this one while it is being written.
std::string PrepareHiddenFile(const std::string &path, const std::string &model) {
  const std::size_t name = path.rfind('/') + 1;
  std::string hidden = path.substr(0, name) + "." + path.substr(name) + ".new";
  unlink(hidden.c_str());
  const int descriptor = open(hidden.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                              FileExists(model) ? 0600 : 0666);
  if (descriptor < 0) ThrowSystemError(errno, "Cannot write " + path);
  close(descriptor);
  return hidden;
}

}  // namespace

Replacement::Replacement(std::string path, const std::string &model)
    : path_(std::move(path)),
      model_(model),
      hidden_path_(PrepareHiddenFile(path_, model)),
      output_(Output::ToPath(hidden_path_)) {}

Replacement::~Replacement() { unlink(hidden_path_.c_str()); }

void Replacement::Finish() {
  if (std::exchange(is_finished_, true)) return;
  output_.Close();
  struct stat status {};
  if (stat(model_.c_str(), &status) != 0) return;
  const char *hidden = hidden_path_.c_str();
  const bool has_group =
      chown(hidden, status.st_uid, status.st_gid) == 0 || chown(hidden, -1, status.st_gid) == 0;
  // If the group cannot be kept, the new one must not gain its permissions.
  const mode_t of_others = status.st_mode & 07;
  chmod(hidden, has_group ? status.st_mode & 0777 : (status.st_mode & 0707) | of_others << 3);
}

void Replacement::Install() {
  Finish();
  if (std::rename(hidden_path_.c_str(), path_.c_str()) != 0)
    ThrowSystemError(errno, "Cannot write " + path_);
}

}  // namespace jebena
