#pragma once

#include <deque>
#include <string_view>
#include <vector>

#include "base/index.h"

namespace jebena {

// A string for each row, at 12 bytes beyond its own. Rows that were never set are empty.
class StringColumn {
 public:
  StringColumn() = default;
  StringColumn(StringColumn &&) = default;
  StringColumn &operator=(StringColumn &&) = default;

  // Valid as long as the column.
  std::string_view operator[](Index row) const;
  // The bytes that a row had before are not freed.
  void Set(Index row, std::string_view value);
  // Gives `row` the string of `other`, without a copy.
  void Share(Index row, Index other);
  // Removes the rows that are not marked.
  void Keep(const std::vector<bool> &is_kept);

 private:
  const char *&StartOf(Index row);

  std::deque<std::vector<char>> blocks_;  // Each string's length and bytes, which never move.
  std::vector<const char *> starts_;
};

// Finds the first row of a column that holds a string.
class ColumnIndex {
 public:
  // Covers no row yet. The column must outlive it.
  explicit ColumnIndex(const StringColumn *column) : column_(*column) {}

  // Covers this row too, unless an earlier one has its string. Returns the first row that has.
  Index Add(Index row);
  // -1 if there is none.
  Index Find(std::string_view value) const { return slots_[SlotOf(value)]; }

 private:
  Index SlotOf(std::string_view value) const;

  const StringColumn &column_;
  std::vector<Index> slots_{-1};  // A hash table of rows, open and at most half full.
  Index count_ = 0;
};

// Removes the items that are not marked. `items` may be the shorter.
template <class Item>
void KeepMarked(const std::vector<bool> &is_kept, std::vector<Item> *items) {
  Index count = 0;
  for (Index i = 0; i < Size(*items); ++i) {
    if (is_kept[i]) (*items)[count++] = (*items)[i];
  }
  items->resize(count);
}

}  // namespace jebena
