#include <gmock/gmock.h>

#include <algorithm>

#include "base/strings.h"
#include "io/safetensors.h"
#include "model/model.h"
#include "support/speech_tools.h"

namespace jebena {
namespace {

class FineTuning : public SpeechToolTest {
 protected:
  static std::string Tune(const std::string &options, const std::string &rest = "digits exp") {
    return "asr-train --num-threads=1 --init=model --num-epochs=2 --batch-seconds=1 " + options +
           " data data " + rest + "\n";
  }
  // So slowly that no weight changes.
  static std::string Copy(const std::string &options, const std::string &rest = "digits exp") {
    return Tune("--max-steps=1 --base-lr=1e-30 " + options, rest);
  }

  std::vector<float> Weights(const std::string &path, const std::string &name) const {
    return SafetensorsReader(scratch_.Path(path)).Read<float>(name);
  }
  Model Load(const std::string &path) const {
    return Model::Load(scratch_.Path(path), CpuDevice());
  }
};

TEST_F(FineTuning, StartsAsTheModelItWasGivenAlsoOnAudioOfAnotherRate) {
  Succeeds(
      "mkdir other; ln -s ../digits/../fbank/kal-d.wav other/a.wav\n"
      "echo narrow other/a.wav >> data/wav.scp; echo narrow six >> data/text\n" +
      Copy("", "model exp"));
  const Model before = Load("model"), after = Load("exp/final.safetensors");
  EXPECT_EQ(after.network.config.ToText(), before.network.config.ToText());
  EXPECT_EQ(after.transform.deviation, before.transform.deviation);
  EXPECT_EQ(after.features, before.features);
  EXPECT_THAT(log_, testing::Not(testing::HasSubstr("Skipping")));
  EXPECT_EQ(Succeeds("asr-decode exp/final.safetensors data -"),
            Succeeds("asr-decode model data -"));
}

TEST_F(FineTuning, SharedPiecesKeepTheirRowsUnderANewTokeniser) {
  Succeeds(
      "sed -i 's/nine/ELEVEN/; s/six/SIX/' data/text\n"
      "bpe-train --model-type=word --vocab-size=9 data/text lang\n" +
      Copy("", "lang exp"));
  EXPECT_THAT(log_, testing::HasSubstr("8 keep their weights and 1 are new"));
  const Model before = Load("model"), after = Load("exp/final.safetensors");
  int num_by_token = 0, num_moved = 0;
  for (Index i = 0; i < Size(after.network.store.parameters); ++i) {
    const auto &[name, tensor] = after.network.store.parameters[i];
    const std::vector<float> now = tensor.ToHost(), then = Weights("model", name);
    if (now.size() == then.size()) {
      EXPECT_THAT(now, testing::Pointwise(testing::FloatNear(1e-20), then)) << name;
      continue;
    }
    ++num_by_token;
    const Index dim = Size(now) / 9;
    for (Index id = 0; id < 9; ++id) {
      const Index old_id = before.tokenizer.PieceId(Lowercase(after.tokenizer.Piece(id)));
      if (old_id < 0) continue;
      num_moved += old_id != id ? 1 : 0;
      EXPECT_TRUE(std::equal(&now[id * dim], &now[id * dim] + dim, &then[old_id * dim])) << name;
    }
  }
  EXPECT_EQ(num_by_token, 9);
  EXPECT_GT(num_moved, 0);
}

TEST_F(FineTuning, HeadsAreDroppedAndAddedToSuitTheObjective) {
  Succeeds(Copy("--objective=mmi", "digits mmi"));
  EXPECT_THAT(log_, testing::HasSubstr("transducer head is dropped"));
  EXPECT_TRUE(Load("mmi/final.safetensors").network.bigram);
  EXPECT_EQ(Weights("mmi/final.safetensors", "ctc_output.1.weight"),
            Weights("model", "ctc_output.1.weight"));
  Succeeds(
      Copy("--init=mmi/final.safetensors --objective=pruned-transducer --joiner-dim=6 "
           "--freeze=joiner"));
  EXPECT_THAT(log_, testing::ContainsRegex("transducer head is new(.|\n)*never be trained"));
  const Model model = Load("exp/final.safetensors");
  EXPECT_FALSE(model.network.ctc || model.network.bigram);
  EXPECT_EQ(model.network.config.architecture.joiner_dim, 6);
}

TEST_F(FineTuning, FrozenPartsStayAndARunWithNoiseResumesBitForBit) {
  const std::string options =
      "--freeze=encoder_embed,encoder.encoders.0 --noise=noise --noise-clips=0.5 "
      "--reverb=synthetic ";
  Succeeds("mkdir noise; cp digits/c.wav noise\n" + Tune(options, "digits straight") +
           Tune(options + "--max-steps=4") + "cp model moved\n" + Tune(options + "--init=moved") +
           "cmp exp/final.safetensors straight/final.safetensors");
  int num_frozen = 0;
  for (const auto &[name, tensor] : Load("exp/final.safetensors").network.store.parameters) {
    const bool is_frozen =
        StartsWith(name, "encoder_embed.") || StartsWith(name, "encoder.encoders.0.");
    if (EndsWith(name, "layers.0.bypass_scale")) continue;  // icefall stores it, but never uses it.
    num_frozen += is_frozen ? 1 : 0;
    EXPECT_EQ(tensor.ToHost() == Weights("model", name), is_frozen) << name;
  }
  EXPECT_GT(num_frozen, 10);
  Succeeds("asr-average --steps=1-99 exp mean");  // Checkpoints lack what is frozen.
  EXPECT_EQ(Weights("mean", "encoder_embed.out.weight"),
            Weights("model", "encoder_embed.out.weight"));
  Fails(Tune(options + "--init=straight/final.safetensors"), "another run: the hash of --init was");
  Fails("cp digits/a.wav noise\n" + Tune(options), "another run: .*--noise with the hash");
}

TEST_F(FineTuning, AdaptersChangeOnlyTheEncodersLinearLayers) {
  Succeeds(Tune("--lora-rank=2"));
  for (const auto &[name, tensor] : Load("exp/final.safetensors").network.store.parameters) {
    if (!StartsWith(name, "encoder")) continue;
    EXPECT_EQ(tensor.ToHost() != Weights("model", name), EndsWith(name, "_proj.weight")) << name;
  }
  Fails("asr-average --steps=1-99 exp mean", "holds adapters");
}

TEST_F(FineTuning, ConflictsAreNamedBeforeAnythingIsWritten) {
  Fails(Tune("--encoder-dim=16"),
        "--encoder-dim=16 cannot go with --init: model has --encoder-dim");
  Fails(Tune("--encoder=conformer"), "model has --encoder=zipformer");
  Fails(Tune("--cmvn=speaker"), "model has --cmvn=");
  Fails(Tune("--size=large"), "--size=large cannot go with --init");
  Fails(Tune("--freeze=encodr"),
        "encodr.*no such part.*encoder_embed, encoder, encoder.encoders.0");
  Fails(Tune("--freeze='*'"), "nothing to train");
  Fails(Tune("--init= --freeze=encoder"), "--freeze needs --init");
  Fails(Tune("--init=digits"), "--init: digits is a directory");
  Fails(Tune("--init=digits/checkpoint-v1.safetensors"), "--init: .*not a jebena-model");
  Fails(Tune("--objective=transducer"), "for a head with an LSTM, which model lacks");
  Fails(Tune("--init= --lora-rank=2"), "--lora-rank needs --init");
  Fails(Tune("--train-layers=1"), "--train-layers is for a Conformer");
  Fails(Tune("--keep-frozen-output"), "needs a Conformer with a frozen front end");
  Fails("echo --num-mel-bins=40 > other.conf\n" + Tune("--feature-config=other.conf"),
        "other.conf has --num-mel-bins=40, but model was trained with");
  Succeeds("echo a a.ark:2 > data/feats.scp; cp other.conf data/feats.conf");
  Fails(Tune(""), "data/feats.conf says.*--features=audio");
  Fails(Tune("--noise=digits"), "--noise needs audio.*--features=audio");
  Succeeds("test ! -e exp\n" + Copy("--features=audio"));
}

class AsrAverage : public FineTuning {
 protected:
  void ExpectMean(const std::vector<std::string> &paths, const std::string &prefix = "") const {
    for (const auto &[name, tensor] : Load("mean").network.store.parameters) {
      std::vector<double> sums(tensor.NumElements());
      for (const std::string &path : paths) {
        const std::vector<float> values = Weights("exp/" + path + ".safetensors", prefix + name);
        for (Index i = 0; i < Size(sums); ++i) sums[i] += values[i];
      }
      for (double &sum : sums) sum /= static_cast<double>(paths.size());
      ASSERT_EQ(tensor.ToHost(), std::vector<float>(sums.begin(), sums.end())) << name;
    }
  }
};

TEST_F(AsrAverage, AveragesEpochsCheckpointsAndFilesThatBelongTogether) {
  Succeeds(
      "asr-train --config=digits/checkpoint-v1.conf --keep-epochs=3 --checkpoint-steps=2 "
      "--num-threads=1 data data digits exp\n"
      "asr-average exp mean; asr-decode mean data -");
  ExpectMean({"epoch-2", "epoch-3", "epoch-4"});
  Succeeds("asr-average --epochs=2-3 exp mean");
  ExpectMean({"epoch-2", "epoch-3"});
  Succeeds("asr-average --last=2 exp mean");
  ExpectMean({"epoch-3", "epoch-4"});
  Succeeds("asr-average --steps=9-99 exp mean");
  ExpectMean({"checkpoint-10", "checkpoint"}, "model/");
  Succeeds("asr-average exp/epoch-2.safetensors exp/final.safetensors mean");
  ExpectMean({"epoch-2", "final"});

  Fails("asr-average --epochs=1-3 exp out", "exp lacks some.*It has 2, 3, 4");
  Fails("asr-average --epochs=3-2 exp out", "--epochs must be");
  Fails("asr-average --steps=1-2 exp out", "no checkpoint within.*8, 10, 12");
  Fails("asr-average data out", "data has no epoch-N");
  Fails("asr-average model exp/final.safetensors out", "differ in their architectures: --");
  Fails("asr-average exp/epoch-*.safetensors", "epoch-4.safetensors exists");
  Fails("asr-average exp exp/checkpoint.safetensors", "checkpoint.safetensors exists");
  Fails("asr-quantize model small; asr-average small model out", "small is quantised");
  Succeeds("test ! -e out");
}

TEST_F(AsrAverage, ReplacesNoFileButAnEarlierAverage) {
  Succeeds("echo 'a transcript' > notes; cp -L model copy; asr-average model model mean");
  Fails("asr-average model model notes", "notes exists");
  EXPECT_EQ(scratch_.Read("notes"), "a transcript\n");
  Fails("asr-average model model copy", "copy exists");
  Succeeds("cmp model copy; asr-average model copy mean");
}

}  // namespace
}  // namespace jebena
