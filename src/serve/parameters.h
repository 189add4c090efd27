#pragma once

#include <istream>
#include <optional>
#include <string>
#include <vector>

#include "base/index.h"

namespace jebena {

// What a request asks for. Names that mean nothing here are passed over, since OpenAI's clients
// send some, such as "model" and "temperature". The functions throw an ApiError or a
// Poco::Exception.
struct Parameters {
  static constexpr Index kMaxFieldBytes = 1 << 16, kMaxHotwords = 1000;

  enum class Format { kJson, kText, kSrt, kVtt, kVerboseJson };

  // From a multipart form, which must have a file. `content_type` names its boundary, and
  // `expected_bytes` is only a hint.
  static Parameters OfForm(std::istream &body, const std::string &content_type,
                           Index expected_bytes);
  // From a URL's query.
  static Parameters OfQuery(const std::string &url);

  std::optional<std::string> audio;
  // Of the client's file name, only a harmless extension, which tells a format that has no header.
  std::string audio_name = "upload";
  Format format = Format::kJson;
  std::string language = "unknown";
  std::vector<std::string> hotwords;
  bool includes_subtitles = false;
  int sample_rate = 16000;  // Of a stream.

 private:
  void Set(std::string name, const std::string &value);
  void AddHotwords(const std::string &list);

  Index hotword_bytes_ = 0;
};

}  // namespace jebena
