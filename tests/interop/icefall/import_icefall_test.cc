#include "interop/icefall/import_icefall.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>

#include "audio/audio_file.h"
#include "base/strings.h"
#include "feat/feature_extractor.h"
#include "model/encoder_stream.h"
#include "support/damaged_copies.h"
#include "support/paths.h"
#include "support/reference.h"
#include "support/run_tool.h"
#include "support/speech_tools.h"
#include "support/tensors.h"
#include "support/torch_writer.h"

namespace jebena {
namespace {

using testing::AllOf;
using testing::HasSubstr;
namespace pt = torch_writer;

TEST(ImportIcefall, GivesIcefallsEncoderOutputForBothSetsOfWeights) {
  const Reference expected("model/icefall_expected.safetensors");
  for (const std::string weights : {"model", "model_avg"}) {
    const Model model = ImportIcefall(DataPath("model/icefall_epoch-1.pt"),
                                      DataPath("model/icefall_bpe.model"), {weights}, CpuDevice());
    ASSERT_TRUE(model.features);
    const Matrix features = model.transform.Apply(
        FeatureExtractor(*model.features).Compute(ReadWave(DataPath("model/icefall_test.wav"))));
    EXPECT_TRUE(AllNear(model.network.Encode({features}).ToHost(),
                        expected.Floats(weights + "/encoder_output"), 2e-4));
    EXPECT_THAT(model.network.config.ToText(), HasSubstr("unmasked-dim=8,8,12,12,12,8\n"));
  }
}

class MadeCheckpoint : public testing::Test {
 protected:
  Model Import(const std::string &name, const IcefallImportOptions &options = {}) const {
    return ImportIcefall(scratch_.Path(name), tokens_, options, CpuDevice());
  }

  std::string Refusal(const std::string &name, const IcefallImportOptions &options = {}) const {
    return ErrorFrom([&] { Import(name, options); });
  }

  void Write(const pt::Entries &tensors, pt::Entries options = {}) const {
    options["model"] = pt::Dictionary(tensors);
    scratch_.Rewrite("in.pt", checkpoint_.Bytes(options));
  }

  pt::Entries AddFilled(float value, const NetworkConfig &config = pt::LeastConfig()) {
    return checkpoint_.Add(Network(CpuDevice(), config, [&](const ParameterRequest &request) {
      return std::vector<float>(NumElementsOf(request.shape), value);
    }));
  }

  void WriteEpoch(int epoch, float model, float average, Index batches) {
    checkpoint_ = {};
    scratch_.Rewrite("epoch-" + std::to_string(epoch) + ".pt",
                     checkpoint_.Bytes({{"model", pt::Dictionary(AddFilled(model))},
                                        {"model_avg", pt::Dictionary(AddFilled(average))},
                                        {"batch_idx_train", pt::Integer(batches)},
                                        {"average_period", pt::Integer(200)}}));
  }

