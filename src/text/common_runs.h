#pragma once

#include <cstdint>
#include <vector>

#include "base/index.h"

// What two long sequences have in common, in order, where either may have whole passages of its
// own.
//
// The fewest edits are the wrong aim for that: against a whole book, they would find a chapter's
// words scattered over all its pages. Here a match earns 1, and each break between two runs of
// matches has a price. The naive version fills a table of both lengths for the best score. So it is
// used only between anchors, which are phrases that occur once in each sequence, as in patience
// diff. That takes linear time. Sequences that repeat themselves have no such phrase, and are
// anchored by the long runs of the fewest edits.

namespace jebena {

struct MatchedSequence {
  std::vector<std::int32_t> items;  // Numbers from 0.
  // Whether a passage may well begin at each item, as after a pause. That decides between equals.
  std::vector<bool> follows_break;
};

// Items a..a+length-1 of one sequence equal b..b+length-1 of the other.
struct CommonRun {
  Index a, b, length;
};

// In order. Runs that are so short and lonely that chance explains them are left out.
std::vector<CommonRun> FindCommonRuns(const MatchedSequence &a, const MatchedSequence &b);

}  // namespace jebena
