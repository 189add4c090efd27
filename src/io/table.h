#pragma once

#include <map>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include "base/error.h"
#include "base/strings.h"
#include "io/codec.h"
#include "io/matrix_codec.h"
#include "io/table_sink.h"
#include "io/table_source.h"

// Kaldi's tables: objects under keys, in an archive ("ark:") or listed by a script ("scp:").

namespace jebena {

// Reads the object that a script line points to, such as "feats.ark:17". Any thread may call it.
template <class T>
T ReadObject(const std::string &location) {
  try {
    return Codec<T>::ReadAt(location);
  } catch (const Error &) {
    RethrowNaming(location);
  }
}

// Writes a file that holds one object and no key.
template <class T>
void WriteObject(const std::string &name, const T &value, bool binary = true) {
  std::string bytes;
  Codec<T>::Write(value, binary, &bytes);
  Output output(name, kFileKindOf<T>);
  output.Write(bytes);
  output.Close();
}

// Reads a table once, in order: for (const auto &[key, value] : TableReader<Matrix>(rspecifier)).
template <class T>
class TableReader {
 public:
  using Entry = std::pair<std::string, T>;
  struct End {};
  struct Iterator {
    TableReader *reader;
    bool is_valid;
    Entry &operator*() const { return reader->entry_; }
    void operator++() { is_valid = reader->Next(&reader->entry_); }
    bool operator!=(End /*end*/) const { return is_valid; }
  };

  explicit TableReader(const std::string &rspecifier) : source_(rspecifier, kIsLines) {}

  Iterator begin() { return {this, Next(&entry_)}; }  // NOLINT(readability-identifier-naming)
  End end() { return {}; }                            // NOLINT(readability-identifier-naming)

  // False at the end.
  bool Next(Entry *entry) {
    return source_.Next(&entry->first, [&] {
      if (source_.IsScript()) {
        entry->second = ReadObject<T>(source_.RestOfLine());
      } else if constexpr (kIsLines) {
        entry->second = SplitWords(source_.RestOfLine());
      } else {
        entry->second = Codec<T>::Read(source_.Archive());
      }
    });
  }

  // The file, and the line if it has lines, of the entry last read.
  std::string Where() const { return source_.Where(); }
  Index NumSkipped() const { return source_.NumSkipped(); }

 private:
  static constexpr bool kIsLines = std::is_same_v<T, Tokens>;

  TableSource source_;
  Entry entry_;
};

// A whole table in memory, for look-ups. A repeated key is an error.
template <class T>
std::map<std::string, T> ReadTable(const std::string &rspecifier) {
  std::map<std::string, T> table;
  TableReader<T> reader(rspecifier);
  for (auto &[key, value] : reader) {
    if (!table.emplace(key, std::move(value)).second)
      JEBENA_ERROR << reader.Where() << ": The id " << Quoted(key) << " appears twice.";
  }
  return table;
}

// A table of "ID word" lines, such as utt2spk. An empty one is an error.
std::map<std::string, std::string> ReadWordTable(const std::string &rspecifier);

// Writes a table. An archive and its script appear together at Close(), or not at all.
template <class T>
class TableWriter {
 public:
  explicit TableWriter(const std::string &wspecifier, FileKind kind = kFileKindOf<T>)
      : sink_(wspecifier, kind) {}

  void Write(const std::string &key, const T &value) {
    bytes_.clear();
    Codec<T>::Write(value, sink_.IsBinary(), &bytes_);
    sink_.Write(key, bytes_);
  }

  // As for Output: to make several tables appear together, Finish() each and then Close() each.
  void Finish() { sink_.Finish(); }
  void Close() { sink_.Close(); }

 private:
  TableSink sink_;
  std::string bytes_;
};

}  // namespace jebena
