#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/dir/keyed_file.h"
#include "data/dir/segment.h"
#include "data/dir/table_kind.h"

namespace jebena {

// All of a data directory's files as they stand, faults included, for the tools that check and
// rearrange directories. Training and decoding use DataDir.
struct DataTables {
  std::string path;
  std::map<std::string, KeyedFile, std::less<>> tables;  // By the name of their TableKind.
  std::map<std::string, std::string> settings;           // The bytes of the kSettingsFiles.

  // A table that cannot be read is left out, and `on_error` is given its name and the message.
  static DataTables Read(
      const std::string &path,
      const std::function<void(const std::string &, const std::string &)> &on_error);

  // Null if there is no such table.
  const KeyedFile *Find(std::string_view name) const;
  // Adds an empty one if need be.
  KeyedFile &Table(const std::string &name);
  // The table that says which utterances there are: segments, or else wav.scp, or else feats.scp.
  const KeyedFile *Listing() const;

  // The table that gives utterances their recordings or speakers. Null if there is none.
  const KeyedFile *OwnersTable(Subject subject) const;

  // The utterance's recording or speaker, which is the utterance itself where no line gives one.
  std::string_view IdOf(Subject subject, std::string_view utterance) const;
  // The different ids that IdOf gives for the listed utterances.
  Index Count(Subject subject) const;
  // The value in a table, of a line that exists and is valid.
  std::optional<std::string_view> ValueOf(std::string_view table, std::string_view key) const;
  // The whole recording if there are no segments; nothing if the line is absent or malformed.
  std::optional<Segment> SegmentOf(std::string_view utterance) const;
  // From segments, utt2dur or reco2dur.
  std::optional<double> SecondsOf(std::string_view utterance) const;

  // These utterances, with their recordings and speakers.
  DataTables Select(const std::vector<std::string_view> &utterances) const;

  // Writes sorted UTF-8 tables, always with utt2spk and a spk2utt made from it. Tables and settings
  // that the directory had besides are removed. If anything that was there changes, all of it is
  // first copied to a new folder within, whose path is returned; otherwise "" is. New files and
  // copies keep the permissions of the old.
  std::string Write(const std::string &directory) const;
};

// Also true of a link that leads nowhere, as to a disk that is not mounted. Such a table must not
// pass for one that the directory does without.
bool HasEntry(const std::string &path);

// Throws, unless --overwrite is given, if writing `directory` would change one of the `sources`.
void CheckSparesSources(const std::string &directory, const std::vector<std::string> &sources);
// Likewise if one of its tables is any file that the tool has read.
void CheckSparesInputs(const std::string &directory);

// Throws unless `path` is a directory. Returns it without final slashes.
std::string CheckedDataDirPath(std::string path);

// Reads one of a directory's tables, and throws at a malformed line or a repeated id.
KeyedFile ReadValidTable(const std::string &directory, const std::string &name);

// The utt2spk that a spk2utt implies, with its path and line numbers.
KeyedFile InvertSpk2Utt(const KeyedFile &spk2utt);

}  // namespace jebena
