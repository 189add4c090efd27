#pragma once

#include <vector>

#include "base/random.h"
#include "search/hypothesis.h"

namespace jebena {

// The token sequences of one utterance's search, sharing their beginnings, so that extending or
// comparing hypotheses takes no time that grows with their length.
class PathTree {
 public:
  using Path = Index;
  static constexpr Path kEmpty = 0;

  Path Extend(Path path, Index token, Index frame, float confidence, Index duration);
  // The same path, in which the last token has at least this confidence.
  Path Confirm(Path path, float confidence);

  // A 64-bit hash of the tokens, whatever their frames. The second form is that of a path that
  // Extend would make.
  using Spelling = std::uint64_t;
  Spelling SpellingOf(Path path) const { return nodes_[path].spelling; }
  Spelling SpellingOf(Path path, Index token) const {
    return RandomKey(SpellingOf(path)).Bits(token);
  }

  Index Length(Path path) const { return nodes_[path].length; }
  // Blank for the empty path.
  Index LastToken(Path path) const { return nodes_[path].token; }
  // Its first `length` tokens, or all if it has fewer.
  Path Beginning(Path path, Index length) const;
  // The tokens after the first `num_skipped`.
  Hypothesis Trace(Path path, Index num_skipped) const;

  // Whether it has doubled since the last Collect.
  bool IsCrowded() const { return Size(nodes_) > 2 * num_collected_ + (1 << 12); }
  // Forgets all but these paths, which get new numbers, and their first `num_forgotten` tokens too.
  // Lengths and spellings stay.
  void Collect(const std::vector<Path *> &paths, Index num_forgotten);

 private:
  struct Node {
    Path parent;
    Index token, frame, length;
    Spelling spelling;
    float confidence;
    int duration;  // As for Hypothesis::Add.
  };
  std::vector<Node> nodes_{{kEmpty, 0, 0, 0, 0, 0, -1}};  // Each comes after its parent.
  Index num_collected_ = 0;
};

}  // namespace jebena
