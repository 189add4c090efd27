#pragma once

#include "device/cpu/panels/panel_product.h"

// Rounds factors to bfloat16 in the order that panel_product.h describes. They may be stored in
// float32 or bfloat16, and be transposed.

namespace jebena {

constexpr Index kBfloat16ChunkTerms = 2 * kLineWords;

// With the terms padded to whole chunks.
constexpr Index Bfloat16WordsPerPanel(Index num_terms) {
  return RoundUp(num_terms, kBfloat16ChunkTerms) / 2;
}

// a: [some rows, terms], which become the rows of `to` from `first_row` on.
void PackBfloat16Rows(const MatrixRef &a, const PackedRows &to, Index first_row = 0);

// b: [terms, columns]. The padding of both is filled with zeros.
void PackBfloat16Panels(const MatrixRef &b, std::uint32_t *panels);

}  // namespace jebena
