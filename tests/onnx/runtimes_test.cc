// The exported files, run by ONNX Runtime and by sherpa-onnx.

#include <cmath>
#include <cstring>
#include <numeric>

#include "audio/audio_file.h"
#include "audio/resample.h"
#include "feat/feature_extractor.h"
#include "onnx/exported.h"
#include "support/tensors.h"
#include "support/waves.h"

namespace jebena {
namespace {

constexpr double kLimit = 1e-4;  // Of the largest magnitude.

class Runtimes : public testing::Test {
 protected:
  void SetUp() override {
    if (RunCommand("test -f " + environment_ + "/requested").status != 0)
      GTEST_SKIP() << "This needs ONNX Runtime and sherpa-onnx. "
                   << "Run tools/install_dependencies.sh --onnx.";
  }

  // Runs a command of run_exported.py on the folder "onnx", and returns what it prints.
  std::string Python(const std::string &command, const std::vector<std::string> &files) const {
    const CommandResult result = RunCommand(
        "OPENBLAS_NUM_THREADS=1 " + environment_ + "/bin/python3 '" +
            SourcePath("tests/onnx/run_exported.py") + "' " + command + " onnx " + Join(files),
        scratch_.Path());
    EXPECT_EQ(result.status, 0);
    EXPECT_EQ(result.err, "");
    return result.out;
  }

  void WriteFloats(const std::string &name, const std::vector<float> &values) const {
    scratch_.Write(name, {reinterpret_cast<const char *>(values.data()), 4 * values.size()});
  }

  std::vector<float> ReadFloats(const std::string &name) const {
    const std::string bytes = scratch_.Read(name);
    std::vector<float> values(bytes.size() / 4);
    if (!values.empty()) std::memcpy(values.data(), bytes.data(), bytes.size());
    return values;
  }

  // Writes sherpa-onnx's features of each wave, and returns the files' names.
  std::vector<std::string> WriteFilterbanks(const Model &model,
                                            const std::vector<Wave> &waves) const {
    FeatureConfig config = FeatureConfig::ForTraining();
    config.fbank.mel.num_bins = model.features->fbank.mel.num_bins;
    std::vector<std::string> names;
    for (const Wave &wave : waves) {
      names.push_back("features" + std::to_string(names.size()));
      WriteFloats(names.back(), FeatureExtractor(config).Compute(wave).Values());
    }
    return names;
  }

  static Matrix OwnInput(const Model &model, const Wave &wave) {
    return model.transform.Apply(FeatureExtractor(*model.features).Compute(wave));
  }

  // Noise whose loudness changes, and stays above the filterbank's floor.
  static std::vector<Wave> Noises(const std::vector<Index> &num_frames) {
    std::vector<Wave> waves;
    for (const Index count : num_frames) {
      Wave &wave = waves.emplace_back(Wave{16000, RandomFeatures(1, 160 * count, count)});
      for (Index i = 0; i < wave.NumSamples(); ++i)
        wave.samples(0, i) *= 3 + 2 * std::sin(i / 700.0f);
    }
    return waves;
  }

  // For lengths with each remainder, from none on, alone and in a padded batch.
  void ExpectOwnEncoding(const Model &model, const std::string &flags = "") const {
    Export(model, scratch_, flags);
    const std::vector<Wave> waves = Noises({23, 0, 1, 6, 8, 9, 10, 331, 12, 28, 45, 50, 119});
    const std::vector<std::string> files = WriteFilterbanks(model, waves);
    Python("encode", files);
    for (Index u = 0; u < Size(waves); ++u) {
      const Matrix input = OwnInput(model, waves[u]);
      // One frame counts as digital silence.
      const std::vector<float> expected = input.NumRows() < 2
                                              ? std::vector<float>()
                                              : Projected(model, model.network.Encode({input}));
      for (const char *ending : {".out", ".alone"})
        EXPECT_TRUE(AllNearRelative(ReadFloats(files[u] + ending), expected, kLimit))
            << input.NumRows() << " frames, " << ending;
    }
  }

  // For streams that start at different times, and outlast their left context.
  void ExpectOwnStream(const Model &model, const std::string &flags,
                       const std::vector<Wave> &waves = Noises({300, 171, 60})) const {
    Export(model, scratch_, flags);
    const std::vector<std::string> files = WriteFilterbanks(model, waves);
    Python("stream", files);
    for (Index u = 0; u < Size(waves); ++u) {
      EncoderStream stream(model.network, WithFlags(ChunkOptions(), flags));
      std::vector<float> expected = Projected(model, stream.Accept(OwnInput(model, waves[u])));
      // The deltas' look-ahead may hold one chunk back.
      const std::vector<float> actual = ReadFloats(files[u] + ".out");
      const Index chunk = stream.ChunkRows() / 4 * model.network.config.architecture.joiner_dim;
      if (Size(expected) == Size(actual) + chunk) expected.resize(actual.size());
      EXPECT_FALSE(actual.empty());
      EXPECT_TRUE(AllNearRelative(actual, expected, kLimit)) << "stream " << u;
    }
  }

