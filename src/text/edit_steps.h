#pragma once

#include <cstdint>
#include <vector>

// The alignment of two sequences with the fewest edits.
//
// The naive version fills a table: D(h, r), the edits that turn the first r items of the reference
// into the first h of the hypothesis, is the least of
//   D(h - 1, r) + 1                                   an insertion,
//   D(h, r - 1) + 1                                   a deletion,
//   D(h - 1, r - 1) + (0 if the items match, else 1)  a diagonal step,
// and then walks back from the last cell.
//
// Neighbouring cells differ by -1, 0 or 1, so two bits hold a difference, and a few operations on
// machine words give 64 cells (Myers, "A fast bit-vector algorithm for approximate string matching
// based on dynamic programming", 1999). The table is cut into square tiles, of which only the edges
// are kept. The walk back computes again the tiles that it crosses, so it finds the naive version's
// very path.

namespace jebena {

enum class EditStep : char { kInsertion, kDeletion, kDiagonal };

// Which step the walk back takes where several are as good. Kaldi's compute-wer prefers them in the
// order above, and its align-text in the opposite one.
enum class Ties { kAsComputeWer, kAsAlignText };

// Items are numbers below `num_kinds`. The steps are in the order of the sequences.
std::vector<EditStep> FindEditSteps(const std::vector<std::int32_t> &reference,
                                    const std::vector<std::int32_t> &hypothesis,
                                    std::int32_t num_kinds, Ties ties);

}  // namespace jebena
