#pragma once

#include <vector>

#include "base/random.h"
#include "search/hypothesis.h"

namespace jebena {

// A prefix tree of the token sequences of one utterance's search, so that extending or comparing
// hypotheses takes no time that grows with their length.
class PathTree {
 public:
  using Path = Index;
  static constexpr Path kEmpty = 0;

  Path Extend(Path path, Index token, Index frame, float confidence, Index duration);
  // The same path, in which the last token has at least this confidence.
  Path Confirm(Path path, float confidence);

  // A 64-bit hash of the tokens, whatever their frames. The second form is that of a path that
  // Extend would make.
  using TokenHash = std::uint64_t;
  TokenHash HashOf(Path path) const { return nodes_[path].token_hash; }
  TokenHash HashOf(Path path, Index token) const { return RandomKey(HashOf(path)).Bits(token); }

  Index Length(Path path) const { return nodes_[path].length; }
  // Blank for the empty path.
  Index LastToken(Path path) const { return nodes_[path].token; }
  // Its first `length` tokens, or all if it has fewer.
  Path Prefix(Path path, Index length) const;
  // The tokens after the first `num_skipped`.
  Hypothesis Trace(Path path, Index num_skipped) const;

  // Whether the tree has doubled in size since the last garbage collection.
  bool NeedsGarbageCollection() const { return Size(nodes_) > 2 * num_collected_ + (1 << 12); }
  // Forgets all but these paths, which get new numbers, and their first `num_forgotten` tokens too.
  // Lengths and hashes do not change.
  void CollectGarbage(const std::vector<Path *> &paths, Index num_forgotten);

 private:
  struct Node {
    Path parent = kEmpty;
    Index token = 0, frame = 0, length = 0;
    TokenHash token_hash = 0;
    float confidence = 0;
    int duration = -1;  // As for Hypothesis::Add.
  };
  std::vector<Node> nodes_ = std::vector<Node>(1);  // Each comes after its parent.
  Index num_collected_ = 0;
};

}  // namespace jebena
