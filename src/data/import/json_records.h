#pragma once

#include <nlohmann/json.hpp>
#include <set>
#include <string>

#include "data/import/source_corpus.h"

namespace jebena {

// The first object of a file, which shows its format.
struct JsonOutline {
  bool is_json = false;
  std::set<std::string> keys, inner_keys;  // Its own, and those of the objects that it holds.
  bool holds_only_objects = true;

  // Looks ahead. In a folder, only the usual extensions are tried.
  static JsonOutline Of(SourceFile *file, const SourceCorpus &corpus);
};

// Whether one of these keys stands for the field, and for a transcript or its file.
bool HasKeyFor(Field field, const std::set<std::string> &keys, const ColumnNames &names);
bool HasTranscriptKey(const std::set<std::string> &keys, const ColumnNames &names);

// The objects of a JSON Lines file or of a JSON array, however laid out, one at a time. With
// `are_keyed`, the file is one object, and they are its values.
class JsonRecords {
 public:
  static constexpr int kMaxDepth = 64;

  explicit JsonRecords(SourceFile *file, bool are_keyed = false)
      : file_(file), are_keyed_(are_keyed) {}

  // Finds the next object by its braces. False at the end. Throws if the file is no list of
  // objects.
  bool Next();
  // Throws if the object is not JSON, which does not keep Next() from going on.
  nlohmann::json Parse() const;
  // The object's, if they are keyed.
  std::string Key() const;
  // "NAME:LINE" of the object's start.
  const std::string &Where() const { return where_; }

 private:
  bool HasMore();
  bool SkipToObject();
  void ReadKey();

  SourceFile *file_;
  bool are_keyed_;
  std::string line_, key_, object_, where_;
  std::size_t position_ = 0;  // In line_.
  bool is_in_list_ = false;
};

// Null if it is absent.
const nlohmann::json &JsonMember(const nlohmann::json &object, const char *key);
// Throws for a value that is not as `expected`.
[[noreturn]] void RejectJson(const std::string &key, const char *expected,
                             const nlohmann::json &value);
// Of a string, a number or null.
std::string JsonAsText(const nlohmann::json &value, const std::string &key);

}  // namespace jebena