  // After the joiner's first layer, and with the fillers of an encoder of 80 ms.
  static std::vector<float> Projected(const Model &model, const Tensor &encoded) {
    std::vector<float> frames = Affine(model, "joiner.encoder_proj", encoded.ToHost());
    if (model.network.encoder->SubsamplingFactor() == 4) return frames;
    const Index dim = model.network.config.architecture.joiner_dim;
    std::vector<float> filled;
    for (Index i = 0; i < Size(frames); i += dim) {
      filled.insert(filled.end(), frames.begin() + i, frames.begin() + i + dim);
      filled.push_back(0);
      filled.insert(filled.end(), dim + 1, 1);
    }
    return filled;
  }

  static std::vector<float> Affine(const Model &model, const std::string &name,
                                   const std::vector<float> &x) {
    std::vector<float> weight, bias, y;
    for (const NamedTensor &parameter : model.network.store.parameters) {
      if (parameter.name == name + ".weight") weight = parameter.tensor.ToHost();
      if (parameter.name == name + ".bias") bias = parameter.tensor.ToHost();
    }
    const Index num_inputs = Size(weight) / Size(bias);
    for (Index row = 0; row < Size(x); row += num_inputs)
      for (Index o = 0; o < Size(bias); ++o)
        y.push_back(
            std::inner_product(&x[row], &x[row] + num_inputs, &weight[o * num_inputs], bias[o]));
    return y;
  }

  // The words that sherpa-onnx finds in the three utterances of digits, and in any `more` files.
  std::string Transcribe(const std::string &arguments, const std::string &recognizer,
                         std::vector<std::string> more = {}) const {
    const CommandResult result = RunCommand(
        "digits='" + DataPath("digits") + "'; rm -rf onnx; asr-export-onnx " + arguments + " onnx",
        scratch_.Path());
    EXPECT_EQ(result.status, 0) << result.err;
    for (const std::string name : {"c.wav", "b.wav", "a.wav"}) {
      scratch_.Write(name, WavBytes(Resample(ReadWave(DataPath("digits/" + name)), 16000)));
      more.insert(more.begin(), name);
    }
    return Python(recognizer, more);
  }

