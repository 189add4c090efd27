#pragma once

#include <deque>
#include <map>
#include <string>
#include <string_view>

#include "base/files.h"

namespace jebena {

// The files of a tar archive, which gzip may have compressed. Nothing is unpacked to the disk.
// Errors speak of it as "it", for the caller to name.
class TarArchive {
 public:
  // Compressed files may expand to this many times the archive's size, and a megabyte.
  static constexpr Index kMaxExpansion = 20;

  explicit TarArchive(const std::string &path);

  // Whatever its folder. Throws if there is none.
  std::string_view Get(const std::string &name) const;

 private:
  MappedFile file_;
  std::deque<std::string> expanded_;
  std::map<std::string, std::string_view> files_;
};

}  // namespace jebena
