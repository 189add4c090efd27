#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/index.h"

struct zip;

namespace jebena {

// A ZIP archive of uncompressed entries, so that none can be larger than the archive. Errors speak
// of it as "it", for the caller to name.
class ZipArchive {
 public:
  // The bytes must outlive the archive.
  explicit ZipArchive(std::string_view bytes);

  std::vector<std::string> Names() const;
  bool Has(const std::string &name) const;
  // Verifies the entry's checksum.
  std::string Read(const std::string &name) const;

 private:
  std::unique_ptr<zip, void (*)(zip *)> archive_;
  std::size_t num_bytes_;
};

}  // namespace jebena
