#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "data/dir/keyed_file.h"

namespace jebena {

// What the ids of a table name.
enum class Subject { kUtterance, kRecording, kSpeaker };

// One of the tables that a data directory may hold.
struct TableKind {
  const char *name;
  Subject subject;
  const char *expected;  // The form of a line, for messages.
  bool (*is_valid)(std::string_view value);
  bool may_be_partial = false;  // Whether ids may go without a line.

  // Whether it is optional information, without which an utterance is still usable.
  bool IsDescriptive() const;

  static const std::vector<TableKind> &All();
  static const TableKind &Named(std::string_view name);

  // Messages, with the file and line, for a line that is not valid and for one that repeats an id.
  std::string DescribeMalformed(const KeyedFile &file, const KeyedFile::Line &line) const;
  static std::string DescribeRepeat(const KeyedFile &file, const KeyedFile::Line &line);
};

// To end a message about a fault in a table with.
inline constexpr char kRepairAdvice[] =
    " validate-data-dir lists all such faults, and fix-data-dir drops what they affect.";

// Files that say how a directory's tables were made, and so travel with them.
inline constexpr std::array<const char *, 3> kSettingsFiles = {"feats.conf", "frame_shift",
                                                               "normalization.conf"};

}  // namespace jebena
