#include "model/tensor_file.h"

#include <algorithm>
#include <limits>
#include <tuple>

#include "base/strings.h"
#include "device/linear_product.h"
#include "io/wild_values.h"
#include "model/quantization.h"

namespace jebena {
namespace {

constexpr char kScaleSuffix[] = "_scale", kSumSuffix[] = "_sum";

void CheckShape(const SafetensorsReader &file, const std::string &name, const Shape &shape) {
  if (file.Shape(name) != shape)
    JEBENA_ERROR << file.Path() << " is damaged: the tensor " << name << " has the shape "
                 << ShapeText(file.Shape(name)) << ", not " << ShapeText(shape) << ".";
}

template <class Element>
std::shared_ptr<const Element> MapShaped(const SafetensorsReader &file, const std::string &name,
                                         const Shape &shape) {
  CheckShape(file, name, shape);
  return file.Map<Element>(name);
}

std::shared_ptr<const float> MapFinite(const SafetensorsReader &file, const std::string &name,
                                       const Shape &shape) {
  auto mapped = MapShaped<float>(file, name, shape);
  if (!file.Get(name).is_known_finite &&
      FindWildValue(mapped.get(), NumElementsOf(shape), std::numeric_limits<float>::max()) >= 0)
    JEBENA_ERROR << file.Path() << " is damaged: the tensor " << name << " is not finite.";
  return mapped;
}

bool IsInt8(const SafetensorsReader &file, const std::string &name) {
  return file.Get(name).type == StoredType::kI8;
}

Int8Matrix MapInt8(const SafetensorsReader &file, const ParameterRequest &request) {
  const Shape &shape = request.shape;
  if (Size(shape) < 2 || shape[0] == 0)
    JEBENA_ERROR << file.Path() << " is damaged: the tensor " << request.name
                 << " is no matrix, but is quantised.";
  const Int8Matrix sizes{shape[0], NumElementsOf(shape) / shape[0]};
  const auto values = MapShaped<std::int8_t>(file, request.name, sizes.PackedShape());
  const auto scales = MapFinite(file, request.name + kScaleSuffix, {sizes.PaddedOutputs()});
  const auto sums =
      MapShaped<std::int32_t>(file, request.name + kSumSuffix, {sizes.PaddedOutputs()});
  std::tuple owners(values, scales, sums);
  return {sizes.num_outputs, sizes.num_inputs,
          values.get(),      scales.get(),
          sums.get(),        std::make_shared<decltype(owners)>(std::move(owners))};
}

void AddInt8(const std::string &name, const Int8Matrix &matrix, SafetensorsWriter *file) {
  const auto add = [&](const std::string &suffix, const Shape &shape, const auto *values) {
    file->Add(name + suffix, shape, std::vector(values, values + NumElementsOf(shape)));
  };
  add("", matrix.PackedShape(), matrix.values);
  add(kScaleSuffix, {matrix.PaddedOutputs()}, matrix.scales);
  add(kSumSuffix, {matrix.PaddedOutputs()}, matrix.sums);
}

// Calls visit with a value of the tensor's element type.
template <class Visit>
void WithElementType(const Tensor &tensor, Visit visit) {
  if (tensor.Type() == ElementType::kFloat64) return visit(double{});
  if (tensor.Type() == ElementType::kInt64) return visit(Index{});
  visit(float{});
}

}  // namespace

void FileFormat::Stamp(SafetensorsWriter *file) const {
  file->SetMetadata("format", name);
  file->SetMetadata("format_version", std::to_string(version));
}

int FileFormat::Check(const SafetensorsReader &file) const {
  const auto format = file.Metadata().find("format");
  if (format == file.Metadata().end() || format->second != name)
    JEBENA_ERROR << file.Path() << " is not a " << name << " file"
                 << (format == file.Metadata().end() ? "" : ", but " + Quoted(format->second))
                 << ".";
  const std::string &text = file.Metadata("format_version");
  const int found = ParseNumber<int>(text).value_or(0);
  if (found < 1 || found > version)
    JEBENA_ERROR << file.Path() << " has the format version " << Quoted(text)
                 << ", but this release reads up to " << version
                 << ". Use a later release of Jebena.";
  return found;
}

void AddTensors(const std::vector<NamedTensor> &tensors, const std::string &prefix,
                SafetensorsWriter *file) {
  for (const NamedTensor &named : tensors) {
    if (const Int8Matrix *matrix = named.tensor.AsInt8()) {
      AddInt8(prefix + named.name, *matrix, file);
      continue;
    }
    WithElementType(named.tensor, [&](auto element) {
      file->Add(prefix + named.name, named.tensor.GetShape(),
                named.tensor.ToHost<decltype(element)>());
    });
  }
}

void LendTensors(const std::vector<NamedTensor> &tensors, const std::string &prefix,
                 SafetensorsWriter *file) {
  for (const NamedTensor &named : tensors) {
    const Tensor &tensor = named.tensor;
    if (!tensor.GetDevice().IsHost() || tensor.AsInt8() != nullptr) {
      AddTensors({named}, prefix, file);
      continue;
    }
    WithElementType(tensor, [&](auto element) {
      file->Add(prefix + named.name, tensor.GetShape(), tensor.Data<decltype(element)>());
    });
  }
}

void ReadTensors(const SafetensorsReader &file, const std::string &prefix,
                 const std::vector<NamedTensor> &tensors) {
  for (const NamedTensor &named : tensors) {
    CheckShape(file, prefix + named.name, named.tensor.GetShape());
    WithElementType(named.tensor, [&](auto element) {
      named.tensor.Upload(file.Read<decltype(element)>(prefix + named.name));
    });
  }
}

void AddBytes(const std::string &name, const std::string &bytes, SafetensorsWriter *file) {
  file->Add(name, {Size(bytes)}, std::vector<std::uint8_t>(bytes.begin(), bytes.end()));
}

std::string ReadBytes(const SafetensorsReader &file, const std::string &name) {
  const StoredTensor &stored = file.Get(name);
  return {static_cast<const char *>(stored.data), static_cast<std::size_t>(stored.NumBytes())};
}

TokenBigram ReadBigram(const SafetensorsReader &file, const NetworkConfig &config) {
  TokenBigram bigram{file.Read<float>("bigram.unigram"), file.Read<float>("bigram.backoff"),
                     file.Read<Index>("bigram.row_offsets"), file.Read<Index>("bigram.columns"),
                     file.Read<float>("bigram.seen")};
  bigram.Check();
  if (!config.has_ctc || bigram.VocabSize() != config.vocab_size)
    JEBENA_ERROR << "Its token bigram needs a CTC head of " << bigram.VocabSize() << " tokens.";
  return bigram;
}

void AddBigram(const TokenBigram &bigram, SafetensorsWriter *file) {
  const auto add = [&](const std::string &name, const auto &values) {
    file->Add("bigram." + name, {Size(values)}, values);
  };
  add("unigram", bigram.unigram);
  add("backoff", bigram.backoff);
  add("row_offsets", bigram.row_offsets);
  add("columns", bigram.columns);
  add("seen", bigram.seen);
}

bool IsQuantized(const SafetensorsReader &file) {
  const std::vector<std::string> names = file.Names();
  return std::any_of(names.begin(), names.end(),
                     [&](const std::string &name) { return IsInt8(file, name); });
}

ParameterSource StoredParameters(const SafetensorsReader &file) {
  return [file](const ParameterRequest &request) {
    if (IsInt8(file, request.name)) return MapInt8(file, request).Dequantize();
    const auto values = MapFinite(file, request.name, request.shape);
    return std::vector<float>(values.get(), values.get() + NumElementsOf(request.shape));
  };
}

ParameterSource MappedParameters(const SafetensorsReader &file, bool int8) {
  ParameterSource source;
  source.constant = [file, int8, quantizes = int8 && !IsQuantized(file)](
                        Device &device, const ParameterRequest &request) {
    if (!IsInt8(file, request.name)) {
      Tensor parameter = ConstantParameter(device, request,
                                           MapFinite(file, request.name, request.shape), quantizes);
      if (parameter.Packed() != nullptr) file.ReleasePages(request.name);
      return parameter;
    }
    const Int8Matrix matrix = MapInt8(file, request);
    return int8 ? Tensor::Constant(device, request.shape, PackedWeight{matrix})
                : ConstantParameter(device, request, matrix.Dequantize(), /*int8=*/false);
  };
  return source;
}

}  // namespace jebena
