#include "data/dir/string_column.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>
#include <utility>

namespace jebena {
namespace {

using Length = std::uint32_t;  // kMaxLineSize bounds it.

}  // namespace

std::string_view StringColumn::operator[](Index row) const {
  if (row >= Size(starts_) || starts_[row] == nullptr) return {};
  Length length = 0;
  std::memcpy(&length, starts_[row], sizeof length);
  return {starts_[row] + sizeof length, length};
}

const char *&StringColumn::StartOf(Index row) {
  if (row >= Size(starts_)) starts_.resize(row + 1);
  return starts_[row];
}

void StringColumn::Set(Index row, std::string_view value) {
  if (value == (*this)[row]) return;
  // Speakers and recordings come in runs.
  if (row > 0 && value == (*this)[row - 1]) return Share(row, row - 1);
  constexpr std::size_t kBlockSize = 1 << 16;
  const auto length = static_cast<Length>(value.size());
  const std::size_t size = sizeof length + length;
  if (blocks_.empty() || blocks_.back().capacity() - blocks_.back().size() < size)
    blocks_.emplace_back().reserve(std::max(size, kBlockSize));
  std::vector<char> &block = blocks_.back();
  block.resize(block.size() + size);
  char *start = block.data() + block.size() - size;
  std::memcpy(start, &length, sizeof length);
  std::copy(value.begin(), value.end(), start + sizeof length);
  StartOf(row) = start;
}

void StringColumn::Share(Index row, Index other) {
  const char *start = StartOf(other);
  StartOf(row) = start;
}

void StringColumn::Keep(const std::vector<bool> &is_kept) { KeepMarked(is_kept, &starts_); }

Index ColumnIndex::Add(Index row) {
  if (2 * count_ + 2 > Size(slots_)) {
    for (const Index old : std::exchange(slots_, std::vector<Index>(2 * slots_.size(), -1))) {
      if (old >= 0) slots_[SlotOf(column_[old])] = old;
    }
  }
  Index &slot = slots_[SlotOf(column_[row])];
  if (slot < 0) {
    slot = row;
    ++count_;
  }
  return slot;
}

// The slot that holds the string's row, or else the free one where it belongs.
Index ColumnIndex::SlotOf(std::string_view value) const {
  const std::size_t mask = slots_.size() - 1;
  std::size_t i = std::hash<std::string_view>()(value) & mask;
  while (slots_[i] >= 0 && column_[slots_[i]] != value) i = (i + 1) & mask;
  return static_cast<Index>(i);
}

}  // namespace jebena
