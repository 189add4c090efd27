#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <unordered_map>

#include "segment/labelling.h"
#include "segment/record_log.h"

namespace jebena {

// What a run has done, for the next one to go on from: the labelling of each finished recording,
// and the pieces of the one under way. A key stands for all that a recording's labelling depends
// on. It is only a cache, so another release ignores it.
class Journal {
 public:
  using Key = std::uint64_t;

  // Makes the folder if need be.
  explicit Journal(const std::string &folder);

  bool IsFinished(Key key) const { return finished_places_.count(key) > 0; }
  Labelling Finished(Key key) const;
  // Also forgets the pieces.
  void AddFinished(Key key, const Labelling &labelling);

  std::optional<Key> UnderWay() const { return under_way_; }
  void ReplayPieces(const std::function<void(const HeardPiece &)> &take) const;
  // A piece of another recording replaces those so far.
  void AddPiece(Key key, const HeardPiece &piece);

 private:
  RecordLog finished_, pieces_;
  std::unordered_map<Key, Index> finished_places_;
  std::optional<Key> under_way_;
};

}  // namespace jebena
