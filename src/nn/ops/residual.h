#pragma once

#include "nn/ops/masks.h"

namespace jebena {

// x + keep branch, in the place of `branch` if nothing else holds it.
Tensor AddBranch(const Tensor &x, Tensor branch, const KeepMask &keep = {});

// before + keep scale (after - before).  scale: [channels].
Tensor Bypass(const Tensor &before, const Tensor &after, const Tensor &scale,
              const KeepMask &keep = {});

}  // namespace jebena