  const std::string environment_ = R"("${XDG_CACHE_HOME:-$HOME/.cache}/jebena/onnx")";
  const std::string digits_ = "nine seven seven\nfive four eight\nfour eight six four\n";
  Scratch scratch_;
};

TEST_F(Runtimes, MatchTheZipformer) { ExpectOwnEncoding(RandomModel(kSmallZipformer)); }

TEST_F(Runtimes, MatchTheZipformerWithKaldisScaleAndDeltasOfDeltas) {
  ExpectOwnEncoding(RandomModel(kSmallZipformer + "--convnext=false",
                                "--sample-scale=32768 --num-mel-bins=23 --delta-order=2",
                                "--cmvn=utterance --delta-order=1"));
}

TEST_F(Runtimes, MatchACausalZipformerOnWholeUtterances) {
  ExpectOwnEncoding(RandomModel(kSmallZipformer + "--causal", "--subtract-mean", "--cmvn=global"),
                    "--offline");
}

TEST_F(Runtimes, MatchTheConformer) {
  ExpectOwnEncoding(RandomModel(kSmallConformer, "", "--cmvn=speaker"));
}

TEST_F(Runtimes, MatchTheConformerWithBatchNorm) {
  ExpectOwnEncoding(
      RandomModel(kSmallConformer + "--conformer-norm=batch --conformer-final-norm=false",
                  "--delta-order=1 --delta-window=3", "--cmvn=global"));
}

TEST_F(Runtimes, MatchTheFastConformer) {
  ExpectOwnEncoding(
      RandomModel(kSmallConformer + "--conformer-subsampling=8 --conformer-scale-input=false", "",
                  "--cmvn=per-feature"));
}

TEST_F(Runtimes, MatchAStream) {
  ExpectOwnStream(RandomModel(kSmallZipformer + "--causal"), "--left-context-seconds=0.64");
}

TEST_F(Runtimes, MatchAStreamOfChunksShorterThanItsFilters) {
  ExpectOwnStream(
      RandomModel(kSmallZipformer + "--causal", "--delta-order=2", "--cmvn=global --delta-order=1"),
      "--chunk-seconds=0.08 --left-context-seconds=0.3");
}

TEST_F(Runtimes, MatchAStreamThatKeepsNoFeatures) {
  ExpectOwnStream(RandomModel(kSmallZipformer + "--causal --convnext=false"), "");
}

// Digital silence and empty filters are on the floor at any scale of the samples.
TEST_F(Runtimes, LeaveTheFloorWhereItIs) {
  std::vector<Wave> waves = Noises({100});
  waves.push_back({16000, Matrix(1, 16000)});
  ExpectOwnStream(
      RandomModel(kSmallZipformer + "--causal", "--sample-scale=32768 --num-mel-bins=128"), "",
      waves);
}

TEST_F(Runtimes, RaiseAStreamsDigitalSilenceToThreeDeviationsBelowTheMean) {
  Model model = RandomModel(kSmallZipformer + "--causal", "--sample-scale=32768", "--cmvn=global");
  model.transform.deviation[7] = 12;  // This band has been on the floor.
  Export(model, scratch_);
  Python("stream", WriteFilterbanks(model, {{16000, Matrix(1, 16000)}}));
  Matrix input(100, 80, -3);
  for (Index t = 0; t < 100; ++t) input(t, 7) = (FlooredLog(0) - model.transform.mean[7]) / 12;
  const Tensor encoded = EncoderStream(model.network, {}).Accept(input);
  EXPECT_TRUE(AllNearRelative(ReadFloats("features0.out"), Projected(model, encoded), kLimit));
}

TEST_F(Runtimes, MatchTheCtcHead) {
  const Model model = RandomModel(kSmallConformer + "--conformer-subsampling=8");
  Export(model, scratch_, "--head=ctc");
  const std::vector<Wave> waves = Noises({50});
  Python("encode", WriteFilterbanks(model, waves));
  const std::vector<float> logits =
      Affine(model, "ctc_output.1", model.network.Encode({OwnInput(model, waves[0])}).ToHost());
  const Index dim = model.tokenizer.VocabSize();
  std::vector<float> expected;
  for (Index row = 0; row < Size(logits); row += dim) {
    float total = 0;
    for (Index i = 0; i < dim; ++i) total += std::exp(logits[row + i]);
    for (Index i = 0; i < 2 * dim; ++i) expected.push_back(logits[row + i % dim] - std::log(total));
  }
  EXPECT_TRUE(AllNearRelative(ReadFloats("features0.out"), expected, kLimit));
}

TEST_F(Runtimes, MatchThePredictorAndJoiner) {
  for (const Index context_size : {1, 3}) {
    const Model model =
        RandomModel(kSmallZipformer + "--context-size=" + std::to_string(context_size));
    Export(model, scratch_);
    const Predictor &predictor = *model.network.transducer->predictor;
    Matrix state(1, context_size, -1);
    std::vector<float> contexts, predictions;
    for (const Index token : {0, 5, 12, 3, 5}) {
      const std::vector<float> prediction = predictor.Step({token}, &state).ToHost();
      predictions.insert(predictions.end(), prediction.begin(), prediction.end());
      contexts.insert(contexts.end(), state.Values().begin(), state.Values().end());
    }
    std::vector<float> hidden = Affine(model, "joiner.decoder_proj", predictions);
    const std::vector<float> frames = RandomFeatures(1, Size(hidden), 1).Values();
    for (Index i = 0; i < Size(hidden); ++i) hidden[i] = std::tanh(hidden[i] + frames[i]);
    WriteFloats("frames", frames);
    WriteFloats("contexts", contexts);
    Python("join", {"frames", "contexts"});
    EXPECT_TRUE(AllNearRelative(ReadFloats("frames.out"),
                                Affine(model, "joiner.output_linear", hidden), kLimit));
  }
}

TEST_F(Runtimes, SherpaTranscribesUtterancesAndFindsNothingInSilenceOrAClick) {
  scratch_.Write("silence.wav", WavBytes({16000, Matrix(1, 16000)}));
  scratch_.Write("click.wav", WavBytes(Tone(1000, 500)));
  for (const std::string head : {"transducer", "ctc"})
    EXPECT_EQ(Transcribe("--head=" + head + " $digits/model-v1.safetensors", "offline",
                         {"silence.wav", "click.wav"}),
              digits_ + "\n\n");
  EXPECT_EQ(Transcribe("$digits/int8-v1.safetensors", "offline"), digits_);
}

TEST_F(Runtimes, SherpaTranscribesStreams) {
  for (const std::string head : {"transducer", "ctc"})
    EXPECT_EQ(Transcribe("--head=" + head + " $digits/causal-v1.safetensors", "online"), digits_);
}

// With no blank, the joiner gives a token on every frame that is no filler.
TEST_F(Runtimes, SherpaTimesTheTokensOfAFastConformer) {
  Model model = RandomModel(kSmallConformer + "--conformer-subsampling=8");
  for (const NamedTensor &parameter : model.network.store.parameters)
    if (parameter.name == "joiner.output_linear.bias") parameter.tensor.Data()[5] = 50;
  Export(model, scratch_);
  scratch_.Write("tone.wav", WavBytes(Tone(310, 6400)));
  Python("offline", {"tone.wav"});
  EXPECT_EQ(scratch_.Read("tone.wav.out"), "[0, 8, 16, 24, 32]");
}

}  // namespace
}  // namespace jebena
