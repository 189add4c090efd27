#include "serve/page.h"

namespace jebena {
namespace {

// CMake writes each of these as a string literal.
constexpr PageFile kPageFiles[] = {
    {
        "/",
        "text/html; charset=utf-8",
#include "index.html.inc"
    },
    {
        "/page.css",
        "text/css; charset=utf-8",
#include "page.css.inc"
    },
    {
        "/page.js",
        "text/javascript; charset=utf-8",
#include "page.js.inc"
    },
    {
        "/capture.js",
        "text/javascript; charset=utf-8",
#include "capture.js.inc"
    },
};

}  // namespace

const PageFile *FindPageFile(const std::string &path) {
  for (const PageFile &file : kPageFiles)
    if (path == file.path) return &file;
  return nullptr;
}

}  // namespace jebena
