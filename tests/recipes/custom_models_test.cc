#include "recipes/recipe_fixture.h"

// egs/custom with a model to start from or to learn from.

namespace jebena {
namespace {

using testing::HasSubstr;
using testing::Not;

class CustomRecipeWithModel : public RecipeTest {
 protected:
  CustomRecipeWithModel() {
    WriteProgram("build/bin/asr-train", R"(cp "${1#--config=}" "$5/final.safetensors")");
    Output("cp '" + DataPath("digits/pauses-v1.safetensors") + "' start.safetensors");
    MakeDigitClips(8);
  }

  // Each model then hears the references, as a sed script changes them.
  void DecodeAs(const std::string &before, const std::string &after) const {
    WriteProgram("build/bin/asr-decode", "case $2 in */start.*) script='" + before +
                                             "' ;; *) script='" + after + "' ;; esac\n" +
                                             R"(sed -E "$script" "$3/text" >"$4")");
  }

  static std::string Recipe(const std::string &options) {
    return R"("$egs"/custom/run.sh --nj 1 --work work )" + options;
  }
};

TEST_F(CustomRecipeWithModel, ScoresTheStartingModelFirstWhateverItsCaseAndPunctuation) {
  DecodeAs("s/ four/ Four,/; s/ [a-z]+$/ 7./", "");
  const std::string run = Recipe("--corpus clips --init start.safetensors --test-speakers s3");
  EXPECT_THAT(Output(run + " --stop-stage 4"),
              HasSubstr("test before fine-tuning: %WER 30.00 [ 3 / 10,"));
  const std::string out = Output(run);
  EXPECT_THAT(
      out,
      HasSubstr(
          "test: %WER 30.00 before, 0.00 after (-30.00, 95% interval -33.33 to -25.00): better"));
  EXPECT_THAT(out, HasSubstr("model's numerals"));
  EXPECT_THAT(out, Not(HasSubstr("worse")));
  EXPECT_THAT(out, testing::EndsWith("/exp/fine-tune/final.safetensors FILE\n"));
}

TEST_F(CustomRecipeWithModel, RecommendsTheStartingModelIfTheNewOneIsWorse) {
  DecodeAs("", "s/$/ two/");
  const std::string out =
      Output(Recipe("--corpus clips --init start.safetensors --lora-rank 4") +
             " | tee out && tail -n 1 out | cut -d ' ' -f 4 | cut -d = -f 2 | " + "xargs cat");
  EXPECT_THAT(out, testing::ContainsRegex("test: %WER 0.00 before, 30.00 after [^\n]*: worse\n"));
  EXPECT_THAT(out, HasSubstr("keep the starting one"));
  EXPECT_THAT(out, HasSubstr("/start.safetensors FILE\n--method=beam"));
  EXPECT_THAT(scratch_.Read("work/exp/fine-tune/final.safetensors"), HasSubstr("--lora-rank=4"));
}

TEST_F(CustomRecipeWithModel, LabelsOnlyWhatHasNoTranscriptAndWritesAllTextAlike) {
  Output("rm clips/s[0-2]/*.txt; sed -i 's/.*/\\U&/' clips/*/*.txt");
  const std::string run = Recipe("--corpus clips --teacher start.safetensors");
  EXPECT_THAT(Output(run), Not(HasSubstr("model-labelled")));
  EXPECT_EQ(Output("cut -c 1-2 work/data/train/utt2labeller | uniq | xargs"), "s0 s1 s2\n");
  EXPECT_EQ(Output("cut -d ' ' -f 2- work/data/{train,dev,test}/text | sort -u"),
            "five four eight\nfour eight six four\nnine seven seven\n");
  EXPECT_THAT(Output(run + " --text plain --stop-stage 1 2>&1"),
              HasSubstr("An earlier run has done 9"));
}

TEST_F(CustomRecipeWithModel, ItsLabelsCanTrainAModelOfPhones) {
  scratch_.Write("dictionary", "four F O\nfive F I\neight E T\nsix S I\nnine N I\nseven S E\n");
  Output("rm clips/s[0-2]/*.txt; " +
         Recipe("--corpus clips --teacher start.safetensors --lexicon dictionary --stop-stage 4"));
  EXPECT_THAT(scratch_.Read("work/data/lang-phones/tokens.txt"), HasSubstr("F_B"));
  EXPECT_THAT(scratch_.Read("work/settings/graph/auto.all.conf"),
              testing::ContainsRegex("--teacher=.*--objective=mmi"));
}

TEST_F(CustomRecipeWithModel, SaysWhenScoresAreAgainstLabelsAndThenGivesNoVerdict) {
  DecodeAs("", "s/$/ two/");
  const std::string out =
      Output("rm clips/*/*.txt; " + Recipe("--corpus clips --init start.safetensors"));
  EXPECT_THAT(out, testing::ContainsRegex("\ntest: [^\n]*model-labelled text in 3 of 3"));
  EXPECT_THAT(out, HasSubstr("no verdict"));
  EXPECT_THAT(out, testing::EndsWith("/final.safetensors FILE\n"));
  for (const std::string file : {"test.wer", "report.html"})
    EXPECT_THAT(scratch_.Read("work/exp/fine-tune/" + file), HasSubstr("odel-labelled"));
  EXPECT_EQ(Output("cat work/data/{train,dev}/spk2utt | grep -c -f <(cut -c 1-2 " +
                   std::string("work/data/test/spk2utt) || true")),
            "0\n");
}

TEST_F(CustomRecipeWithModel, StretchesThatTheStartingModelChoseCannotCondemnTheNewOne) {
  DecodeAs("", "s/$/ two/");
  const std::string out = Output(Recipe("--corpus clips --init start.safetensors --segment all"));
  EXPECT_THAT(out, testing::ContainsRegex("test: %WER 0.00 before[^\n]*: no verdict\n"));
  EXPECT_THAT(out, testing::EndsWith("/final.safetensors FILE\n"));
}

TEST_F(CustomRecipeWithModel, AGivenTestSetIsKeptWholeAtAnyLength) {
  scratch_.Write("short.conf", "--max-utterance-seconds=5\n");
  Output(
      "mkdir long; perturb-speed --speed=0.5 clips/s0/a.wav slow.wav; perturb-speed --speed=0.5 "
      "slow.wav slower.wav\n"
      "perturb-speed --speed=0.5 slower.wav long/a.wav; echo other words >long/a.txt");
  for (const std::string model : {"", " --teacher start.safetensors"}) {
    Output(Recipe("--corpus clips --test long --config short.conf --stop-stage 1" + model));
    EXPECT_EQ(Output("cut -d ' ' -f 2- work/data/test/text"), "other words\n");
  }
}

TEST_F(CustomRecipeWithModel, KeepsTheTimesOfSubtitlesThatTheModelCannotFollow) {
  Output(R"(for file in clips/*/*.txt; do
              printf '1\n00:00:00,100 --> 00:00:00,900\nodin dva\n' >${file%txt}srt; rm $file
            done)");
  EXPECT_THAT(Output(Recipe("--corpus clips --init start.safetensors --stop-stage 1 2>&1")),
              HasSubstr("agrees with less than half"));
  EXPECT_EQ(Output("cat work/data/{train,dev,test}/segments | grep -c ' 0.1 0.9$'"), "24\n");
}

TEST_F(CustomRecipeWithModel, WithoutOneGivesTheCommandsForAudioThatHasNoTranscript) {
  const std::string run = Recipe("--corpus clips --seed 3 --stop-stage 1");
  const CommandResult some = Run("rm clips/s0/*.txt; " + run);
  EXPECT_EQ(some.status, 0);
  EXPECT_THAT(some.err, HasSubstr("3 with no transcript"));
  EXPECT_EQ(Output("cat work/data/{train,dev,test}/text | wc -l"), "21\n");
  const CommandResult all = Run("rm clips/*/*.txt; " + run);
  EXPECT_EQ(all.status, 1);
  EXPECT_THAT(all.err,
              testing::ContainsRegex(
                  "/asr-download --precision=int8 parakeet-tdt-0.6b-v3 parakeet.safetensors\n"
                  ".*/run.sh .* --seed 3 --stop-stage 1 --teacher parakeet.safetensors\n$"));
}

TEST_F(CustomRecipeWithModel, WithoutOneStopsAtRecordingsThatAreTooLong) {
  scratch_.Write("short.conf", "--max-utterance-seconds=0.5\n");
  const std::string run = Recipe("--corpus clips --config short.conf --stop-stage 1");
  const CommandResult result = Run(run);
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, testing::ContainsRegex("too long to train on.*asr-download.*--teacher"));
  Output(run + " --segment none");
}

}  // namespace
}  // namespace jebena
