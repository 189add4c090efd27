#include "interop/nemo/import_nemo.h"

#include <gmock/gmock.h>

#include "base/files.h"
#include "base/strings.h"
#include "io/safetensors.h"
#include "support/damaged_copies.h"
#include "support/paths.h"
#include "support/speech_tools.h"

namespace jebena {
namespace {

using testing::HasSubstr;

class AsrImportNemo : public SpeechToolTest {
 protected:
  void SetUp() override {
    SpeechToolTest::SetUp();
    Succeeds("cp -r '" + DataPath("parakeet") + "'/* .; cp '" + DataPath("model/icefall_test.wav") +
             "' a.wav");
  }

  // Expects one message and no model, from a copy of a folder that `change` has been run in.
  void Refuses(const std::string &kind, const std::string &change, const std::string &pattern) {
    Succeeds("rm -rf changed; cp -r " + kind + " changed; cd changed; " + change);
    Fails("asr-import-nemo changed out", pattern);
    EXPECT_FALSE(FileExists(scratch_.Path("out"))) << change;
  }

  void RefusesNemo(const std::string &change, const std::string &pattern) {
    Succeeds("rm -rf in; mkdir in; cd in; tar -xf ../hybrid.nemo; " + change +
             "; tar -cf ../changed.nemo .");
    Fails("asr-import-nemo changed.nemo out", pattern);
  }

