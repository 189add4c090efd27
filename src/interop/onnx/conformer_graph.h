#pragma once

#include "interop/onnx/layers.h"
#include "model/network_config.h"

namespace jebena::to_onnx {

// The encoder of model/conformer.
Frames Conformer(const Module &root, const NetworkConfig &network, const Frames &features);

}  // namespace jebena::to_onnx
