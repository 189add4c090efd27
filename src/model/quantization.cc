#include "model/quantization.h"

#include <fmt/format.h>

#include <filesystem>

#include "base/input.h"
#include "base/overwrite.h"
#include "base/strings.h"
#include "device/linear_product.h"
#include "model/model.h"
#include "model/tensor_file.h"

namespace jebena {
namespace {

bool IsWorthQuantizing(const ParameterRequest &request) {
  // In a narrower layer, rounding the inputs and scaling the outputs cost what the integers save.
  constexpr Index kMinSide = 32;
  const Shape &shape = request.shape;
  const bool is_matrix = Size(shape) >= 2 && NumElementsOf(shape) == shape[0] * shape[1];
  if (!is_matrix || !EndsWith(request.name, ".weight")) return false;
  // Its rows are only looked up, so it would lose precision and gain no speed.
  if (EndsWith(request.name, "embedding.weight")) return false;
  // This weight's product is cached, so quantising saves only memory, and only if it is large.
  if (EndsWith(request.name, "linear_pos.weight")) return NumElementsOf(shape) >= 1 << 20;
  return shape[0] >= kMinSide && shape[1] >= kMinSide && shape[1] <= Int8Matrix::kMaxInputs;
}

Index NumQuantized(const Network &network) {
  Index count = 0;
  for (const NamedTensor &parameter : network.store.parameters)
    if (parameter.tensor.AsInt8() != nullptr) count += parameter.tensor.NumElements();
  return count;
}

}  // namespace

Tensor ConstantParameter(Device &device, const ParameterRequest &request,
                         const std::shared_ptr<const float> &values, bool int8) {
  const Shape &shape = request.shape;
  const bool bf16 = device.IsHost() && device.ProductType() == ElementType::kBfloat16;
  if (!(int8 || bf16) || !IsWorthQuantizing(request))
    return Tensor::Constant(device, shape, values);
  return Tensor::Constant(
      device, shape,
      int8 ? PackedWeight{Int8Matrix::Quantize(values.get(), shape[0], shape[1])}
           : PackedWeight{Bfloat16Matrix::Round(values.get(), shape[0], shape[1])});
}

Tensor ConstantParameter(Device &device, const ParameterRequest &request, std::vector<float> values,
                         bool int8) {
  JEBENA_CHECK_EQ(Size(values), NumElementsOf(request.shape));
  const auto kept = std::make_shared<std::vector<float>>(std::move(values));
  return ConstantParameter(device, request, std::shared_ptr<const float>(kept, kept->data()), int8);
}

ParameterSource AsConstants(const ParameterSource &source, bool int8) {
  ParameterSource constants;
  constants.constant = [source, int8](Device &device, const ParameterRequest &request) {
    return ConstantParameter(device, request, source(request), int8);
  };
  return constants;
}

Network Quantized(const Network &network) {
  Index next = 0;  // The same configuration asks for its parameters in the same order.
  const ParameterSource copies = [&](const ParameterRequest &) {
    return network.store.parameters[next++].tensor.ToHost();
  };
  Network copy(CpuDevice(), network.config, AsConstants(copies, /*int8=*/true));
  copy.bigram = network.bigram;
  return copy;
}

std::string DescribeWeights(const Network &network) {
  const Index count = NumQuantized(network);
  if (count == 0) return "float32";
  return fmt::format("int8 ({:.1f}% of the parameters; the rest are float32)",
                     100.0 * count / network.NumParameters());
}

namespace {

// Weights in float32 cannot be had back from any quantised model.
void CheckReplacesNoFloatModel(const std::string &path) {
  if (OverwriteOptions::Global().overwrite || !std::filesystem::is_regular_file(path)) return;
  CheckIsNoInput(path);
  const OutputInspection inspection;
  if (KindOfFile(Input::FromPath(path).Peek(kFileKindHeadSize)) == FileKind::kModel &&
      !IsQuantized(SafetensorsReader(path)))
    JEBENA_ERROR << "Refusing to replace " << path << ", which holds a model in float32. Give the "
                 << "output another name, or give --overwrite.";
}

}  // namespace

void QuantizeModel(const std::string &model_path, const std::string &output_path) {
  const Model model = Model::LoadForInference(model_path, {"cpu", 0, "int8"});
  if (model.is_from_quantized_file) JEBENA_ERROR << model_path << " is quantised already.";
  if (NumQuantized(model.network) == 0)
    JEBENA_ERROR << model_path << " has no layer wide enough to gain from int8. Use it as it is.";
  CheckReplacesNoFloatModel(output_path);
  model.Save(output_path);
  JEBENA_LOG << "Wrote " << output_path << " in " << DescribeWeights(model.network) << ".";
}

}  // namespace jebena
