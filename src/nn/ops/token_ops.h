#pragma once

#include "tensor/tensor.h"

namespace jebena {

// Row tokens(i) of the table [vocabulary, channels] for each i, or zeros where that is negative.
// tokens: int64 [rows], with a layout; the caller has checked them against the vocabulary.
Tensor Embed(const Tensor &tokens, const Tensor &table);

// Mixes each row with the n - 1 before it in its utterance, within groups of g channels:
// y(t, o) = sum over i < g and m < n of weight(o, i, m) x(t + m - n + 1, g (o / g) + i).
// weight: [channels, g, n].
Tensor GroupedCausalConv(const Tensor &x, const Tensor &weight);

}  // namespace jebena
