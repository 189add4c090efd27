#include "base/files.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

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
    if (!IsDirectory(prefix))
      JEBENA_ERROR << "Cannot make the directory " << path << ": " << std::strerror(cause) << ".";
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

MappedFile::MappedFile(const std::string &path) {
  // Opening a FIFO just to look at it would cost us its writer.
  struct stat status {};
  const bool is_regular = stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
  if (const int descriptor = is_regular ? open(path.c_str(), O_RDONLY | O_CLOEXEC) : -1;
      descriptor >= 0) {
    // Of a long recording, often only a segment is wanted.
    constexpr Index kMaxSizeToPreload = 1 << 22;
    const int flags = MAP_PRIVATE | (status.st_size <= kMaxSizeToPreload ? MAP_POPULATE : 0);
    if (fstat(descriptor, &status) == 0)
      mapping_ = mmap(nullptr, status.st_size, PROT_READ, flags, descriptor, 0);
    if (mapping_ == MAP_FAILED) mapping_ = nullptr;
    close(descriptor);
  }
  if (mapping_ != nullptr) {
    bytes_ = std::string_view(static_cast<const char *>(mapping_), status.st_size);
  } else {
    copy_ = ReadFile(path);  // Also reports why the file cannot be opened.
    bytes_ = copy_;
  }
}

void MappedFile::ReleasePages(std::string_view part) const {
  if (mapping_ == nullptr) return;
  const Index offset = part.data() - bytes_.data(), lead = offset % sysconf(_SC_PAGESIZE);
  madvise(static_cast<char *>(mapping_) + offset - lead, part.size() + lead, MADV_DONTNEED);
}

MappedFile::~MappedFile() {
  if (mapping_ != nullptr) munmap(mapping_, bytes_.size());
}

}  // namespace jebena
