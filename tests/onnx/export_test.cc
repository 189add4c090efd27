// What can be checked without running the files.

#include <cstring>

#include "base/files.h"
#include "docs/markdown.h"
#include "interop/onnx/encoder_graph.h"
#include "interop/onnx/head_graphs.h"
#include "io/safetensors.h"
#include "onnx/exported.h"

namespace jebena {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;
using testing::Pair;

using to_onnx::OnnxFile;

std::vector<std::string> Signatures(const std::vector<OnnxFile::Port> &ports) {
  std::vector<std::string> signatures;
  for (const OnnxFile::Port &port : ports) {
    std::vector<std::string> dims;
    for (const to_onnx::Dim &dim : port.dims)
      dims.push_back(dim.index() == 0 ? std::to_string(std::get<0>(dim)) : std::get<1>(dim));
    signatures.push_back(port.name + "[" + Join(dims, ",") + "]");
  }
  return signatures;
}

std::vector<float> StoredFloats(const OnnxFile &file, const std::string &name) {
  const std::string &bytes = file.constants.at(name).bytes;
  std::vector<float> values(bytes.size() / sizeof(float));
  std::memcpy(values.data(), bytes.data(), bytes.size());
  return values;
}

Model DigitsModel(const std::string &name) {
  return Model::Load(DataPath("digits/" + name + ".safetensors"), CpuDevice());
}

TEST(OnnxGraph, KeepsOnlyWhatItsOutputsNeedAndIsChecked) {
  to_onnx::Graph graph("test");
  const to_onnx::Value x = graph.Input("x", to_onnx::Type::kFloat, {"N"});
  Tanh(x * 3.0);
  graph.Output("y", Relu(x + 2.0), to_onnx::Type::kFloat, {"N"});
  OnnxFile file = graph.Finish();
  std::vector<std::string> ops;
  for (const OnnxFile::Node &node : file.nodes) ops.insert(ops.end(), node.op);
  EXPECT_THAT(ops, ElementsAre("Add", "Relu", "Identity"));
  EXPECT_EQ(file.constants.size(), 1);
  EXPECT_THAT(StoredFloats(file, file.nodes[0].inputs[1]), ElementsAre(2));
  EXPECT_THAT(file.Serialize(), HasSubstr("Relu"));
  file.nodes[1].op = "Swoosh";
  EXPECT_THROW(file.Serialize(), Bug);
}

class ExportTool : public testing::Test {
 protected:
  CommandResult Run(const std::string &command) const {
    return RunCommand("digits='" + DataPath("digits") + "'; " + command, scratch_.Path());
  }

  // Also expects that nothing was written.
  std::string Refusal(const Model &model, const std::string &flags = "") const {
    std::string message = ErrorFrom([&] { Export(model, scratch_, flags); });
    EXPECT_FALSE(FileExists(scratch_.Path("onnx")));
    return message;
  }

