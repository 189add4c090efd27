#include "base/files.h"

#include <dlfcn.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.h"

namespace jebena {

std::string ReadFile(const std::string &path) { return Input::FromPath(path).ReadAll(); }

void WriteFile(const std::string &path, std::string_view bytes) {
  Output output = Output::ToPath(path);
  output.Write(bytes);
  output.Close();
}

void MakeDirectories(const std::string &path) {
  for (std::size_t end = 0; end != std::string::npos;) {
    end = path.find('/', end + 1);
    const std::string prefix = path.substr(0, end);
    if (mkdir(prefix.c_str(), 0777) == 0) continue;
    const int cause = errno == EEXIST ? ENOTDIR : errno;
    if (!IsDirectory(prefix)) ThrowSystemError(cause, "Cannot make the directory " + path);
  }
}

bool FileExists(const std::string &path) { return access(path.c_str(), F_OK) == 0; }

bool IsFifo(const std::string &path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && S_ISFIFO(status.st_mode);
}

bool IsDirectory(const std::string &path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

bool AreOneFile(const std::string &a, const std::string &b) {
  struct stat first {
  }, second{};
  return stat(a.c_str(), &first) == 0 && stat(b.c_str(), &second) == 0 &&
         first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

std::string BesideLibrary(const std::string &name) {
  Dl_info self{};
  JEBENA_CHECK(dladdr(reinterpret_cast<void *>(&BesideLibrary), &self) != 0);
  const std::string own_path = self.dli_fname;
  return own_path.substr(0, own_path.rfind('/') + 1) + name;
}

}  // namespace jebena
