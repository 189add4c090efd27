#include <gmock/gmock.h>

#include "base/strings.h"
#include "io/safetensors.h"
#include "io/table.h"
#include "support/speech_tools.h"
#include "support/tensors.h"
#include "train/teacher/encoder_targets.h"
#include "train/teacher/speed_copies.h"

namespace jebena {
namespace {

using testing::HasSubstr;
using testing::Not;

// `raw` is `data` without its transcripts.
class Distillation : public SpeechToolTest {
 protected:
  void SetUp() override {
    SpeechToolTest::SetUp();
    Succeeds("mkdir raw; cp data/wav.scp raw");
  }

  static std::string Train(const std::string &options, const std::string &paths) {
    return "asr-train --config=digits/checkpoint-v1.conf --num-threads=1 " + options + " " + paths +
           "\n";
  }
  static std::string Taught(const std::string &options, const std::string &paths) {
    return Train("--teacher=model --teacher-weight=0 " + options, paths);
  }

  std::vector<float> Metric(const std::string &name) {
    std::vector<float> values;
    for (const std::string &text :
         SplitWords(Succeeds("sed -E 's/.*\"" + name + R"(": ([^,}]*).*/\1/' exp/metrics.jsonl)")))
      values.push_back(std::stof(text));
    return values;
  }
};

TEST_F(Distillation, RightLabelsTrainAsTranscriptsDoAndAreRecordedAsAModels) {
  Succeeds(Train("", "data data digits true") + Taught("", "raw data digits exp") +
           "cmp data/text exp/model-labelled-train.txt");
  const SafetensorsReader taught(scratch_.Path("exp/final.safetensors")),
      told(scratch_.Path("true/final.safetensors"));
  ASSERT_EQ(taught.Names(), told.Names());
  EXPECT_EQ(taught.Read<float>("joiner.output_linear.weight"),
            told.Read<float>("joiner.output_linear.weight"));
  EXPECT_THAT(Succeeds("asr-info exp/final.safetensors"),
              HasSubstr("model-labelled training utterances: 3 of 3"));
  EXPECT_THAT(Succeeds("asr-info true/final.safetensors"), Not(HasSubstr("model-labelled")));
}

TEST_F(Distillation, ListensOnlyToAudioThatItHasNotHeard) {
  const std::string options = "--teacher-cache=cache --max-steps=1";
  Succeeds("cp digits/a.wav x.wav; echo x x.wav >raw/wav.scp\n" +
           Taught(options, "raw data digits one") + "echo y digits/b.wav >>raw/wav.scp");
  EXPECT_THAT(log_, HasSubstr("listens to 1 utterance of raw"));
  Succeeds("mv x.wav z.wav; sed -i s/x/z/g raw/wav.scp\n" + Taught(options, "raw data digits two"));
  EXPECT_THAT(log_, HasSubstr("listens to 1 utterance of raw"));
  Succeeds(Taught(options, "raw data digits two"));
  EXPECT_THAT(log_, Not(HasSubstr("listens")));
  EXPECT_EQ(Succeeds("cat digits/c.wav >z.wav\n" + Taught(options, "raw data digits three") +
                     "cat three/model-labelled-train.txt"),
            "z four eight six four\ny five four eight\n");
}

TEST_F(Distillation, ACopyAtAnotherSpeedIsNotHeardAgainButANamesakeIs) {
  EXPECT_EQ(
      Succeeds("printf '%s\\n' 'b digits/b.wav' 'sp0.9-b perturb-speed --speed=0.9 "
               "digits/b.wav - |' 'sp1.1-b digits/c.wav' >raw/wav.scp\n" +
               Taught("--max-steps=1", "raw data digits exp") + "cat exp/model-labelled-train.txt"),
      "b five four eight\nsp0.9-b five four eight\nsp1.1-b four eight six four\n");
  EXPECT_THAT(log_, HasSubstr("listens to 2 utterances of raw"));
}

TEST_F(Distillation, KeepsTranscriptsAndWritesLabelsInTheirCaseUnderTokensThatItLearns) {
  EXPECT_EQ(Succeeds("printf 'a ONE TWO\\nb\\n' >raw/text\n" +
                     Taught("--max-steps=1", "raw raw lang exp") + "cat exp/model-labelled-*"),
            "c FOUR EIGHT SIX FOUR\n");
  EXPECT_THAT(log_, HasSubstr("1 utterance of raw with no transcript, such as 'c'")) << "In dev.";
  EXPECT_EQ(Succeeds("echo u TWO SIX | bpe-encode lang | bpe-decode lang"), "u TWO SIX\n");
}

TEST_F(Distillation, LeavesOutLabelsThatAreUnsureOrCannotBeSpelled) {
  Succeeds(
      "grep -v nine data/text >few; bpe-train --model-type=word --vocab-size=7 few lang\n"
      "echo gone absent.wav >>raw/wav.scp\n" +
      Taught("--max-steps=1", "raw raw lang exp"));
  EXPECT_THAT(log_, HasSubstr("whose label the tokens cannot spell, such as 'a'"));
  EXPECT_THAT(log_, HasSubstr("whose audio cannot be read, such as 'gone'"));
  EXPECT_THAT(log_, HasSubstr("The dev WER is against model-labelled text"));
  Fails(Taught("--teacher-min-score=1", "raw data digits other"), "or a usable label");
}

TEST_F(Distillation, LabelsAreSpelledByALexicon) {
  const std::string options = "--lexicon=lexicon --objective=mmi --max-steps=1";
  Succeeds("printf 'FOUR F O\\nFIVE F I\\nEIGHT E T\\nSIX S I\\n' >lexicon");
  Fails(Taught(options, "raw raw phones exp"), "it must hold the phones");
  Succeeds("echo u F O I E T S | bpe-train --model-type=word --vocab-size=9 - phones\n" +
           Taught(options, "raw raw phones exp"));
  EXPECT_THAT(log_, HasSubstr("whose label the tokens cannot spell, such as 'a'"));
  EXPECT_EQ(Succeeds("cat exp/model-labelled-train.txt"),
            "b FIVE FOUR EIGHT\nc FOUR EIGHT SIX FOUR\n");
}

TEST_F(Distillation, RefusesMistakesBeforeTheTeacherListens) {
  Fails(Taught("--causal", "raw data digits exp"), "--causal cannot have --cmvn");
  Fails(Taught("--max-utterance-seconds=0.5", "raw data digits exp"), "asr-segment model raw");
  Fails("echo A nine >raw/text\n" + Taught("", "raw data digits exp"), "'A' and 'a'");
  EXPECT_EQ(Succeeds("find exp -name '*.txt'"), "");
}

// The teacher is a Parakeet, with other features and half the frame rate.
TEST_F(Distillation, ACausalStudentLearnsTheEncodersOutputThroughAProjectionThatItDoesNotKeep) {
  const std::string options =
      "--teacher=parakeet --teacher-weight=5 --causal --cmvn=global --num-epochs=60 "
      "--batch-seconds=100 --objective=cr-ctc --pad-seconds=0.2 --time-warp=10 --keep-epochs=0 ";
  Succeeds("asr-import-nemo digits/../parakeet/ctc parakeet\n" +
           Train(options, "data data digits exp"));
  const std::vector<float> losses = Metric("teacher_loss");
  ASSERT_EQ(losses.size(), 60);
  EXPECT_LT(losses.back(), 0.8 * losses.front());
  const auto has_projection = testing::Contains(HasSubstr("teacher_proj"));
  EXPECT_THAT(SafetensorsReader(scratch_.Path("exp/checkpoint.safetensors")).Names(),
              has_projection);
  EXPECT_THAT(SafetensorsReader(scratch_.Path("exp/final.safetensors")).Names(),
              Not(has_projection));

  // The stored outputs may be deleted, and are then made again.
  Succeeds(Train(options + "--max-steps=7", "data data digits again") +
           "rm again/teacher/*/*.ark\n" + Train(options, "data data digits again") +
           "cmp {exp,again}/final.safetensors\n"
           "asr-transcribe --streaming exp/final.safetensors digits/a.wav");
  Fails(Train(options + "--teacher=model", "data data digits exp"), "is from another run");
}

TEST_F(Distillation, WithEstimatedLengthsASpeedCopyNeedsItsOriginalsTranscript) {
  Succeeds("for id in a sp0.9-a sp1.1-a; do echo $id $PWD/digits/a.wav; done >raw/wav.scp");
  const DataDir dir = DataDir::Read(scratch_.Path("raw"), Transcripts::kIgnored, {});
  Durations durations{FeatureSource(dir)};
  const auto says_the_same = [](Index copy, Index) { return copy == 2; };
  EXPECT_THAT(OriginalsOf(dir.utterances, durations, says_the_same), testing::ElementsAre(0, 1, 2));
  durations.is_estimate[0] = true;
  EXPECT_THAT(OriginalsOf(dir.utterances, durations, says_the_same), testing::ElementsAre(0, 1, 0));
}

TEST(EncoderTargets, AreStandardisedAndFollowPausesAndTheTimeWarp) {
  const Scratch scratch;
  Matrix output(2, 1);
  output(0, 0) = 10;
  output(1, 0) = 14;
  WriteObject(scratch.Path("output"), output);
  const EncoderTargets targets({scratch.Path("output"), ""}, "");
  const auto read = [&](Index utterance, Index num_frames, const TimeMap &map) {
    const Matrix rows = targets.Read(utterance, num_frames, map);
    return std::vector<float>(rows.Data(), rows.Data() + rows.NumElements());
  };
  EXPECT_TRUE(AllNear(read(0, 4, {}), {-1, -0.5, 0.5, 1}, 1e-5));
  EXPECT_TRUE(AllNear(read(0, 5, {0.2, 0.6}), {0, -1, 1, 0, 0}, 1e-5));
  // The first half is heard in the first quarter, so the frames are at 3, 7, 9 and 11 twelfths.
  EXPECT_TRUE(AllNear(read(0, 4, {0, 1, 0.5, 0.25}), {-1, 1 / 3.0f, 1, 1}, 1e-5));
  EXPECT_TRUE(AllNear(read(1, 2, {}), {0, 0}, 0));
}

}  // namespace
}  // namespace jebena
