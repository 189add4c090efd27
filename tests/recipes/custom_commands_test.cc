#include "recipes/recipe_fixture.h"

namespace jebena {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

// These run the real tools, but for asr-train, which gives a stored model of the digits.
class CustomRecipeWithRealSearch : public RecipeTest {
 protected:
  CustomRecipeWithRealSearch() {
    WriteProgram("build/bin/asr-train",
                 "cp '" + DataPath("digits/pauses-v1.safetensors") + R"(' "$5/final.safetensors")");
    Output("rm build/bin/{asr-decode,asr-transcribe,make-graph}");
    MakeDigitClips(4);
  }

  const std::string run_ = R"("$egs"/custom/run.sh --nj 1 --work work --corpus clips )"
                           "--speaker-pattern '/(s.)/[abc]' --dev-speakers s1 --test-speakers s2 ";
};

TEST_F(CustomRecipeWithRealSearch, CommandsAreTestedAsThePrintedCommandHearsThem) {
  Output(
      "mkdir street && cp clips/s0/a.wav street/said.wav && "
      "synthesize-noise --num-clips=1 --seconds=0.1 street/more");
  const std::string run = run_ + "--commands --false-alarm-audio street";
  const std::string scores = Output(run + " | tee out");
  EXPECT_THAT(scores, HasSubstr("test: %WER 0.00 [ 0 / 10,"));
  EXPECT_THAT(scores,
              ContainsRegex("test in runs of four, streamed: %WER [0-9.]+ \\[ [0-9]+ / 10,"));
  EXPECT_THAT(scores, ContainsRegex("False alarms in generated noise: [0-9]+ of 100 clips"));
  EXPECT_THAT(scores, HasSubstr("/street: 1 of 2 clips"));
  EXPECT_EQ(scratch_.Read("work/exp/commands/phrases.txt"),
            "five four eight\nfour eight six four\nnine seven seven\n");
  EXPECT_EQ(Output("eval \"$(grep ' FILE$' out | sed "
                   "'s|FILE$|work/data/commands/test_runs/wav/*|')\" | xargs"),
            Output("cut -d ' ' -f 2- work/exp/commands/test_runs.hyp"));

  // Training has the user's clips, the same words in other voices, and sentences with no words.
  EXPECT_EQ(Output(R"(awk '{ n[($1 ~ /^synthetic/) (NF > 1)]++ }
                           END { print n["01"], n["11"], n["10"] }' work/data/commands/train/text)"),
            "6 120 90\n");
  EXPECT_THAT(scratch_.Read("work/settings/commands/train.conf"), HasSubstr("--babble-clips="));
  EXPECT_EQ(Output(run + " 2>&1 | grep -c 'Stage .:' || true"), "0\n");
  ExpectOneLineError(run_ + "--false-alarm-audio street", "needs --commands");
}

TEST_F(CustomRecipeWithRealSearch, TheWordsOfCommandsAreNeverRunOrTakenForOptions) {
  scratch_.Write("odd/text", "a $(touch run) `touch run` ';touch run;' -w run\n");
  Output(R"("$egs"/custom/local/voices/synthesize.sh --nj 1 --num-commands 6 odd said)");
  EXPECT_EQ(Output("find . -name run; validate-data-dir said >/dev/null && wc -l <said/wav.scp"),
            "6\n");
}

TEST_F(CustomRecipeWithRealSearch, MoreTextTakesTheStyleOfTheTranscriptsAndRescores) {
  Output(R"(printf 'One, two: THREE!\r\n\r\nZero one.\r\n' | gzip >more.txt.gz)");
  EXPECT_THAT(Output(run_ + "--lm-text more.txt.gz"),
              HasSubstr("test with the language model: %WER 0.00"));
  EXPECT_THAT(scratch_.Read("work/data/lm-text/large.arpa"),
              testing::AllOf(HasSubstr("<s> one two three"), HasSubstr("nine seven seven </s>")));
  EXPECT_THAT(scratch_.Read("work/exp/auto/lm/decode.conf"),
              ContainsRegex("--rescore-lm=.*large.arpa"));
}

}  // namespace
}  // namespace jebena
