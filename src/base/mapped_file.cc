#include "base/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <mutex>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/overwrite.h"

namespace jebena {

// A mapping, in a form that a signal handler may read.
struct MappedRange {
  std::atomic<char *> begin{nullptr};
  std::atomic<Index> size{0};
  std::atomic<bool> has_faulted{false};
};

namespace {

std::array<MappedRange, 4096> mapped_ranges;
struct sigaction outer_bus_action;

// A page that its file no longer has raises SIGBUS. Zeros take the mapping's place, so that the
// computation runs to its end and the check after it can report an ordinary error.
void OnBusError(int signal, siginfo_t *info, void *context) {
  const char *address = static_cast<char *>(info->si_addr);
  for (MappedRange &range : mapped_ranges) {
    char *begin = range.begin;
    if (info->si_code <= 0 || address < begin || address >= begin + range.size) continue;
    range.has_faulted = true;
    if (mmap(begin, range.size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == begin)
      return;
  }
  if ((outer_bus_action.sa_flags & SA_SIGINFO) != 0)
    return outer_bus_action.sa_sigaction(signal, info, context);
  sigaction(SIGBUS, &outer_bus_action, nullptr);
  std::raise(SIGBUS);
}

// Null if there are too many.
MappedRange *GuardAgainstBusErrors(char *begin, Index size) {
  static std::once_flag once;
  std::call_once(once, [] {
    struct sigaction action {};
    action.sa_sigaction = OnBusError;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigaction(SIGBUS, &action, &outer_bus_action);
  });
  for (MappedRange &range : mapped_ranges) {
    if (char *vacant = nullptr; !range.begin.compare_exchange_strong(vacant, begin)) continue;
    range.has_faulted = false;
    range.size = size;
    return &range;
  }
  return nullptr;
}

struct WatchedInputs {
  std::atomic<bool> is_on{false};
  std::mutex mutex;
  std::set<const MappedFile::Mapping *> mappings;
  std::string changed_path;  // Of one that is mapped no longer.
};

WatchedInputs &Watched() {
  static auto *const inputs = new WatchedInputs;  // It must outlive every static MappedFile.
  return *inputs;
}

[[noreturn]] void FailForChange(const std::string &path) {
  JEBENA_MACHINE_ERROR << path << " was changed, or could not be read, while it was in use. To "
                       << "replace a file that is in use, mv the new one onto it.";
}

}  // namespace

class MappedFile::Mapping {
 public:
  // Bytes() is empty if the file cannot be mapped.
  explicit Mapping(std::string path)
      : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (fstat(descriptor_, &status_) != 0) return;
    NoteInput(status_);
    // Of a large file, often only a part is wanted.
    constexpr Index kMaxSizeToPreload = 1 << 22;
    const int flags = MAP_PRIVATE | (status_.st_size <= kMaxSizeToPreload ? MAP_POPULATE : 0);
    void *begin = mmap(nullptr, status_.st_size, PROT_READ, flags, descriptor_, 0);
    if (begin == MAP_FAILED) return;
    range_ = GuardAgainstBusErrors(static_cast<char *>(begin), status_.st_size);
    if (range_ == nullptr) {
      munmap(begin, status_.st_size);
      return;
    }
    const std::lock_guard lock(Watched().mutex);
    Watched().mappings.insert(this);
  }

  ~Mapping() {
    if (range_ != nullptr) {
      const std::lock_guard lock(Watched().mutex);
      Watched().mappings.erase(this);
      if (HasChanged()) Watched().changed_path = path_;
      range_->size = 0;
      munmap(range_->begin.exchange(nullptr), status_.st_size);
    }
    if (descriptor_ >= 0) close(descriptor_);
  }

  Mapping(const Mapping &) = delete;
  Mapping &operator=(const Mapping &) = delete;

  std::string_view Bytes() const {
    return range_ == nullptr ? "" : std::string_view(range_->begin.load(), status_.st_size);
  }
  void CheckUnchanged() const {
    if (HasChanged()) FailForChange(path_);
  }

 private:
  bool HasChanged() const {
    struct stat now {};
    return range_->has_faulted || fstat(descriptor_, &now) != 0 || now.st_size != status_.st_size ||
           now.st_mtim.tv_sec != status_.st_mtim.tv_sec ||
           now.st_mtim.tv_nsec != status_.st_mtim.tv_nsec;
  }

  std::string path_;
  int descriptor_;
  struct stat status_ {};
  MappedRange *range_ = nullptr;
};

MappedFile::MappedFile(const std::string &path) {
  // Opening a FIFO just to look at it would cost us its writer.
  struct stat status {};
  if (stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode)) {
    mapping_ = std::make_unique<Mapping>(path);
    bytes_ = mapping_->Bytes();
  }
  if (!bytes_.empty()) return;
  mapping_.reset();
  copy_ = ReadFile(path);  // Also reports why the file cannot be opened.
  bytes_ = copy_;
}

MappedFile::~MappedFile() = default;

void MappedFile::CheckUnchanged() const {
  if (mapping_ != nullptr) mapping_->CheckUnchanged();
}

void MappedFile::ReleasePages(std::string_view part) const {
  if (mapping_ == nullptr) return;
  const Index lead = (part.data() - bytes_.data()) % sysconf(_SC_PAGESIZE);
  madvise(const_cast<char *>(part.data()) - lead, part.size() + lead, MADV_DONTNEED);
}

void StartWatchingMappedInputs() { Watched().is_on = true; }

void CheckMappedInputs() {
  if (!Watched().is_on) return;
  const std::lock_guard lock(Watched().mutex);
  if (!Watched().changed_path.empty()) FailForChange(Watched().changed_path);
  for (const MappedFile::Mapping *mapping : Watched().mappings) mapping->CheckUnchanged();
}

}  // namespace jebena
