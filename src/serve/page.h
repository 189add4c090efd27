#pragma once

#include <string>
#include <string_view>

namespace jebena {

struct PageFile {
  const char *path, *type;
  std::string_view text;
};

// A file of src/serve/page by its path in a URL, or null. They are compiled in, so no request ever
// names a file on disk.
const PageFile *FindPageFile(const std::string &path);

}  // namespace jebena
