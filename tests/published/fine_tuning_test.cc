// Fine-tuning the tiny Parakeet models of tests/data/parakeet.

#include <gmock/gmock.h>

#include "base/strings.h"
#include "data/settings/choose_normalization.h"
#include "device/slab.h"
#include "interop/nemo/import_nemo.h"
#include "model/tensor_file.h"
#include "support/paths.h"
#include "support/speech_tools.h"
#include "support/step_rig.h"
#include "support/tensors.h"
#include "train/init/fine_tuning_options.h"
#include "train/init/transfer.h"

namespace jebena {
namespace {

// A tiny model as asr-train would set it up, but with no dropout or masks.
struct TunedParakeet {
  TunedParakeet(Device &device, const std::string &kind,
                const std::function<void(TrainOptions &)> &change = {}) {
    ImportNemo(DataPath("parakeet/" + kind), {}).Save(scratch.Path("model"));
    const FloatModel initial(scratch.Path("model"));
    options.architecture = initial.model.network.config.architecture;
    options.objective.objective = "transducer";
    options.dropout = "0";
    options.augment.spec_augment_probability = 0;
    options.freeze_batch_norm = true;
    if (change) change(options);
    model.emplace(Model{initial.model.features, initial.model.transform,
                        Network(device, initial.model.network.config,
                                TransferredParameters(initial, initial.model.tokenizer, options)),
                        initial.model.tokenizer, ""});
  }

  // Leaves the gradients in the variables.
  double Loss(const Batch &batch) const {
    DropGradients(model->network);
    return ComputeGradients(model->network, batch, options, 1).Await().total;
  }
  // Fresh adapters do nothing, and pass no gradient to `down`.
  void DisturbAdapters() const {
    for (const auto &[name, adapter] : model->network.store.adapters)
      adapter.up.Upload(
          RandomTensor(CpuDevice(), adapter.up.GetShape(), Size(name), 0.003f).ToHost());
  }

