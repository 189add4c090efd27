#include "data/dir/keyed_file.h"

#include <algorithm>
#include <functional>

#include "base/error.h"
#include "base/strings.h"
#include "io/text_lines.h"

namespace jebena {

std::string KeyedFile::Line::Text() const {
  return std::string(Key()).append(Value().empty() ? "" : " ").append(Value());
}

KeyedFile KeyedFile::Read(const std::string &path) {
  KeyedFile file(path);
  Input input = Input::FromPath(path);
  LineReader reader(&input);
  for (TextLine line; ReadTextLine(&reader, &line);) file.Add(line.key, line.value, line.number);
  return file;
}

std::string KeyedFile::Where(const Line &line) const {
  return path_ + ":" + NumberToText(line.Number());
}

const KeyedFile::Line *KeyedFile::Find(std::string_view key) const {
  return slots_[SlotOf(key, std::hash<std::string_view>()(key))].line;
}

// The slot that holds the key, or else the free one where it belongs.
Index KeyedFile::SlotOf(std::string_view key, std::uint64_t hash) const {
  const std::size_t mask = slots_.size() - 1;
  std::size_t i = hash & mask;
  while (slots_[i].line != nullptr && (slots_[i].hash != hash || slots_[i].line->Key() != key))
    i = (i + 1) & mask;
  return static_cast<Index>(i);
}

void KeyedFile::Grow() {
  for (const Slot &slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
    // No key is empty, so this finds a free slot.
    if (slot.line != nullptr) slots_[SlotOf("", slot.hash)] = slot;
  }
}

const char *KeyedFile::Store(std::string_view key, std::string_view value) {
  constexpr std::size_t kBlockSize = 1 << 16;
  const std::size_t size = key.size() + value.size();
  if (blocks_.empty() || blocks_.back().capacity() - blocks_.back().size() < size)
    blocks_.emplace_back().reserve(std::max(size, kBlockSize));
  std::vector<char> &block = blocks_.back();
  block.insert(block.end(), key.begin(), key.end());
  block.insert(block.end(), value.begin(), value.end());
  return block.data() + block.size() - size;
}

void KeyedFile::Add(std::string_view key, std::string_view value, Index number) {
  if (Size(key) + Size(value) + (value.empty() ? 0 : 1) > kMaxLineSize)
    JEBENA_ERROR << "The line of " << Quoted(key) << " in " << path_ << " would have more than "
                 << kMaxLineSize << " bytes, the limit.";
  Line line;
  line.bytes_ = Store(key, value);
  line.key_size_ = static_cast<int>(key.size());
  line.value_size_ = static_cast<int>(value.size());
  line.number_ = number;
  if (2 * Size(lines_) + 2 > Size(slots_)) Grow();
  const std::uint64_t hash = std::hash<std::string_view>()(key);
  if (Slot &slot = slots_[SlotOf(key, hash)]; slot.line == nullptr) {
    slot = {hash, &lines_.emplace_back(line)};
  } else {
    repeats_.push_back(line);
  }
}

std::vector<const KeyedFile::Line *> KeyedFile::Sorted() const {
  std::vector<const Line *> sorted;
  sorted.reserve(lines_.size());
  for (const Line &line : lines_) sorted.push_back(&line);
  std::sort(sorted.begin(), sorted.end(),
            [](const Line *a, const Line *b) { return a->Key() < b->Key(); });
  return sorted;
}

std::string KeyedFile::ToSortedText() const {
  std::string text;
  for (const Line *line : Sorted()) text.append(line->Text()).push_back('\n');
  return text;
}

}  // namespace jebena