  Scratch scratch_;
};

TEST_F(ExportTool, WritesATransducerAsThreeFilesAndItsTokens) {
  const CommandResult result = Run("asr-export-onnx $digits/model-v1.safetensors a/b && ls a/b");
  EXPECT_EQ(result.out, "decoder.onnx\nencoder.onnx\njoiner.onnx\ntokens.txt\n");
  EXPECT_THAT(result.err, HasSubstr("OfflineRecognizer as a transducer, with sample_rate=16000 and "
                                    "feature_dim=80."));
  EXPECT_EQ(scratch_.Read("a/b/tokens.txt"), ReadFile(DataPath("digits/tokens.txt")));

  const Model digits = DigitsModel("model-v1");
  const OnnxFile encoder = to_onnx::OfflineEncoderFile(digits, /*is_ctc=*/false);
  EXPECT_THAT(Signatures(encoder.inputs), ElementsAre("x[N,T,80]", "x_lens[N]"));
  EXPECT_THAT(Signatures(encoder.outputs),
              ElementsAre("encoder_out[N,T_out,32]", "encoder_out_lens[N]"));
  EXPECT_EQ(encoder.metadata.at("model_type"), "zipformer2");
  const OnnxFile decoder = to_onnx::DecoderFile(digits.network);
  EXPECT_THAT(Signatures(decoder.inputs), ElementsAre("y[N,2]"));
  EXPECT_THAT(decoder.metadata, ElementsAre(Pair("context_size", "2"), Pair("vocab_size", "13")));
  const OnnxFile joiner = to_onnx::JoinerFile(digits.network);
  EXPECT_THAT(Signatures(joiner.inputs), ElementsAre("encoder_out[N,32]", "decoder_out[N,32]"));
  EXPECT_THAT(Signatures(joiner.outputs), ElementsAre("logit[N,13]"));

  for (const OnnxFile *file : {&encoder, &decoder, &joiner})
    EXPECT_TRUE(scratch_.Read("a/b/" + file->name + ".onnx") == file->Serialize()) << file->name;

  const SafetensorsReader model(DataPath("digits/model-v1.safetensors"));
  const std::vector<float> weight = model.Read<float>("joiner.output_linear.weight");
  const std::vector<float> transposed =
      StoredFloats(joiner, "joiner.output_linear.weight.transposed");
  ASSERT_EQ(transposed.size(), weight.size());
  for (Index i = 0; i < Size(weight); ++i) EXPECT_EQ(transposed[i % 32 * 13 + i / 32], weight[i]);
  EXPECT_EQ(StoredFloats(encoder, "input_transform.deviation"),
            model.Read<float>("input_transform.deviation"));
}

TEST_F(ExportTool, GivesAStreamTheStatesThatSherpaMakesFromTheMetadata) {
  const CommandResult result =
      Run("asr-export-onnx --head=ctc --chunk-seconds=0.16 --left-context-seconds=0.7 "
          "$digits/causal-v1.safetensors onnx && ls onnx");
  EXPECT_EQ(result.out, "model.onnx\ntokens.txt\n");
  EXPECT_THAT(result.err, HasSubstr("End each stream with 0.31 s of silence"));
  const OnnxFile file =
      to_onnx::StreamingEncoderFile(DigitsModel("causal-v1"), /*is_ctc=*/true, {0.16, 0.7});
  EXPECT_TRUE(scratch_.Read("onnx/model.onnx") == file.Serialize());
  const std::vector<std::string> ins = Signatures(file.inputs), outs = Signatures(file.outputs);
  // 16 rows, and 7 more for the convolutions, 6 for ConvNeXt and 2 for the deltas.
  EXPECT_THAT(file.metadata,
              IsSupersetOf({Pair("model_type", "zipformer2"), Pair("decode_chunk_len", "16"),
                            Pair("T", "31"), Pair("left_context_len", "16,8"),
                            Pair("num_heads", "2,2"), Pair("encoder_dims", "32,40"),
                            Pair("num_encoder_layers", "1,1"), Pair("cnn_module_kernels", "15,15"),
                            Pair("query_head_dims", "8,8"), Pair("value_head_dims", "8,8")}));
  EXPECT_EQ(Join(ins),
            "x[N,31,80] cached_key_0[16,N,16] cached_nonlin_attn_0[1,N,16,24] "
            "cached_val1_0[16,N,16] cached_val2_0[16,N,16] cached_conv1_0[N,32,7] "
            "cached_conv2_0[N,32,7] cached_key_1[8,N,16] cached_nonlin_attn_1[1,N,8,30] "
            "cached_val1_1[8,N,16] cached_val2_1[8,N,16] cached_conv1_1[N,40,7] "
            "cached_conv2_1[N,40,7] embed_states[N,128,3,embed_bins] processed_lens[N]");
  ASSERT_EQ(outs.size(), ins.size());
  EXPECT_EQ(outs[0], "log_probs[N,4,13]");
  for (Index i = 1; i < Size(ins); ++i) EXPECT_EQ(outs[i], "new_" + ins[i]);
}

TEST_F(ExportTool, FollowsItsGuide) {
  const CommandResult result =
      Run("set -e; mkdir -p exp/causal; cp $digits/model-v1.safetensors exp/final.safetensors; "
          "cp $digits/causal-v1.safetensors exp/causal/final.safetensors\n" +
          Markdown(ReadFile(SourcePath("docs/onnx.md"))).commands + "ls */encoder.onnx | wc -l");
  EXPECT_EQ(result.out, "2\n") << result.err;
}

TEST_F(ExportTool, KeepsAModelsCreditAndLicence) {
  Model model = RandomModel(kSmallConformer);
  model.credit = "A. Maker";
  model.licence = "CC-BY-4.0";
  EXPECT_THAT(to_onnx::OfflineEncoderFile(model, /*is_ctc=*/false).metadata,
              IsSupersetOf({Pair("credit", "A. Maker"), Pair("licence", "CC-BY-4.0")}));
}

TEST_F(ExportTool, RunsAgainButBreaksNoOtherFiles) {
  const std::string command = "asr-export-onnx $digits/model-v1.safetensors onnx";
  EXPECT_EQ(Run(command + " && cp -r onnx first && " + command + " && diff -r onnx first").status,
            0);
  EXPECT_EQ(Run("asr-export-onnx --head=ctc $digits/model-v1.safetensors onnx").status, 0);

  scratch_.Write("onnx/tokens.txt", "<blk> 0\na 1\nb 2\n");
  EXPECT_THAT(Run(command).err, HasSubstr("has the model.onnx of a model with other tokens"));

  scratch_.Write("notes/tokens.txt", "Buy tokens for the tram.\n");
  EXPECT_THAT(Run("asr-export-onnx $digits/model-v1.safetensors notes").err,
              HasSubstr("--overwrite"));
  EXPECT_EQ(Run("ls -A notes; cat notes/*").out, "tokens.txt\nBuy tokens for the tram.\n");
}

TEST_F(ExportTool, RefusesOtherFeaturesAndNamesTheSettingsToTrainWith) {
  EXPECT_THAT(
      Refusal(RandomModel(kSmallZipformer, "--window-type=hamming --use-energy --dither=1")),
      AllOf(HasSubstr("which have --window-type=hamming --use-energy=true."),
            HasSubstr("--feature-config has --window-type=povey --use-energy=false."),
            Not(HasSubstr("--any-band"))));

  const Model narrowband =
      RandomModel(kSmallZipformer, "--sample-frequency=8000 --num-mel-bins=40 --high-freq=-200");
  EXPECT_THAT(Refusal(narrowband), HasSubstr("has --high-freq=-400. Or give --any-band"));
  EXPECT_THAT(Run("asr-export-onnx --any-band model onnx").err,
              HasSubstr("with low_freq=20, high_freq=-200, sample_rate=8000 and feature_dim=40."));
}

TEST_F(ExportTool, TakesTheSameBandInOtherWords) {
  Export(RandomModel(kSmallZipformer, "--high-freq=7600"), scratch_);
  EXPECT_TRUE(FileExists(scratch_.Path("onnx/encoder.onnx")));
}

TEST_F(ExportTool, NeedsToKnowTheFeatures) {
  Model model = RandomModel(kSmallZipformer);
  model.features.reset();
  EXPECT_THAT(Refusal(model), HasSubstr("Give their settings with --feature-config"));
  const std::string flag = "--feature-config=" + scratch_.Path("feats.conf");
  scratch_.Write("feats.conf", "--num-mel-bins=40\n--high-freq=-400\n");
  EXPECT_THAT(Refusal(model, flag), HasSubstr("describes other features"));
  scratch_.Write("feats.conf", "--num-mel-bins=80\n--high-freq=-400\n");
  Export(model, scratch_, flag);
  EXPECT_TRUE(FileExists(scratch_.Path("onnx/encoder.onnx")));
}

TEST_F(ExportTool, RefusesHeadsThatSherpaCannotSearch) {
  EXPECT_THAT(Refusal(Model::Load(DataPath("parakeet/model-v2.safetensors"), CpuDevice())),
              HasSubstr("LSTM"));
  ASSERT_EQ(Run("mkdir data && cp $digits/text data && "
                "for u in a b c; do echo $u $digits/$u.wav; done >data/wav.scp && "
                "asr-train --size=tiny --objective=mmi --max-steps=1 --num-threads=1 "
                "data data $digits exp")
                .status,
            0);
  const Model mmi = Model::Load(scratch_.Path("exp/final.safetensors"), CpuDevice());
  EXPECT_THAT(Refusal(mmi), HasSubstr("Train with --objective=pruned-transducer or ctc."));
  EXPECT_THAT(Refusal(mmi, "--head=transducer"), HasSubstr("has no transducer head"));
}

TEST_F(ExportTool, RefusesStreamsThatCannotWork) {
  const std::string causal = kSmallZipformer + "--causal";
  EXPECT_THAT(Refusal(RandomModel(causal, "--subtract-mean")), HasSubstr("--cmvn=global"));
  EXPECT_THAT(Refusal(RandomModel(causal), "--chunk-seconds=0.1"), HasSubstr("multiple of 0.08"));
  EXPECT_THAT(Refusal(RandomModel(causal, "--delta-order=1 --delta-window=86")),
              HasSubstr("needs its last 92 frames of features, but sherpa-onnx has room for 91"));
}

}  // namespace
}  // namespace jebena
