#pragma once

#include "interop/onnx/layers.h"
#include "model/model.h"

// sherpa-onnx computes Kaldi's filterbank of samples in [-1, 1], with icefall's settings. All that
// the model does otherwise, or afterwards, has to be in the graph.
namespace jebena::to_onnx {

// Throws unless the model's features can be made from sherpa-onnx's. With `any_band`, the caller of
// sherpa-onnx is trusted to set the lowest and highest frequencies.
void CheckFeatures(const FeatureConfig &features, bool any_band);

// From sherpa-onnx's filterbank to the network's input, with as many frames. In a stream, the first
// and last DeltaReach() frames lack their context, but for the stream's very first.
Value NetworkInput(const Model &model, const Frames &filterbank, bool is_stream);
Index DeltaReach(const Model &model);

}  // namespace jebena::to_onnx
