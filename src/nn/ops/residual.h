#pragma once

#include "tensor/tensor.h"

// `keep` is a mask of one column (masks.h) that switches an utterance's branch off.

namespace jebena {

// x + keep branch, in the place of `branch` if nothing else holds it.
Tensor AddBranch(const Tensor &x, Tensor branch, const Tensor &keep = {});

// before + keep scale (after - before).  scale: [channels].
Tensor Bypass(const Tensor &before, const Tensor &after, const Tensor &scale,
              const Tensor &keep = {});

}  // namespace jebena
