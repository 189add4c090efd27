#pragma once

#include "tensor/tensor.h"

namespace jebena {

// Float32 [channels].
struct ChannelStatistics {
  Tensor mean, variance;
};

// weight (x - mean) / sqrt(variance + 1e-5) + bias, for each channel of x [frames, channels].
// In training, the statistics are those of all frames of the batch, and `running` moves a tenth of
// the way to them, unless there is just one frame or they are not finite. Otherwise it is used.
Tensor BatchNorm(const Tensor &x, const Tensor &weight, const Tensor &bias,
                 const ChannelStatistics &running, bool training);

}  // namespace jebena
