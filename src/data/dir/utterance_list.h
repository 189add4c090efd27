#pragma once

#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "data/dir/segment.h"
#include "data/dir/string_column.h"

namespace jebena {

// In place of a channel's number: the mean of all.
inline constexpr int kMixedChannels = -1;

struct Utterance {
  std::string id;
  std::string speaker;  // The id, if no file gives one.
  std::string text;     // Words, separated by single spaces. May be empty.
  // Of its stored features, or else of its recording: a file, pipe or offset.
  std::string location;
  std::optional<Segment> segment{};  // Stored features are of the segment alone.
  // What a CTM calls its recording and channel: those of reco2file_and_channel, or else the id in
  // wav.scp, and A, B and so on for a chosen channel. `side` is empty for a mix.
  std::string recording{}, side{};
  int channel = kMixedChannels;  // Of the audio at `location`.
  // Whether mono audio counts as that channel, as when a command has picked one side of a call.
  bool may_be_extracted = false;
};

// Utterances by field, so that a field takes memory only where it is used, and a string that many
// share is stored once.
struct UtteranceColumns {
  struct Cut {
    Segment segment;
    int channel = kMixedChannels;
    bool has_segment = false, may_be_extracted = false;
  };

  Utterance Get(Index row) const;
  // `row` may be `count`, to add one.
  void Set(Index row, const Utterance &utterance);
  Cut &CutOf(Index row);
  // Removes the rows that are not marked.
  void Keep(const std::vector<bool> &is_kept);

  Index count = 0;
  StringColumn ids, texts, locations, sides;
  StringColumn speakers, recordings;  // Empty where they are the id.
  std::vector<Cut> cuts;              // May end early.
};

// A fixed list that gives its utterances by value. Copies share the contents.
class UtteranceList {
 public:
  class Iterator {
   public:
    using iterator_category = std::input_iterator_tag;
    using value_type = Utterance;
    using difference_type = Index;
    using pointer = void;
    using reference = Utterance;

    Iterator(const UtteranceColumns *columns, Index row) : columns_(columns), row_(row) {}
    Utterance operator*() const { return columns_->Get(row_); }
    Iterator &operator++() { return *this = {columns_, row_ + 1}; }
    bool operator==(const Iterator &other) const { return row_ == other.row_; }
    bool operator!=(const Iterator &other) const { return row_ != other.row_; }

   private:
    const UtteranceColumns *columns_;
    Index row_;
  };

  UtteranceList() : UtteranceList(UtteranceColumns()) {}
  explicit UtteranceList(UtteranceColumns columns)
      : columns_(std::make_shared<const UtteranceColumns>(std::move(columns))) {}

  std::size_t size() const { return columns_->count; }
  bool empty() const { return size() == 0; }
  Iterator begin() const { return {columns_.get(), 0}; }
  Iterator end() const { return {columns_.get(), columns_->count}; }
  Utterance operator[](Index u) const { return columns_->Get(u); }

  // Single fields, without a copy.
  const StringColumn &Ids() const { return columns_->ids; }
  std::string_view Id(Index u) const { return columns_->ids[u]; }
  std::string_view Text(Index u) const { return columns_->texts[u]; }
  std::string_view Location(Index u) const { return columns_->locations[u]; }
  std::optional<Segment> SegmentOf(Index u) const;

 private:
  std::shared_ptr<const UtteranceColumns> columns_;
};

}  // namespace jebena