  Scratch scratch;
  TrainOptions options;
  std::optional<Model> model;
};

Batch TinyTdtBatch() { return NoiseBatch({{70, {3, 9, 9}}, {33, {}}, {20, {70}}}, 128); }

TEST_ON_EACH_DEVICE(ParakeetTraining, LossesAndGradientsMatchTransformers) {
  const SafetensorsReader expected(DataPath("parakeet/gradients.expected"));
  for (const std::string kind : {"tdt", "rnnt"}) {
    const SafetensorsReader clips(DataPath("parakeet/" + kind + ".expected"));
    Batch batch;
    double loss = 0;
    for (const std::string id : {"0", "1", "2", "3"}) {
      const std::vector<Index> clip = expected.Read<Index>(kind + "." + id + ".clip");
      const std::string name = std::string(1, static_cast<char>(clip[0])) + ".features";
      Matrix &features = batch.features.emplace_back(clip[1], clips.Shape(name)[1]);
      std::copy_n(clips.Map<float>(name).get(), features.NumElements(), features.Data());
      batch.ids.push_back(id);
      batch.transcripts.push_back(expected.Read<Index>(kind + "." + id + ".tokens"));
      loss += expected.Read<float>(kind + "." + id + ".loss")[0];
    }
    const TunedParakeet tuned(device, kind);
    EXPECT_NEAR(tuned.Loss(batch), loss, 1e-5 * loss) << kind;
    int num_compared = 0;
    for (const auto &[name, tensor] : tuned.model->network.TrainedParameters()) {
      if (!expected.Has(kind + ".gradient." + name)) continue;
      EXPECT_TRUE(AllNearRelative(tensor.Grad().Sum().ToHost(),
                                  expected.Read<float>(kind + ".gradient." + name), 5e-4))
          << kind << " " << name;
      ++num_compared;
    }
    EXPECT_EQ(num_compared, 11);
  }
}

// Along each matrix's own gradient, since single elements would drown in the loss's rounding.
TEST(ParakeetTraining, AdaptersGradientsMatchFiniteDifferences) {
  const TunedParakeet tuned(CpuDevice(), "tdt",
                            [](TrainOptions &options) { options.lora_rank = 4; });
  tuned.DisturbAdapters();
  const Batch batch = TinyTdtBatch();
  ASSERT_EQ(tuned.model->network.store.adapters.size(), 16);
  for (const auto &[name, tensor] : tuned.model->network.TrainedParameters()) {
    if (!StartsWith(name, "encoder")) continue;
    ASSERT_THAT(name, testing::HasSubstr(".lora_"));
    tuned.Loss(batch);
    const std::vector<float> gradient = tensor.Grad().Sum().ToHost(), values = tensor.ToHost();
    double square = 0;
    for (const float g : gradient) square += g * g;
    constexpr double kChange = 0.01;  // Of the loss, if the gradient is right.
    const auto loss_after = [&, &tensor = tensor](double change) {
      std::vector<float> moved = values;
      for (Index i = 0; i < Size(moved); ++i) moved[i] += change * gradient[i] / square;
      tensor.Upload(moved);
      return tuned.Loss(batch);
    };
    EXPECT_NEAR(loss_after(kChange) - loss_after(-kChange), 2 * kChange, 0.04 * kChange) << name;
    tensor.Upload(values);
  }
}

TEST_ON_EACH_DEVICE(ParakeetTraining, ASavedModelHasItsAdaptersMerged) {
  const TunedParakeet tuned(device, "tdt", [](TrainOptions &options) { options.lora_rank = 4; });
  const std::vector<Matrix> features = TinyTdtBatch().features;
  const std::vector<float> before = tuned.model->network.Encode(features).ToHost();
  tuned.DisturbAdapters();
  const std::vector<float> after = tuned.model->network.Encode(features).ToHost();
  EXPECT_FALSE(AllNearRelative(after, before, 1e-2));
  tuned.model->Save(tuned.scratch.Path("merged"));
  const Model merged = Model::LoadForInference(tuned.scratch.Path("merged"), {"cpu"});
  EXPECT_TRUE(AllNearRelative(merged.network.Encode(features).ToHost(), after, 1e-4));
}

TEST_ON_EACH_DEVICE(ParakeetTraining, RecomputingLayersSavesMemoryAndChangesNothing) {
  const auto run = [&](bool recomputes) {
    const TunedParakeet tuned(device, "tdt", [&](TrainOptions &options) {
      options.freeze = "encoder_embed";
      options.dropout = "0.2";
      options.freeze_batch_norm = false;
      options.recompute_layers = recomputes;
    });
    const Network &network = tuned.model->network;
    Index kept = -device.Memory().BytesInUse();
    {
      const Tape tape;
      network.Encode(TinyTdtBatch().features,
                     TrainingContext(tuned.options, 1, {"a", "b", "c"}, device));
      kept += device.Memory().BytesInUse();
    }
    tuned.Loss(TinyTdtBatch());
    std::vector<std::vector<float>> state;
    for (const auto &[name, tensor] : network.store.Variables())
      state.insert(state.end(), {tensor.ToHost(), tensor.Grad().Sum().ToHost()});
    return std::pair(state, kept);
  };
  const auto [plain, plain_bytes] = run(false);
  const auto [recomputed, recomputed_bytes] = run(true);
  EXPECT_TRUE(recomputed == plain);
  EXPECT_LT(2 * recomputed_bytes, plain_bytes);
}

TEST(ParakeetTraining, TranscriptsKeepTheirProseAndLoseShoutedCapitals) {
  const Tokenizer tokenizer = ImportNemo(DataPath("parakeet/tdt"), {}).tokenizer;
  EXPECT_FALSE(
      ChooseNormalization({"Then she went home.", "One day, Anna saw it."}, tokenizer, {}));
  EXPECT_TRUE(ChooseNormalization({"Then she went home."}, tokenizer, {"plain"}));
  EXPECT_TRUE(ChooseNormalization({"\u4f60\u597d\u3002"}, tokenizer, {}));  // It gets new tokens.
  EXPECT_EQ(ChooseNormalization({"AT TWO TO"}, tokenizer, {}).value_or(TextNormalizer())("AT"),
            "at");
}

TEST(ParakeetTraining, DefaultsForALargeModelFollowTheMachine) {
  Model model = ImportNemo(DataPath("parakeet/tdt"), {});
  NetworkConfig config = model.network.config;
  auto &conformer = config.architecture.Of<ConformerConfig>();
  conformer.num_layers = 24;
  conformer.dim = 1024;
  conformer.feedforward_dim = 4096;
  const auto device = MakeShapeOnlyDevice();
  ParameterSource shapes;
  shapes.constant = [](Device &own, const ParameterRequest &request) {
    return Tensor::Constant(own, request.shape, std::shared_ptr<const float>());
  };
  const Model large{model.features, model.transform, Network(*device, config, shapes),
                    model.tokenizer, ""};
  const auto chosen = [&](bool is_gpu, Index gigabytes, const std::string &given = "") {
    return FineTuningOptions(large, /*has_new_tokens=*/false, /*seconds=*/600,
                             {is_gpu, gigabytes << 30}, GivenOptions("--init=model\n" + given));
  };
  const TrainOptions cpu = chosen(false, 8), gpu = chosen(true, 24);
  EXPECT_EQ(cpu.objective.objective, "transducer");
  EXPECT_TRUE(cpu.lora_rank > 0 && cpu.train_layers == 6 && cpu.keep_frozen_output);
  EXPECT_TRUE(gpu.lora_rank > 0 && gpu.train_layers == -1 && !gpu.keep_frozen_output);
  EXPECT_FALSE(chosen(false, 8, "--reverb=synthetic").keep_frozen_output);
  EXPECT_FALSE(gpu.recompute_layers);
  EXPECT_TRUE(chosen(true, 4).recompute_layers);
  EXPECT_TRUE(chosen(true, 16, "--lora-rank=0").recompute_layers);
  EXPECT_EQ(chosen(true, 4).DefiningText(), gpu.DefiningText());  // So a run resumes on either.
}

class ParakeetTuning : public SpeechToolTest {
 protected:
  void SetUp() override {
    SpeechToolTest::SetUp();
    ImportNemo(DataPath("parakeet/tdt"), {}).Save(scratch_.Path("tdt"));
    Succeeds("awk '{ print $1, \"the other man\" }' digits/text > data/text");
  }

