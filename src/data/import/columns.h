#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/import/manifest.h"

// What the columns of a table, or the keys of JSON objects, stand for.

namespace jebena {

enum class Field { kAudio, kText, kId, kSpeaker, kStart, kEnd, kDuration, kChannel, kTextFile };

// The option --columns, such as "audio=Clip,text=Words,speaker=": headers in place of the usual
// ones. An empty one leaves its field out.
class ColumnNames {
 public:
  explicit ColumnNames(const std::string &option);

  // Case, spaces and punctuation do not count.
  std::optional<Field> FieldOf(std::string_view header) const;
  const std::map<Field, std::string> &Given() const { return given_; }

 private:
  std::map<Field, std::string> given_;
};

class Columns {
 public:
  // Throws if there is no column for the audio or for a given name, or there are two for one field.
  Columns(std::vector<std::string> headers, const ColumnNames &names);

  const std::vector<std::string> &Headers() const { return headers_; }
  // The column of a field, from 0; -1 if there is none.
  Index Of(Field field) const;
  bool HasTranscript() const { return Of(Field::kText) >= 0 || Of(Field::kTextFile) >= 0; }
  // Which headers are taken for what, and which are ignored.
  std::string Describe() const;

  // `cells` may stop short of the optional columns. With `has_decimal_commas`, 1,500 means 1.5.
  ManifestEntry ToEntry(const std::vector<std::string> &cells, bool has_decimal_commas) const;

 private:
  std::string Cell(const std::vector<std::string> &cells, Field field) const;
  // Simplified; "" if there is none.
  std::string HeaderOf(Field field) const;
  void SetText(const std::vector<std::string> &cells, ManifestEntry *entry) const;
  void SetSegment(const std::vector<std::string> &cells, bool has_decimal_commas,
                  ManifestEntry *entry) const;
  ManifestEntry::Unit UnitOf(const Segment &times, double duration) const;

  std::vector<std::string> headers_;
  std::map<Field, Index> columns_;
};

// Whether it has two words in a row, or is in a script that may do without spaces. A label is not.
bool IsPhrase(std::string_view text);

// From seconds, mm:ss or hh:mm:ss, with a fraction after a point or a comma. Throws at anything
// else, and at the likes of 1,500 unless `has_decimal_commas`.
double ParseTime(std::string_view text, bool has_decimal_commas);

}  // namespace jebena