  static std::string TextOfTransformers(const std::string &kind) {
    return Join(SplitWords(
               SafetensorsReader(DataPath("parakeet/" + kind + ".expected")).Metadata("a"))) +
           "\n";
  }
};

TEST_F(AsrImportNemo, TheToolsGiveTheTextOfTransformers) {
  for (const std::string kind : {"ctc", "rnnt", "tdt"})
    EXPECT_EQ(Succeeds("asr-import-nemo " + kind + " " + kind +
                       ".model; asr-transcribe --fill-holes=false " + kind + ".model a.wav"),
              TextOfTransformers(kind));
}

TEST_F(AsrImportNemo, AStoredModelOfVersion2StillGivesItsWords) {
  EXPECT_EQ(Succeeds("asr-transcribe --fill-holes=false model-v2.safetensors a.wav"),
            TextOfTransformers("tdt"));
  EXPECT_THAT(Succeeds("asr-info model-v2.safetensors"),
              testing::AllOf(HasSubstr("heads: tdt\n"), HasSubstr("format version: 2\n"),
                             HasSubstr("licence: CC0\n")));
}

TEST_F(AsrImportNemo, CreditAndLicenceStayWithWhatIsMadeFromTheModel) {
  scratch_.Write("ctc/README.md", "---\nlicense: cc-by-4.0\ntags:\n- speech\n---\n# A model: [\n");
  Succeeds(
      "asr-import-nemo --credit='A lab' ctc m; asr-quantize m int8\n"
      "asr-train --init=m --max-steps=2 data data m exp; asr-average exp/final.safetensors m mean");
  for (const std::string model : {"m", "int8", "exp/final.safetensors", "mean"})
    EXPECT_THAT(Succeeds("asr-info " + model), HasSubstr("credit: A lab\nlicence: CC BY 4.0"))
        << model;
  EXPECT_THAT(Succeeds("asr-import-nemo --credit='A lab' tdt t\n"
                       "asr-train --init=t --max-steps=2 data data t exp2\n"
                       "asr-info exp2/final.safetensors"),
              testing::AllOf(HasSubstr("heads: tdt\n"), HasSubstr("credit: A lab\n")));
}

TEST_F(AsrImportNemo, QuantisingAtAnyPointGivesTheSameResult) {
  const std::string transcribe = "; asr-transcribe --format=ctm ";
  const std::string expected =
      Succeeds("asr-import-nemo tdt m" + transcribe + "--precision=int8 m a.wav");
  EXPECT_NE(expected, "");
  EXPECT_EQ(Succeeds("asr-quantize m q" + transcribe + "q a.wav"), expected);
  EXPECT_EQ(Succeeds("asr-import-nemo --precision=int8 tdt q2" + transcribe + "q2 a.wav"),
            expected);
}

TEST_F(AsrImportNemo, EverySearchTakesEveryHead) {
  Succeeds(
      "echo a a.wav > data/wav.scp; echo 'a THE small Boat, there.' > data/text; echo 'Anna saw "
      ":60' > hot\n"
      "ngram-train --order=2 data/text lm.arpa");
  for (const std::string kind : {"ctc", "rnnt", "tdt"}) {
    SCOPED_TRACE(kind);
    Succeeds("rm -f m; asr-import-nemo " + kind + " m; make-graph --lm=lm.arpa m graph");
    EXPECT_EQ(Succeeds("asr-align --min-agreement=0 m data - | cut -d ' ' -f 5 | xargs"),
              "THE small Boat, there.\n");
    EXPECT_EQ(Succeeds("asr-decode --nbest=3 m data - | cut -d ' ' -f 2- | sort -u | wc -l"),
              "3\n");
    EXPECT_THAT(Succeeds("asr-transcribe --graph=graph --word-bonus=40 m a.wav"),
                testing::MatchesRegex("((THE|small|Boat,|there.|<unk>)[ \n])+"));
    for (const char *flags : {"--lm=lm.arpa", "--streaming", "--method=beam"})
      EXPECT_NE(Succeeds(std::string("asr-transcribe ") + flags + " m a.wav"), "\n") << flags;
    EXPECT_THAT(Succeeds("asr-transcribe --hotwords=hot --beam-size=72 m a.wav | tr A-Z a-z"),
                HasSubstr("anna saw"));
  }
}

TEST_F(AsrImportNemo, ACompressedNemoFileGivesTheSameModel) {
  Succeeds(
      "asr-import-nemo hybrid.nemo plain; mkdir z; gzip < hybrid.nemo > z/hybrid.nemo; "
      "asr-import-nemo z/hybrid.nemo packed; cmp plain packed");
  EXPECT_THAT(Succeeds("asr-info plain"), HasSubstr("heads: tdt ctc\n"));
  Fails("truncate -s 30M zeros; tar -czf bomb.nemo zeros; asr-import-nemo bomb.nemo out",
        "expands to over");
}

TEST_F(AsrImportNemo, OtherFamiliesAndBrokenSourcesGetOneMessage) {
  Refuses("tdt", "sed -i s/parakeet_tdt/whisper/ config.json", "type 'whisper'. Only Parakeet");
  Refuses("tdt", "sed -i s/silu/gelu/ config.json", "'gelu' as encoder_config.hidden_act");
  Refuses("tdt", "sed -i '/num_hidden_layers/s/2/1/' config.json",
          "tensor 'encoder.layers.1.*lacks");
  Refuses("tdt", "sed -i '/intermediate_size/s/48/40/' config.json", "has the shape .48, 32.");
  Refuses("tdt", "sed -i '/attention_bias/s/false/true/' config.json", "lacks the tensor .*bias");
  Refuses("tdt", "truncate -s 50000 model.safetensors", "truncated");
  Refuses("tdt", "truncate -s 500 tokenizer.json", "tokenizer.json is damaged");
  Refuses("tdt", "rm processor_config.json", "lacks 'processor_config.json'");
  Refuses("tdt", "echo version https://git-lfs.github.com/spec/v1 > model.safetensors",
          "Git LFS pointer");
  Refuses("rnnt", "rm model-00002-*", "lacks 'model-00002");
  Refuses("rnnt", "sed -i 's|\"model-00002|\"../rnnt/model-00002|' model.safetensors.index.json",
          "no file of the folder");
  RefusesNemo("sed -i s/RNNTDecoder/TransformerDecoder/ model_config.yaml", "Only a FastConformer");
  RefusesNemo("sed -i s/dw_striding/striding/ model_config.yaml", "no FastConformer");
  RefusesNemo("rm model_weights.ckpt", "lacks 'model_weights.ckpt'");
  Fails("head -c 60000 hybrid.nemo > cut.nemo; asr-import-nemo cut.nemo out",
        "truncated or damaged");
  Fails("asr-import-nemo a.wav out", "neither a folder.*nor a .nemo file");
  Fails("asr-import-nemo gone out", "gone does not exist");
  Fails("ulimit -f 20; asr-import-nemo tdt out", "Cannot write out");
  EXPECT_EQ(Succeeds("ls -A | grep -E '^out|tmp' || true"), "");
}

TEST_F(AsrImportNemo, ReplacesOnlyItsOwnEarlierResult) {
  Succeeds("asr-import-nemo tdt out; asr-import-nemo tdt out");
  Fails("asr-import-nemo ctc out", "--overwrite");
  Succeeds("asr-import-nemo --overwrite ctc out");
  Fails("asr-import-nemo --overwrite tdt tdt/model.safetensors", "this command reads");
  Fails("asr-import-nemo --overwrite ctc.nemo ./ctc.nemo", "this command reads");
}

TEST_F(AsrImportNemo, DamageIsContained) {
  ExpectDamageIsContained(scratch_.Read("hybrid.nemo"), 60, [&](const std::string &bytes) {
    ImportNemo(scratch_.Rewrite("damaged", bytes), {});
  });
  for (const std::string name : {"tdt/config.json", "tdt/tokenizer.json"}) {
    const std::string whole = scratch_.Read(name);
    ExpectDamageIsContained(whole, 60, [&](const std::string &bytes) {
      scratch_.Rewrite(name, bytes);
      ImportNemo(scratch_.Path("tdt"), {});
    });
    scratch_.Rewrite(name, whole);
  }
}

}  // namespace
}  // namespace jebena
