#include "base/output.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <filesystem>
#include <mutex>
#include <optional>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/overwrite.h"
#include "base/shell_command.h"
#include "base/strings.h"

namespace jebena {
namespace {

constexpr Index kBufferSize = 1 << 16;
constexpr Index kStreamingStep = 1 << 22;

// The temporary paths of open Outputs, in a form that a signal handler may read. Files beyond its
// size work as usual, but outlive an interrupt.
std::array<std::atomic<const char *>, 1024> unfinished_paths;

void ReplaceUnfinishedPath(const char *old_path, const char *new_path) {
  for (std::atomic<const char *> &slot : unfinished_paths) {
    const char *expected = old_path;
    if (slot.compare_exchange_strong(expected, new_path)) return;
  }
}

// The files that open Outputs will become.
class {
 public:
  bool Add(const std::string &path) {
    const std::lock_guard lock(mutex_);
    return paths_.insert(path).second;
  }
  void Remove(const std::string &path) {
    const std::lock_guard lock(mutex_);
    paths_.erase(path);
  }

 private:
  std::mutex mutex_;
  std::set<std::string> paths_;
} open_paths;

// "talk-1.srt" for "talk.srt", or the first number that is free.
std::string FreeNumberedName(const std::filesystem::path &path) {
  for (int number = 1;; ++number) {
    const std::filesystem::path name =
        path.parent_path() /
        (path.stem().string() + fmt::format("-{}", number) + path.extension().string());
    if (!FileExists(name)) return name;
  }
}

// With its final slash; empty for a bare name.
std::string DirectoryOf(const std::string &path) { return path.substr(0, path.rfind('/') + 1); }

// These are written through the descriptor itself, so that the shell's `>>` keeps its meaning.
std::optional<int> NamedDescriptor(const std::string &path) {
  if (path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  const std::string directory = DirectoryOf(path);
  if (directory != "/dev/fd/" && directory != "/proc/self/fd/") return std::nullopt;
  return ParseNumber<int>(path.substr(directory.size()));
}

// The last link's target need not exist yet.
std::string FollowLinks(std::string path) {
  constexpr int kMaxLinks = 40;
  for (int i = 0; i < kMaxLinks && !NamedDescriptor(path); ++i) {
    std::string target(PATH_MAX, '\0');
    const Index length = readlink(path.c_str(), target.data(), target.size());
    if (length <= 0) break;
    target.resize(length);
    path = target[0] == '/' ? target : DirectoryOf(path).append(target);
  }
  return path;
}

bool IsSpecifier(const std::string &name) {
  const std::size_t colon = name.find(':');
  if (colon == std::string::npos) return false;
  const std::vector<std::string> flags = Split(name.substr(0, colon), ',');
  return std::any_of(flags.begin(), flags.end(),
                     [](const std::string &flag) { return flag == "ark" || flag == "scp"; });
}

}  // namespace

void RemoveAbandonedOutputs(const std::string &directory) {
  std::error_code ignored;
  for (const auto &entry : std::filesystem::directory_iterator(directory, ignored)) {
    const std::string name = entry.path().filename();
    if (StartsWith(name, ".jebena-") && EndsWith(name, ".tmp")) unlink(entry.path().c_str());
  }
}

bool RemoveUnfinishedOutputs() {
  bool found = false;
  for (std::atomic<const char *> &slot : unfinished_paths) {
    if (const char *path = slot.exchange(nullptr)) {
      unlink(path);
      found = true;
    }
  }
  return found;
}

Output::Output(const std::string &kaldi_name, FileKind kind) : name_(kaldi_name) {
  const std::string_view trimmed = Trim(kaldi_name);
  if (kaldi_name.empty() || kaldi_name == "-") {
    name_ = "standard output";
    OpenPath("/dev/stdout", kind);
  } else if (StartsWith(trimmed, "|")) {
    const std::string command(Trim(trimmed.substr(1)));
    name_ = "the pipe to " + Quoted(command);
    command_ = std::make_unique<ShellCommand>(command, ShellCommand::Pipe::kToInput, name_);
    descriptor_ = command_->Descriptor();
  } else if (EndsWith(trimmed, "|")) {
    JEBENA_ERROR << "Cannot write " << Quoted(name_) << ": a command to write to begins with '|'.";
  } else if (IsSpecifier(kaldi_name)) {
    JEBENA_ERROR << "Cannot write " << Quoted(name_)
                 << ": a file name is needed here, not a table specifier.";
  } else if (trimmed != kaldi_name) {
    JEBENA_ERROR << "Cannot write " << Quoted(name_) << ": the name begins or ends with a space.";
  } else {
    OpenPath(kaldi_name, kind);
  }
}

Output::Output(const std::string &path, FileKind kind, Literal /*tag*/) : name_(path) {
  OpenPath(path, kind);
}

Output Output::ToPath(const std::string &path, FileKind kind) { return {path, kind, Literal()}; }

Output::Output(const std::string &path, Unbuffered /*tag*/) : name_(path) {
  CheckIsNoInput(path);
  struct stat status {};
  if (stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0 &&
      !OverwriteOptions::Global().overwrite) {
    const std::string kept = FreeNumberedName(path);
    if (std::rename(path.c_str(), kept.c_str()) != 0) Fail();
    JEBENA_LOG << "The earlier " << path << " is now " << kept << ".";
  }
  const mode_t mode = status.st_mode != 0 ? status.st_mode & 0777 : 0666;
  descriptor_ = open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode);
  if (descriptor_ < 0) Fail();
}

Output Output::Live(const std::string &path) { return {path, Unbuffered()}; }

void Output::OpenPath(const std::string &path, FileKind kind) {
  const std::string target = FollowLinks(path);
  struct stat status {};
  const bool exists = stat(path.c_str(), &status) == 0;
  if (const std::optional<int> descriptor = NamedDescriptor(target)) {
    descriptor_ = fcntl(*descriptor, F_DUPFD_CLOEXEC, 0);
  } else if (exists && !S_ISREG(status.st_mode)) {
    descriptor_ = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  } else if (exists && access(path.c_str(), W_OK) == 0) {
    is_checked_ = kind != FileKind::kUnchecked;
    if (is_checked_) {
      CheckIsNoInput(path);
      objection_ = ObjectionToReplacing(path, kind);
    }
    if (!objection_.empty()) old_file_.reset(std::fopen(path.c_str(), "rbe"));
    if (!objection_.empty() && old_file_ == nullptr) Fail();
    OpenTemporary(target);
    // Only root may give a file away, but any member may keep its group.
    [[maybe_unused]] const bool is_kept = fchown(descriptor_, status.st_uid, status.st_gid) == 0 ||
                                          fchown(descriptor_, -1, status.st_gid) == 0;
    fchmod(descriptor_, status.st_mode & 0777);
  } else if (!exists && errno == ENOENT && !path.empty()) {
    OpenTemporary(target);
  }
  if (descriptor_ < 0) Fail();
}

void Output::OpenTemporary(const std::string &target) {
  static std::atomic<int> serial{0};
  std::error_code ignored;
  const std::string final_path =
      std::filesystem::weakly_canonical(std::filesystem::absolute(target, ignored), ignored);
  if (!open_paths.Add(final_path.empty() ? target : final_path))
    JEBENA_ERROR << "Two outputs of this command are the same file, " << name_ << ".";
  final_path_ = final_path.empty() ? target : final_path;
  do {
    temporary_path_ = DirectoryOf(target) + fmt::format(".jebena-{}-{}.tmp", getpid(), serial++);
    descriptor_ = open(temporary_path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  } while (descriptor_ < 0 && errno == EEXIST);
  if (descriptor_ < 0) {
    const int cause = errno;
    open_paths.Remove(final_path_);
    ThrowSystemError(cause, "Cannot write " + name_);
  }
  ReplaceUnfinishedPath(nullptr, temporary_path_.c_str());
}

Output::~Output() {
  if (command_ == nullptr && descriptor_ >= 0) close(descriptor_);
  if (!temporary_path_.empty()) {
    unlink(temporary_path_.c_str());
    open_paths.Remove(final_path_);
    ReplaceUnfinishedPath(temporary_path_.c_str(), nullptr);
  }
}

void Output::Fail() const {
  const int cause = errno;
  ThrowSystemError(cause, "Cannot write " + name_);
}

// As the bytes come, so that a refusal wastes little work.
void Output::CompareWithOld(std::string_view bytes) {
  std::string old(bytes.size(), '\0');
  old.resize(std::fread(old.data(), 1, old.size(), old_file_.get()));
  if (old != bytes) JEBENA_ERROR << objection_;
}

void Output::WriteThrough(std::string_view bytes) {
  while (!bytes.empty()) {
    const Index num_written = write(descriptor_, bytes.data(), bytes.size());
    if (num_written < 0 && errno != EINTR) Fail();
    if (num_written > 0) bytes.remove_prefix(num_written);
  }
}

void Output::Write(std::string_view bytes) {
  CheckMappedInputs();
  JEBENA_CHECK(descriptor_ >= 0) << name_ << " is closed.";
  if (old_file_ != nullptr) CompareWithOld(bytes);
  position_ += Size(bytes);
  if (IsRegularFile() && Size(buffer_) + Size(bytes) <= kBufferSize) {
    buffer_ += bytes;
    return;
  }
  WriteThrough(buffer_);
  buffer_.clear();
  WriteThrough(bytes);
  // This starts the writing of the new pages, and frees those that have been written. Using them
  // again costs far less than fresh memory, above all in a virtual machine.
  if (streams_to_disk_ && position_ - streamed_position_ >= kStreamingStep) {
    posix_fadvise(descriptor_, 0, 0, POSIX_FADV_DONTNEED);
    streamed_position_ = position_;
  }
}

void Output::Write(const void *data, Index count) {
  Write(std::string_view(static_cast<const char *>(data), count));
}

void Output::Finish() {
  if (descriptor_ < 0) return;
  CheckMappedInputs();
  if (is_checked_) CheckIsNoInput(name_);  // The tool may have come to it only by now.
  if (old_file_ != nullptr && std::fgetc(old_file_.get()) != EOF) JEBENA_ERROR << objection_;
  WriteThrough(std::exchange(buffer_, ""));
  // EINVAL: the file system has no way to synchronise.
  if (IsRegularFile() && fsync(descriptor_) != 0 && errno != EINVAL) Fail();
  const int descriptor = std::exchange(descriptor_, -1);
  if (command_ != nullptr) {
    command_->Finish();
  } else if (close(descriptor) != 0) {
    Fail();
  }
}

void Output::Close() {
  Finish();
  if (temporary_path_.empty()) return;
  if (std::rename(temporary_path_.c_str(), final_path_.c_str()) != 0) Fail();
  ReplaceUnfinishedPath(temporary_path_.c_str(), nullptr);
  temporary_path_.clear();
  open_paths.Remove(final_path_);
}

}  // namespace jebena
