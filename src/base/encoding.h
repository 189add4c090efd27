#pragma once

#include <string>
#include <string_view>

#include "base/byte_source.h"

namespace jebena {

class OptionSet;

// How the whole process reads text files. Every tool has this option.
struct EncodingOptions {
  std::string encoding = "UTF-8";  // Of a file with no byte-order mark.

  void Register(OptionSet *options);
  void Check() const;
  static EncodingOptions &Global();
};

struct ByteOrderMark {
  static constexpr Index kMaxSize = 4;

  const char *encoding = nullptr;  // Null if there is no mark.
  Index size = 0;

  static ByteOrderMark At(std::string_view start);
};

// Whether the name is one of UTF-8's.
bool IsUtf8(const std::string &encoding);

// `text` as UTF-8. It throws, with `name` and the line, at bytes that the encoding lacks.
// Input::DecodeText is the interface to use.
ByteSource Utf8Converter(const std::string &encoding, ByteSource text, const std::string &name);

}  // namespace jebena
