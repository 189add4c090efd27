#include "audio/temporary_file.h"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "base/error.h"

namespace jebena {
namespace {

std::string TemporaryDirectory() {
  const char *chosen = std::getenv("TMPDIR");
  if (chosen != nullptr && *chosen != '\0') return chosen;
  return access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

}  // namespace

TemporaryFile::TemporaryFile() : directory_(TemporaryDirectory()) {
  std::string path = directory_ + "/jebena-audio-XXXXXX";
  descriptor_ = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor_ < 0) Fail(errno);
  unlink(path.c_str());
}

TemporaryFile::~TemporaryFile() { close(descriptor_); }

void TemporaryFile::Write(Index at, std::string_view bytes) {
  for (Index done = 0; done < Size(bytes);) {
    const Index count = pwrite(descriptor_, bytes.data() + done, Size(bytes) - done, at + done);
    if (count < 0 && errno != EINTR) Fail(errno);
    done += std::max<Index>(count, 0);
  }
}

void TemporaryFile::Read(Index at, Index count, char *destination) const {
  const Index num_read = pread(descriptor_, destination, count, at);
  if (num_read != count) Fail(num_read < 0 ? errno : EIO);
}

Index TemporaryFile::FreeDiskBytes() const {
  struct statvfs status {};
  if (fstatvfs(descriptor_, &status) != 0) return 0;
  return static_cast<Index>(status.f_bavail * status.f_frsize);
}

std::shared_ptr<const AudioBytes> TemporaryFile::Bytes() const {
  const int copy = fcntl(descriptor_, F_DUPFD_CLOEXEC, 0);
  if (copy < 0) Fail(errno);
  return std::make_shared<const AudioBytes>(copy,
                                            "a temporary file in " + directory_ + " (TMPDIR)");
}

void TemporaryFile::Fail(int cause) const {
  JEBENA_MACHINE_ERROR << "Cannot keep audio in the temporary folder " << directory_ << ": "
                       << std::strerror(cause) << ". Set TMPDIR to a writable folder with room.";
}

}  // namespace jebena
