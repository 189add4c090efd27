#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace jebena {

// A file's bytes, memory-mapped; or read into memory, if it is a pipe. If another program writes
// over the file, the bytes change, and those that it cuts off read as zeros. So whoever computes
// from them calls CheckUnchanged() before giving out the result.
class MappedFile {
 public:
  explicit MappedFile(const std::string &path);
  ~MappedFile();
  MappedFile(const MappedFile &) = delete;
  MappedFile &operator=(const MappedFile &) = delete;

  std::string_view Bytes() const { return bytes_; }
  void CheckUnchanged() const;
  // Gives back the memory of the pages read so far. The bytes stay valid.
  void ReleasePages() const { ReleasePages(bytes_); }
  // Likewise for those that hold a part of them.
  void ReleasePages(std::string_view part) const;

  class Mapping;

 private:
  std::unique_ptr<Mapping> mapping_;
  std::string copy_;
  std::string_view bytes_;
};

// In a tool, all results may depend on all mapped files. After the first of these calls, the second
// throws if any file has changed while it was mapped. Output makes that check before it writes.
void StartWatchingMappedInputs();
void CheckMappedInputs();

}  // namespace jebena
