#include "model/quantization.h"

#include <gmock/gmock.h>

#include <cmath>
#include <cstdio>
#include <limits>
#include <thread>

#include "base/files.h"
#include "base/parallel.h"
#include "device/slab.h"
#include "model/model.h"
#include "model/tensor_file.h"
#include "support/paths.h"
#include "support/run_tool.h"
#include "support/scratch.h"
#include "support/tensors.h"

namespace jebena {
namespace {

std::string DigitsModelPath() { return DataPath("digits/model-v1.safetensors"); }

std::string WriteQuantizedDigits(const Scratch &scratch) {
  QuantizeModel(DigitsModelPath(), scratch.Path("int8"));
  return scratch.Path("int8");
}

Matrix NoiseFor(const Network &network, Index num_frames) {
  return RandomFrames(CpuDevice(), {num_frames}, {network.config.InputDim()}, 1).Unpack()[0];
}

std::vector<float> EncodedNoise(const Network &network) {
  return network.Encode({NoiseFor(network, 45)}).ToHost();
}

double RelativeDistance(const std::vector<float> &actual, const std::vector<float> &expected) {
  double error = 0, size = 0;
  for (Index i = 0; i < Size(expected); ++i) {
    error += std::pow(actual.at(i) - expected[i], 2);
    size += std::pow(expected[i], 2);
  }
  return std::sqrt(error / size);
}

TEST(MappedModel, TakesNoMemoryForItsWeightsAndOutlivesItsFile) {
  const Scratch scratch;
  for (const std::string &path :
       {scratch.Write("float", ReadFile(DigitsModelPath())), WriteQuantizedDigits(scratch)}) {
    const Index before = CpuDevice().Memory().BytesInUse();
    const Model model = Model::LoadForInference(path, {"cpu"});
    EXPECT_EQ(CpuDevice().Memory().BytesInUse() - before,
              Size(model.network.store.training_state) * Slab::kAlignment);
    const std::vector<float> encoded = EncodedNoise(model.network);
    WriteFile(path, "another file");
    EXPECT_EQ(EncodedNoise(model.network), encoded);
  }
}

TEST(MappedModel, IsConstantAndComputesWhatAWritableOneDoes) {
  const Model mapped = Model::LoadForInference(DigitsModelPath(), {"cpu"});
  const Model writable = Model::Load(DigitsModelPath(), CpuDevice());
  EXPECT_EQ(EncodedNoise(mapped.network), EncodedNoise(writable.network));

  const Tensor &constant = mapped.network.store.parameters[0].tensor;
  const Tensor &trainable = writable.network.store.parameters[0].tensor;
  const std::vector<float> zeros(constant.NumElements());
  EXPECT_THROW(constant.Upload(zeros), Bug);
  EXPECT_FALSE(constant.Grad());
  trainable.Upload(zeros);
  EXPECT_TRUE(trainable.Grad());
  EXPECT_NE(constant.ToHost(), zeros);
}

TEST(QuantizedModel, GivesTheBitsOfQuantizingOnLoadingAndIsCloseToFloat32) {
  const Scratch scratch;
  const auto encode = [](const std::string &path, const char *precision) {
    return EncodedNoise(Model::LoadForInference(path, {"auto", 0, precision}).network);
  };
  const std::string path = WriteQuantizedDigits(scratch);
  const std::vector<float> int8 = encode(path, "auto"), exact = encode(DigitsModelPath(), "auto");
  EXPECT_EQ(int8, encode(DigitsModelPath(), "int8"));
  EXPECT_NE(int8, exact);
  EXPECT_NE(int8, encode(path, "float32"));
  EXPECT_LT(RelativeDistance(int8, exact), 0.05);
  EXPECT_LT(RelativeDistance(encode(path, "float32"), exact), 0.05);
}

TEST(QuantizedModel, AConformerIsCloseToFloat32) {
  NetworkConfig config;
  config.vocab_size = 40;
  config.architecture.encoder = "conformer";
  config.architecture.Of<ConformerConfig>() = {{4, 4}, 2, 32, 64, 2, 3};
  const Network exact(CpuDevice(), config, FreshParameters(1));
  const Network int8(CpuDevice(), config, AsConstants(FreshParameters(1), /*int8=*/true));
  const double distance = RelativeDistance(EncodedNoise(int8), EncodedNoise(exact));
  EXPECT_GT(distance, 1e-4);
  EXPECT_LT(distance, 0.05);

  const Network bf16(CpuDevice(ElementType::kBfloat16), config,
                     AsConstants(FreshParameters(1), /*int8=*/false));
  const double nearer = RelativeDistance(EncodedNoise(bf16), EncodedNoise(exact));
  EXPECT_GT(nearer, 1e-4);
  EXPECT_LT(nearer, 0.005);
}

TEST(Bfloat16Model, IsCloseToFloat32AndTheSameInAnyBatch) {
  const Model model = Model::LoadForInference(DigitsModelPath(), {"cpu", 0, "bf16"});
  const std::vector<float> alone = EncodedNoise(model.network);
  const double distance = RelativeDistance(
      alone, EncodedNoise(Model::LoadForInference(DigitsModelPath(), {"cpu"}).network));
  EXPECT_GT(distance, 1e-4);
  EXPECT_LT(distance, 0.01);
  const Tensor batch =
      model.network.Encode({NoiseFor(model.network, 300), NoiseFor(model.network, 45)});
  EXPECT_EQ(batch.Unpack()[1].Values(), alone);
}

TEST_ON_EACH_DEVICE(QuantizedModel, IsDequantizedForInferenceAsForTraining) {
  const Scratch scratch;
  const std::string path = WriteQuantizedDigits(scratch);
  const Model trainable = Model::Load(path, CpuDevice());
  EXPECT_TRUE(trainable.is_from_quantized_file);
  const Network network(device, trainable.network.config,
                        MappedParameters(SafetensorsReader(path), /*int8=*/false));
  EXPECT_TRUE(AllNear(EncodedNoise(network), EncodedNoise(trainable.network), 1e-4));
}

TEST(QuantizedModel, ThreadsShareItAndBatchesDoNotChangeItsResult) {
  const Model model = Model::LoadForInference(DigitsModelPath(), {"cpu", 0, "int8"});
  const Network &network = model.network;
  std::vector<std::vector<float>> results(4);
  std::vector<std::thread> threads;
  threads.reserve(results.size());
  for (Index i = 0; i < Size(results); ++i) {
    threads.emplace_back([&, i] {
      const SerialScope serial;
      results[i] =
          network.Encode({NoiseFor(network, 40 * i), NoiseFor(network, 145)}).Unpack()[1].Values();
    });
  }
  for (std::thread &thread : threads) thread.join();
  for (const std::vector<float> &result : results) EXPECT_EQ(result, results[0]);
}

TEST(QuantizedModel, InconsistentTensorsAreNamed) {
  const Scratch scratch;
  const SafetensorsReader file(WriteQuantizedDigits(scratch));
  // The checksum is made anew, so the loader itself must notice.
  const auto error_with = [&](const std::string &changed, const StoredTensor &replacement) {
    SafetensorsWriter writer;
    for (const auto &[key, value] : file.Metadata()) writer.SetMetadata(key, value);
    for (const std::string &name : file.Names())
      writer.Add(name, name == changed ? replacement : file.Get(name));
    writer.Write(scratch.Path("bad"));
    return ErrorFrom([&] { Model::LoadForInference(scratch.Path("bad"), {"cpu"}); });
  };
  const std::string weight = "joiner.encoder_proj.weight", bias = "joiner.encoder_proj.bias";
  const std::vector<float> infinite(32, std::numeric_limits<float>::infinity());
  const std::vector<std::pair<std::string, StoredTensor>> changes = {
      {weight, {StoredType::kI8, {32, 4}, infinite.data()}},
      {weight + "_scale", {StoredType::kF32, {32}, infinite.data()}},
      {weight + "_sum", {StoredType::kI32, {16}, infinite.data()}},
      {weight + "_sum", {StoredType::kF32, {32}, infinite.data()}},
      {bias, {StoredType::kI8, {32}, infinite.data()}},
      {bias, {StoredType::kF32, {32}, infinite.data()}}};
  for (const auto &[name, tensor] : changes)
    EXPECT_THAT(error_with(name, tensor), testing::ContainsRegex("/bad.*" + name));
}

}  // namespace
}  // namespace jebena
