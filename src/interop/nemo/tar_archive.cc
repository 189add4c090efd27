#include "interop/nemo/tar_archive.h"

#include <archive.h>
#include <archive_entry.h>

#include <memory>

#include "base/error.h"
#include "base/strings.h"

namespace jebena {

TarArchive::TarArchive(const std::string &path) : file_(path) {
  const std::string_view bytes = file_.Bytes();
  const std::unique_ptr<archive, int (*)(archive *)> tar(archive_read_new(), archive_read_free);
  archive_read_support_format_tar(tar.get());
  archive_read_support_filter_gzip(tar.get());
  if (archive_read_open_memory(tar.get(), bytes.data(), bytes.size()) != ARCHIVE_OK)
    JEBENA_ERROR
        << "It is neither a folder in Transformers' layout nor a .nemo file: it begins with "
        << Quoted(bytes.substr(0, 24)) << ".";
  const auto fail = [] {
    JEBENA_ERROR << "It is truncated or damaged. Copy or download it again.";
  };
  const bool is_compressed = archive_filter_count(tar.get()) > 1;
  Index bytes_left = is_compressed ? kMaxExpansion * Size(bytes) + (1 << 20) : Size(bytes);

  archive_entry *entry = nullptr;
  for (int status = 0; (status = archive_read_next_header(tar.get(), &entry)) != ARCHIVE_EOF;) {
    if (status < ARCHIVE_WARN) fail();
    const Index size = archive_entry_size(entry);
    if (size < 0 || (size > bytes_left && !is_compressed)) fail();
    if (size > bytes_left)
      JEBENA_ERROR << "It expands to over " << kMaxExpansion
                   << " times its size, which no model does.";
    bytes_left -= size;
    const char *name = archive_entry_pathname(entry);
    if (archive_entry_filetype(entry) != AE_IFREG || name == nullptr) continue;
    std::string_view &contents =
        files_[std::string(name).substr(std::string_view(name).rfind('/') + 1)];
    if (is_compressed) {
      std::string &copy = expanded_.emplace_back(size, '\0');
      if (archive_read_data(tar.get(), copy.data(), size) != size) fail();
      contents = copy;
    } else {
      // The weights are gigabytes, and are read where they lie.
      contents = bytes.substr(archive_filter_bytes(tar.get(), 0), size);
      if (Size(contents) != size) fail();
    }
  }
}

std::string_view TarArchive::Get(const std::string &name) const {
  const auto found = files_.find(name);
  if (found == files_.end()) JEBENA_ERROR << "It lacks " << Quoted(name) << ".";
  return found->second;
}

}  // namespace jebena
