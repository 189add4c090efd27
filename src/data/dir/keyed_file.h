#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/index.h"

namespace jebena {

// A text table of "key value" lines in memory, in order and by key. A line takes about 60 bytes
// beyond its own, so that corpora of millions of utterances fit.
class KeyedFile {
 public:
  class Line {
   public:
    std::string_view Key() const { return {bytes_, static_cast<std::size_t>(key_size_)}; }
    std::string_view Value() const {
      return {bytes_ + key_size_, static_cast<std::size_t>(value_size_)};
    }
    Index Number() const { return number_; }  // From 1.
    std::string Text() const;

   private:
    friend class KeyedFile;
    const char *bytes_ = nullptr;
    int key_size_ = 0, value_size_ = 0;  // kMaxLineSize bounds them.
    Index number_ = 0;
  };

  // An empty table. `path` is for messages.
  explicit KeyedFile(std::string path = "") : path_(std::move(path)) {}
  static KeyedFile Read(const std::string &path);
  KeyedFile(KeyedFile &&) = default;
  KeyedFile &operator=(KeyedFile &&) = default;

  const std::string &Path() const { return path_; }
  // "PATH:LINE", to begin a message with.
  std::string Where(const Line &line) const;
  // The first line of each key, and the lines that repeat a key.
  const std::deque<Line> &Lines() const { return lines_; }
  const std::deque<Line> &Repeats() const { return repeats_; }
  // Null if no line has the key.
  const Line *Find(std::string_view key) const;

  void Add(std::string_view key, std::string_view value, Index number = 0);
  // The lines, but no repeats, in the byte order of their keys.
  std::vector<const Line *> Sorted() const;
  std::string ToSortedText() const;

 private:
  // With the hash at hand, a search visits no other key's line, which would miss the cache.
  struct Slot {
    std::uint64_t hash = 0;
    const Line *line = nullptr;
  };

  const char *Store(std::string_view key, std::string_view value);
  Index SlotOf(std::string_view key, std::uint64_t hash) const;
  void Grow();

  std::string path_;
  std::deque<std::vector<char>> blocks_;  // The lines' bytes, which never move.
  std::deque<Line> lines_, repeats_;
  std::vector<Slot> slots_{Slot()};  // A hash table, open and at most half full.
};

}  // namespace jebena
