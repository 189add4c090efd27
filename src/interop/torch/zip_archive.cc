#include "interop/torch/zip_archive.h"

#include <zip.h>

#include "base/error.h"
#include "base/strings.h"

namespace jebena {

ZipArchive::ZipArchive(std::string_view bytes)
    : archive_(nullptr, zip_discard), num_bytes_(bytes.size()) {
  zip_error_t error;
  zip_error_init(&error);
  zip_source_t *source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, &error);
  if (source != nullptr) archive_.reset(zip_open_from_source(source, ZIP_RDONLY, &error));
  const std::string reason = zip_error_strerror(&error);
  zip_error_fini(&error);
  if (archive_) return;  // It owns the source.
  zip_source_free(source);
  JEBENA_ERROR << "It is truncated or damaged: its " << bytes.size()
               << " bytes do not end with a valid ZIP directory (" << reason
               << "). Copy or download it again.";
}

std::vector<std::string> ZipArchive::Names() const {
  std::vector<std::string> names;
  for (Index i = 0; i < zip_get_num_entries(archive_.get(), 0); ++i)
    if (const char *name = zip_get_name(archive_.get(), i, 0)) names.emplace_back(name);
  return names;
}

bool ZipArchive::Has(const std::string &name) const {
  return zip_name_locate(archive_.get(), name.c_str(), 0) >= 0;
}

std::string ZipArchive::Read(const std::string &name) const {
  const auto fail = [&](const char *reason) {
    JEBENA_ERROR << "It is damaged: its entry " << Quoted(name) << " cannot be read (" << reason
                 << "). Copy or download it again.";
  };
  zip_stat_t entry;
  if (zip_stat(archive_.get(), name.c_str(), 0, &entry) != 0) fail(zip_strerror(archive_.get()));
  if (entry.comp_method != ZIP_CM_STORE)
    JEBENA_ERROR << "Its entry " << Quoted(name)
                 << " is compressed, which is not supported. Use the file as it was first saved.";
  if (entry.size > num_bytes_) fail("Larger than the file");

  const std::unique_ptr<zip_file_t, int (*)(zip_file_t *)> file(
      zip_fopen_index(archive_.get(), entry.index, 0), zip_fclose);
  if (!file) fail(zip_strerror(archive_.get()));
  std::string bytes(entry.size, '\0');
  const Index count = zip_fread(file.get(), bytes.data(), bytes.size());
  char beyond = 0;  // libzip compares the checksum only once a read meets the end.
  const Index num_beyond = zip_fread(file.get(), &beyond, 1);
  if (count < 0 || num_beyond < 0) fail(zip_file_strerror(file.get()));
  if (count != Size(bytes) || num_beyond > 0) fail("Wrong length");
  return bytes;
}

}  // namespace jebena