  static std::string Tune(const std::string &options, const std::string &rest = "tdt exp") {
    return "asr-train --num-threads=1 --init=tdt --num-epochs=3 --batch-seconds=1 --speeds=1 "
           "--volume-probability=0 --spec-augment-probability=0 --time-stretch=0 --mel-warp=0 "
           "--random-gain=0 --random-tilt=0 " +
           options + " data data " + rest + "\n";
  }
  SafetensorsReader Open(const std::string &path) const {
    return SafetensorsReader(scratch_.Path(path));
  }
};

TEST_F(ParakeetTuning, LearnsItsTranscriptsFromAnInt8Model) {
  Succeeds("asr-quantize tdt small\n" +
           Tune("--init=small --lora-rank=4 --train-layers=1 --num-epochs=30 --lr-warmup-steps=10 "
                "--base-lr=0.02 --decoder-dropout=0 --keep-epochs=0",
                "small exp"));
  EXPECT_EQ(Succeeds("asr-decode exp/final.safetensors data -"), scratch_.Read("data/text"));
  const SafetensorsReader model = Open("exp/final.safetensors");
  const std::string frozen = "encoder.layers.0.feed_forward.0.weight";
  EXPECT_EQ(ReadBytes(model, frozen), ReadBytes(Open("small"), frozen));
  EXPECT_EQ(model.Get("encoder.layers.1.feed_forward.0.weight").type, StoredType::kF32);
}

TEST_F(ParakeetTuning, ResumesBitForBitFromCheckpointsOfWhatTrains) {
  const std::string options = "--lora-rank=2 --train-layers=1 ";
  Succeeds(Tune(options, "tdt straight") + Tune(options + "--max-steps=4"));
  EXPECT_THAT(log_, testing::HasSubstr("Running the frozen layers once"));
  for (const std::string &name : Open("exp/checkpoint.safetensors").Names()) {
    if (name.find("/encoder") != std::string::npos) {
      EXPECT_THAT(name, testing::ContainsRegex("encoder.layers.1.*lora_"));
    }
  }
  Succeeds("echo damage > exp/frozen/dev-0.safetensors\n" + Tune(options + "--recompute-layers") +
           "cmp exp/final.safetensors straight/final.safetensors; test ! -e exp/frozen");
}

TEST_F(ParakeetTuning, FreezeAloneLetsStatisticsAdaptAndResumesWithThem) {
  const std::string options = "--freeze=encoder_embed,encoder --max-steps=";
  Succeeds(Tune(options + "3", "tdt straight") + Tune(options + "2", "tdt exp") +
           Tune(options + "3", "tdt exp") + "cmp exp/final.safetensors straight/final.safetensors");
  const std::string statistic = "encoder.layers.1.conv_module.norm.running_mean";
  EXPECT_NE(Open("exp/final.safetensors").Read<float>(statistic),
            Open("tdt").Read<float>(statistic));
}

TEST_F(ParakeetTuning, KeptOutputIsWhatTheFrozenLayersWouldGive) {
  const std::string options = "--train-layers=1 --freeze-batch-norm --max-steps=3 ";
  const auto weights = [&](const std::string &exp) {
    return Open(exp + "/final.safetensors").Read<float>("joiner.encoder_proj.weight");
  };
  // What is left of a run on other audio must not be taken for this one's.
  Succeeds("cp data/wav.scp own.scp; sed -i 's,/a.wav,/c.wav,' data/wav.scp\n" +
           Tune(options, "tdt other") +
           "mv own.scp data/wav.scp; mkdir kept; cp -r other/frozen kept\n" +
           Tune(options, "tdt kept") + Tune(options + "--keep-frozen-output=false", "tdt anew") +
           "test ! -e anew/frozen");
  EXPECT_TRUE(AllNear(weights("kept"), weights("anew"), 1e-6));
  EXPECT_FALSE(AllNear(weights("kept"), weights("other"), 1e-6));
  const std::string statistic = "encoder.layers.1.conv_module.norm.running_mean";
  EXPECT_EQ(Open("kept/final.safetensors").Read<float>(statistic),
            Open("tdt").Read<float>(statistic));
  Fails(Tune(options + "--keep-frozen-output --speeds=0.9,1"), "no augmentation");
}

TEST_F(ParakeetTuning, TheEncoderTakesANewTokeniserUnderAnyHead) {
  Succeeds("cp digits/text data/text; asr-quantize tdt small");
  for (const std::string objective : {"transducer", "pruned-transducer", "ctc", "mmi"}) {
    Succeeds(Tune("--init=small --lora-rank=2 --base-lr=1e-30 --max-steps=2 --ctc-warmup-steps=0 "
                  "--objective=" +
                      objective,
                  "digits " + objective) +
             "asr-decode " + objective + "/final.safetensors data -");
    const Model model = Model::Load(scratch_.Path(objective + "/final.safetensors"), CpuDevice());
    EXPECT_EQ(model.tokenizer.Serialized(),
              Tokenizer::FromLangDir(DataPath("digits")).Serialized());
    EXPECT_EQ(model.network.config.transducer.durations.size(), objective == "transducer" ? 5 : 0);
    EXPECT_EQ(model.network.transducer.has_value(), EndsWith(objective, "transducer"));
    EXPECT_EQ(model.network.bigram.has_value(), objective == "mmi");
  }
  const auto durations = [&](const std::string &path) {
    const std::vector<float> biases = Open(path).Read<float>("joiner.output_linear.bias");
    return std::vector<float>(biases.end() - 5, biases.end());
  };
  EXPECT_EQ(durations("transducer/final.safetensors"), durations("tdt"));
}

}  // namespace
}  // namespace jebena