  Scratch scratch_;
  const std::string tokens_ = scratch_.Write("tokens.txt", pt::kTokens);
  pt::Checkpoint checkpoint_;
};

NetworkConfig RandomIcefallConfig(RandomKey key) {
  Index draw = 0;
  const auto from = [&](Index low, Index high) { return low + key.Below(high - low + 1, draw++); };
  const Index num_stacks = from(1, 3);
  const auto list = [&](Index low, Index high) {
    std::vector<Index> values(num_stacks);
    for (Index &value : values) value = from(low, high);
    return values;
  };
  NetworkConfig config = pt::LeastConfig();
  ZipformerConfig &zipformer = config.architecture.Of<ZipformerConfig>();
  zipformer.embed_channels = {from(1, 3), from(1, 3), from(1, 3)};
  zipformer.downsampling_factor = list(1, 3);
  zipformer.num_encoder_layers = list(1, 2);
  zipformer.encoder_unmasked_dim = zipformer.encoder_dim = list(2, 7);
  zipformer.feedforward_dim = list(2, 9);
  zipformer.num_heads = list(1, 3);
  zipformer.cnn_module_kernel = list(0, 3);
  for (Index &taps : zipformer.cnn_module_kernel) taps = 2 * taps + 1;
  zipformer.query_head_dim = list(32, 32);
  zipformer.value_head_dim = list(1, 5);
  zipformer.pos_head_dim = list(4, 4);
  zipformer.pos_dim = 2 * from(1, 3);
  if (from(0, 1) == 1) {
    config.architecture.causal = true;
    if (zipformer.ChunkUnit() == 6) zipformer.chunk_size = {18, 36, 66, -1};
    config.stream_padding = 30;
  }
  config.has_ctc = from(0, 1) == 1;
  config.architecture.context_size = from(1, 3);
  if (config.has_ctc && from(0, 1) == 1) {
    config.has_transducer = false;
    config.architecture = {"zipformer", config.architecture.causal, {zipformer, {}}};
  }
  return config;
}

TEST_F(MadeCheckpoint, AnyArchitectureIsInferredFromShapesAlone) {
  for (int seed = 0; seed < 20; ++seed) {
    const Network network(CpuDevice(), RandomIcefallConfig(RandomKey(seed)), FreshParameters(seed));
    checkpoint_ = {};
    Write(checkpoint_.Add(network, seed % 2 == 0 ? "" : "module."));
    const Model model = Import("in.pt");
    ASSERT_EQ(model.network.config.ToText(), network.config.ToText()) << seed;
    for (Index i = 0; i < Size(network.store.parameters); ++i)
      ASSERT_EQ(model.network.store.parameters[i].tensor.ToHost(),
                network.store.parameters[i].tensor.ToHost());
  }
}

TEST_F(MadeCheckpoint, UnusualHeadsAreNotGuessed) {
  NetworkConfig config = pt::LeastConfig();
  ZipformerConfig &zipformer = config.architecture.Of<ZipformerConfig>();
  zipformer.num_heads = zipformer.pos_head_dim = {2};
  const pt::Entries tensors = AddFilled(1, config);
  Write(tensors);
  EXPECT_THAT(Refusal("in.pt"), HasSubstr("Give the --num-heads"));
  EXPECT_EQ(Import("in.pt", {"model", 0, {2}}).network.config.ToText(), config.ToText());
  EXPECT_THAT(Refusal("in.pt", {"model", 0, {3}}), HasSubstr("does not divide into 3 heads"));
  EXPECT_THAT(Refusal("in.pt", {"model", 0, {2, 2}}), HasSubstr("--num-heads has 2 values"));
  Write(tensors, {{"num_heads", pt::String("2")}});
  EXPECT_EQ(Import("in.pt").network.config.ToText(), config.ToText());
  EXPECT_THAT(Refusal("in.pt", {"model", 0, {1}}), HasSubstr("Leave out --num-heads"));
}

TEST_F(MadeCheckpoint, ACausalOneStreamsAsIcefallDoes) {
  const Reference reference("model/zipformer_causal.safetensors");
  pt::Entries tensors;
  for (const std::string &name : reference.File().Names())
    if (name.find('/') == std::string::npos)
      tensors[name] = checkpoint_.Add(reference.Shape(name), reference.Floats(name));
  tensors["ctc_output.1.weight"] = checkpoint_.Add({4, 32}, std::vector<float>(4 * 32));
  tensors["ctc_output.1.bias"] = checkpoint_.Add({4}, std::vector<float>(4));
  Write(tensors, {{"num_heads", pt::String("2,2,3,4,2,2")},
                  {"chunk_size", pt::String("16,-1")},
                  {"left_context_frames", pt::String("32")}});
  Import("in.pt").Save(scratch_.Path("model"));
  const Model model = Model::Load(scratch_.Path("model"), CpuDevice());
  EXPECT_THAT(model.network.config.ToText(),
              HasSubstr("--chunk-size=16,-1\n--left-context-frames=32\n"));

  // The reference's stream is this utterance with 23 frames of padding, which is less than ours.
  EncoderStream stream(model.network, {0.32, 0.64});
  std::vector<float> frames =
      stream
          .Accept(reference.Load(CpuDevice(), "long/input", Layout(CpuDevice(), {150})).Unpack()[0])
          .ToHost();
  for (const float value : stream.Finish().ToHost()) frames.push_back(value);
  ASSERT_EQ(Size(frames), 43 * 32);
  frames.resize(40 * 32);
  EXPECT_TRUE(AllNear(frames, reference.Floats("stream/output"), 2e-4));
}

TEST_F(MadeCheckpoint, EpochsAreAveraged) {
  WriteEpoch(1, 1, 10, 450);
  WriteEpoch(2, 2, 20, 590);
  WriteEpoch(3, 6, 30, 1390);
  const auto expect_all = [&](const IcefallImportOptions &options, float value) {
    const Model model = Import("epoch-3.pt", options);
    for (const NamedTensor &parameter : model.network.store.parameters)
      ASSERT_THAT(parameter.tensor.ToHost(), testing::Each(value)) << parameter.name;
  };
  expect_all({}, 6);
  expect_all({"model", 2}, 4);
  expect_all({"model", 3}, 3);
  expect_all({"model_avg"}, 30);
  expect_all({"model_avg", 2}, (1200 * 30 - 400 * 10) / 800.0f);

  EXPECT_THAT(Refusal("epoch-3.pt", {"model_avg", 3}), HasSubstr("epochs count from 1"));
  EXPECT_THAT(Refusal("epoch-2.pt", {"model_avg", 1}), HasSubstr("nothing between them"));
  EXPECT_THAT(Refusal("epoch-5.pt", {"model", 2}), HasSubstr("epoch-4.pt, which is missing"));
  EXPECT_THAT(Refusal("best.pt", {"model", 2}), HasSubstr("named epoch-N.pt"));
  NetworkConfig other = pt::LeastConfig();
  other.has_ctc = false;
  scratch_.Rewrite("epoch-2.pt",
                   checkpoint_.Bytes({{"model", pt::Dictionary(AddFilled(1, other))}}));
  EXPECT_THAT(Refusal("epoch-3.pt", {"model", 2}),
              HasSubstr("epoch-2.pt: Its architecture differs"));
}

TEST_F(MadeCheckpoint, WhatIsUnsupportedIsNamed) {
  const pt::Entries plain = AddFilled(1);
  const std::string one = checkpoint_.Add({1}, {1});
  const auto expect = [&](const pt::Entries &tensors, const char *text,
                          const pt::Entries &options = {}) {
    Write(tensors, options);
    EXPECT_THAT(Refusal("in.pt"), AllOf(HasSubstr("in.pt"), HasSubstr(text)));
  };
  const auto with = [&](const std::string &name, const std::string &tensor) {
    pt::Entries tensors = plain;
    tensors[name] = tensor;
    if (tensor.empty()) tensors.erase(name);
    return tensors;
  };
  const std::string layer = "encoder.encoders.0.encoder.layers.0.";
  expect(with(layer + "conv_module1.depthwise_conv.chunkwise_conv.weight",
              checkpoint_.Add({1, 1, 1}, {1})),
         "lacks the tensor "
         "encoder.encoders.0.encoder.layers.0.conv_module1.depthwise_conv.causal_conv.weight");
  expect(with(layer + "mid_adapter.weight", one), "which a plain Zipformer lacks");
  expect(with("simple_am_proj.bias", ""), "lacks the tensor simple_am_proj.bias");
  expect(with("simple_am_proj.bias", one), "the rest of the network needs");
  expect(with("simple_am_proj.bias", checkpoint_.Add({4}, {0, NAN, 0, 0})), "is not finite");
  expect(with("encoder_embed.conv.0.weight", checkpoint_.Add({}, {1})), "impossible shape");
  expect({{"fc.weight", one}}, "not a Zipformer");
  expect({{"encoder.encoder_embed.conv.0.weight", one}, {"encoder.downsample_output.query", one}},
         "older Zipformer");
  expect(plain, "feature_dim is 128", {{"feature_dim", pt::Integer(128)}});
  expect(plain, "not whole numbers", {{"num_heads", pt::String("1;1")}});
  expect({}, "no weights under 'model'");

  Write(with("attention_decoder.embed.weight", one));
  EXPECT_TRUE(Import("in.pt").network.config.has_transducer);
  EXPECT_THAT(Refusal("in.pt", {"model_avg"}), HasSubstr("no weights under 'model_avg'"));
  scratch_.Rewrite("in.pt", checkpoint_.Bytes({{"state_dict", pt::Dictionary(plain)}}));
  EXPECT_THAT(Refusal("in.pt"), HasSubstr("not a checkpoint of icefall's"));
}

TEST_F(MadeCheckpoint, DamageToThePickleIsContained) {
  const std::string pickle = pt::Checkpoint::Pickled({{"model", pt::Dictionary(AddFilled(1))}});
  ExpectDamageIsContained(pickle, 150, [&](const std::string &damaged) {
    scratch_.Rewrite("in.pt", checkpoint_.WithPickle(damaged));
    Import("in.pt");
  });
}

class ImportIcefallTool : public SpeechToolTest {
 protected:
  void SetUp() override {
    SpeechToolTest::SetUp();
    Succeeds("for file in epoch-1.pt bpe.model tokens.txt test.wav; do cp '" + DataPath("model") +
             "'/icefall_$file $file; done");
  }

