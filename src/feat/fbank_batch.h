#pragma once

#include <vector>

#include "base/random.h"
#include "feat/frame_stream.h"
#include "tensor/tensor.h"

namespace jebena {

// What Fbank computes, to within rounding, for a batch on any device. On a CPU, Fbank is faster.
// waves: mono, at the options' rate.  dither: a key for each wave, or none.
// result: float32 [frames, options.Dim()], packed.
Tensor ComputeFbankBatch(const FbankOptions &options, const std::vector<Wave> &waves,
                         const std::vector<RandomKey> &dither, Device &device);
// The same for some frames of each wave, without dither. Each span is an utterance of the result.
Tensor ComputeFbankOfSpans(const FbankOptions &options, const std::vector<const FrameSpan *> &spans,
                           Device &device);

// Whether training and decoding leave these features to this device. The host keeps those that it
// must check for overflow or that need a whole recording, and all with JEBENA_HOST_FEATURES=1.
bool ComputesFeatures(const DeviceTraits &device, const FbankOptions &options);

}  // namespace jebena
