#pragma once

#include "interop/onnx/layers.h"
#include "interop/onnx/stream_states.h"
#include "model/network_config.h"

namespace jebena::to_onnx {

// The encoder of model/zipformer, for whole utterances or, given `stream`, for a chunk. Then the
// features are those of the chunk and its look-ahead, after ZipformerHistoryRows() earlier ones.
Frames Zipformer(const Module &root, const NetworkConfig &network, const Frames &features,
                 StreamStates *stream = nullptr);

// The rows of features that give ConvNeXt its left context.
Index ZipformerHistoryRows(const ZipformerConfig &config);

}  // namespace jebena::to_onnx