  const std::string greedy_text_ =
      "PK NOTMM SMALL SMALLHU OVERLEEMMMMJJ MILL MILL MORNING MORNING MORNING MORNING WEJ HOME\n";
};

TEST_F(ImportIcefallTool, TranscribesAsIcefallDoesWithEitherTokeniserFile) {
  for (const std::string tokenizer : {"bpe.model", "tokens.txt"}) {
    Succeeds("asr-import-icefall epoch-1.pt " + tokenizer + " out");
    EXPECT_EQ(Succeeds("asr-transcribe --method=greedy out test.wav"), greedy_text_);
    EXPECT_EQ(Succeeds("asr-transcribe --method=beam --beam-size=4 out test.wav"),
              "PK NOTMM SMALL SMALLHH OVERLEEMMMMJJ MILL MILL MORNING MORNING MORNING MORNING WEJ "
              "HOME\n");
    EXPECT_EQ(Succeeds("asr-transcribe --method=greedy --head=ctc out test.wav"),
              "FROMWDE SMALL SMALL FROMA FROMDR SMALLD SMALL MORNING\n");
  }
  Fails("asr-align out data ctm", "only a list of tokens");
}

TEST_F(ImportIcefallTool, WritesNothingFromBadInput) {
  Succeeds("head -c 1000000 epoch-1.pt > cut.pt");
  Fails("asr-import-icefall cut.pt bpe.model out", "cut.pt: It is truncated");
  Fails("asr-import-icefall absent.pt bpe.model out", "absent.pt");
  Fails("asr-import-icefall model bpe.model out", "but a safetensors file");
  Fails("asr-import-icefall epoch-1.pt digits/bpe.model out", "was trained with 48");
  std::string bytes = "<blk> 0\n<sos/eos> 1\n<unk> 2\n";
  for (int i = 0; i < 60; ++i)  // U+0140 and on.
    bytes += fmt::format("\xc5{} {}\n", static_cast<char>(0x80 + i), 3 + i);
  scratch_.Write("bytes.txt", bytes);
  Fails("asr-import-icefall epoch-1.pt bytes.txt out", "bytes.txt is from .* byte-level BPE");
  scratch_.Write("letters.txt", bytes + "\xc3\xa9 63\n");
  Fails("asr-import-icefall epoch-1.pt letters.txt out", "letters.txt has 64 tokens");
  Fails("asr-import-icefall --avg=-1 epoch-1.pt bpe.model out", "--avg is -1");
  Fails("asr-import-icefall epoch-1.pt bpe.model ./epoch-1.pt",
        "epoch-1.pt, which this command reads");
  Succeeds("[ ! -e out ]");
}

}  // namespace
}  // namespace jebena
