#pragma once

#include <memory>
#include <string>
#include <vector>

#include "model/network.h"

// Which of a network's parameters are held in low precision. docs/decoding.md has the measurements.

namespace jebena {

// A parameter for inference. With `int8`, or on a CPU with products in bf16, it is packed in that
// precision if it is the weight of a linear layer that gains by it. The values must be finite.
Tensor ConstantParameter(Device &device, const ParameterRequest &request,
                         const std::shared_ptr<const float> &values, bool int8);
Tensor ConstantParameter(Device &device, const ParameterRequest &request, std::vector<float> values,
                         bool int8);

// The source's values, through ConstantParameter.
ParameterSource AsConstants(const ParameterSource &source, bool int8);

// A copy on the CPU, for inference.
Network Quantized(const Network &network);

// "float32", or how much is int8.
std::string DescribeWeights(const Network &network);

// Writes the model with its linear layers in int8. Throws if there is nothing to quantise.
void QuantizeModel(const std::string &model_path, const std::string &output_path);

}  // namespace jebena
