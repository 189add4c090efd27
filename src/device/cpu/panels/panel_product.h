#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "device/cpu/lookahead.h"

// The inner loops of products in int8 and in bfloat16, for each instruction set. All of these
// instructions multiply *words*: 4 bytes that hold consecutive terms of a sum, so four of int8 or
// two of bfloat16. Both factors come in lines of 16 words:
//  - a *panel* is 16 columns of the right factor, with a line for each word of the sum;
//  - a line of the left factor is one row's part of a *chunk*, which is 16 words of the sum.

namespace jebena {

constexpr Index kLineWords = 16;
constexpr Index kPanelCols = kLineWords;
constexpr Index kMaxPanelRows = 192;  // Of one PanelProduct.
// Sums are handed on for this many panels at a time, so that each row of the result gets several
// cache lines in a run. Their rows are an odd number of lines apart.
constexpr Index kGroupPanels = 4, kSumsStride = (kGroupPanels + 1) * kPanelCols;

// The left factor: [chunks, padded rows, kLineWords]. The last chunk ends in zeros, and the rows of
// padding may hold anything.
struct PackedRows {
  std::uint32_t *words;
  Index num_rows, num_words;

  Index NumChunks() const { return DivideRoundingUp(num_words, kLineWords); }
  // An odd number of lines, so that a row's lines fall into different sets of the cache.
  Index ChunkStride() const { return (RoundUp(num_rows, 16) + 1) * kLineWords; }
  Index NumBytes() const { return NumChunks() * ChunkStride() * 4; }
  std::uint32_t *Line(Index row, Index chunk) const {
    return words + chunk * ChunkStride() + row * kLineWords;
  }
};

// A few neighbouring panels.
struct Strip {
  Index first_panel, num_panels;
};

struct PanelProduct {
  PackedRows rows;
  // [num_panels, words_per_panel, kPanelCols]. In int8, the bytes obey Int8Matrix's limit on sums.
  const std::uint32_t *panels;
  Index num_panels, words_per_panel;
  const std::uint32_t *zeros;  // In int8, each row's byte that stands for 0.

  // What to fetch while a strip is multiplied by all rows.
  std::function<Lookahead(const Strip &)> ahead;
  // Takes a strip's sums, as floats or as 32-bit integers: [rows, kSumsStride].
  std::function<void(const Strip &, const void *sums)> finish;

  const std::uint32_t *Panel(Index index) const {
    return panels + index * words_per_panel * kPanelCols;
  }

  // A kernel's outer loop. multiply(strip, lookahead, sums) may fill `width` whole panels of sums,
  // and rows up to a multiple of 32.
  template <class Multiply>
  JEBENA_INLINE void ForEachStrip(Index width, const Multiply &multiply) const {
    alignas(64) std::uint32_t sums[kMaxPanelRows * kSumsStride];
    for (Index first = 0; first < num_panels; first += kGroupPanels) {
      const Index count = std::min(kGroupPanels, num_panels - first);
      for (Index i = 0; i < count; i += width) {
        const Strip strip{first + i, std::min(width, count - i)};
        multiply(strip, ahead(strip), sums + i * kPanelCols);
      }
      finish({first, count}, sums);
    }
  }
};

struct PanelKernel {
  const char *name;
  void (*multiply)(const PanelProduct &);
  Index min_rows = 0;   // With fewer it is right, but slower than the next kernel.
  Index word_step = 1;  // It needs panels of a multiple of this many words.
  // In int8, the rows' bytes are unsigned less this: 128 makes them signed.
  std::uint32_t input_offset = 0;
  // In int8, whether the sums are of (x - zero) w and not of x w.
  bool subtracts_zero = false;
};

// Those that this processor runs under the current vector set, the fastest first. The last needs no
// special instruction. The ones for int8 all give the same integers.
const std::vector<PanelKernel> &Int8Kernels();
const std::vector<PanelKernel> &Bfloat16Kernels();

// Whether products in bfloat16 have instructions of their own, and so are faster than in float32.
bool HasBfloat16Instructions();

}  // namespace jebena
