#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "base/line_reader.h"

namespace jebena {

// The objects of a JSON Lines file or of a JSON array, however laid out, one at a time.
class JsonRecords {
 public:
  static constexpr int kMaxDepth = 64;

  explicit JsonRecords(Input *input) : input_(input), lines_(input) {}

  // Finds the next object by its braces. False at the end. Throws if the file is no list of
  // objects.
  bool Next();
  // Throws if the object is not JSON, which does not keep Next() from going on.
  nlohmann::json Parse() const;
  // "NAME:LINE" of the object's start.
  const std::string &Where() const { return where_; }

 private:
  bool HasMore();
  bool SkipToObject();

  Input *input_;
  LineReader lines_;
  std::string line_, object_, where_;
  std::size_t position_ = 0;  // In line_.
  bool is_in_array_ = false;
};

}  // namespace jebena
