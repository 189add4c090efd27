#pragma once

#include <vector>

#include "loss/prune_windows.h"

namespace jebena {

// The columns of a cell's scores and occupancies. Those of the durations follow.
enum TdtColumn : Index { kTdtBlank, kTdtLabel, kTdtFirstDuration };

struct TdtLatticeSums {
  Tensor losses;  // float32 [utterances]; +infinity if there is no path.
  // float32, shaped like the scores: the probability that a path leaves the cell by an arc that
  // takes this score, which is -d loss / d score.
  Tensor occupancies;
};

// Sums the paths of a token-and-duration transducer (Xu et al., ICML 2023, Section 3). A label
// leads from (t, u) to (t + d, u + 1) for each duration d, and a blank to (t + d, u) for each
// d > 0. An arc has the scores of its token and its duration. A path starts at (0, 0), and ends
// with a blank that lands exactly on (T, U). With no durations it is the plain transducer, whose
// labels take no frame and whose blanks take one.
// scores: float32 [cells, 2 + durations], log-probabilities.  cells: from PruneWindows::Full.
TdtLatticeSums SumTdtLattice(const Tensor &scores, const PruneWindows &cells,
                             const std::vector<Index> &durations);

}  // namespace jebena
