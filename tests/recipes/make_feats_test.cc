#include "recipes/recipe_fixture.h"

namespace jebena {
namespace {

class MakeFeats : public RecipeTest {
 protected:
  MakeFeats() {
    Output(R"(for word in one two three; do flite -voice kal16 -t $word -o "$word 1.wav"; done)");
    scratch_.Write("my data/wav.scp", "a one 1.wav\nb two 1.wav\nc cat 'three 1.wav' |\n");
    scratch_.Write("fbank.conf", "# Few bins.\n--num-mel-bins=10  # Not 23.\n--dither=1\n");
  }

  const std::string make_feats_ =
      R"("$egs"/steps/make_feats.sh --fbank-config fbank.conf --delta-order 1 'my data' )";
};

TEST_F(MakeFeats, MatchesTheToolsRunByHandForAnyNumberOfJobs) {
  const std::string expected = Output(
      "compute-fbank-feats --num-mel-bins=10 --dither=0 'scp:my data/wav.scp' ark:- |"
      " add-deltas --delta-order=1 ark:- ark,t:-");
  ASSERT_THAT(expected, testing::StartsWith("a "));
  for (const std::string jobs : {"1", "2", "7"}) {
    Output(make_feats_ + "--nj " + jobs);
    EXPECT_EQ(Output("cd 'my data' && copy-feats scp:feats.scp ark,t:-"), expected) << jobs;
    Output("cat 'my data/feats.cksum' >>sums");
  }
  EXPECT_EQ(Output("uniq sums | wc -l"), "1\n");
  EXPECT_EQ(scratch_.Read("my data/feats.conf"),
            "--num-mel-bins=10\n--dither=0\n--delta-order=1\n--delta-window=2\n");
}

TEST_F(MakeFeats, AFailureNamesTheRecordingAndChangesNothing) {
  const std::string sums = "find 'my data' -type f ! -name '*.log' -exec cksum {} + | sort";
  const std::string before = Output(make_feats_ + "&& rm 'two 1.wav' && " + sums);
  const CommandResult result = Run(make_feats_);
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, testing::HasSubstr("two 1.wav"));
  EXPECT_EQ(Output(sums), before);
}

TEST_F(MakeFeats, KeepsTheUsersFilesAndNeverPutsOtherFeaturesUnderAnOldName) {
  for (const char *name : {"feats/mine.ark", "vad.scp", "cmvn.scp"})
    scratch_.Write(std::string("my data/") + name, "a mine\nb mine\nc mine\n");
  const std::string run = make_feats_ + "--nj 1 ", list = "&& ls 'my data/feats' | xargs";
  EXPECT_EQ(Output(run + "&& chmod 600 my*/feats.scp && " + run + list), "feats.1.ark mine.ark\n");
  EXPECT_EQ(Output(run + "--delta-order 2" + list), "feats.1.2.ark mine.ark\n");
  EXPECT_EQ(Output("cd my*; stat -c %a feats.scp; ls vad.scp .backup/cmvn.scp; test ! -e cmvn.scp"),
            "600\n.backup/cmvn.scp\nvad.scp\n");
  EXPECT_EQ(Output("feat-to-dim 'scp:my data/feats.scp' -"), "30\n");
}

TEST_F(MakeFeats, CutsSegmentsAndGivesATooShortOneNoFrames) {
  scratch_.Write("my data/segments", "\ufeffx c 0.1 0.345\r\ny c 0 0.01\r\nz c 0 0.125 A\r\n");
  scratch_.Write("my data/cmvn.scp", "stale statistics\n");
  const std::string lengths = "&& feat-to-len 'scp:my data/feats.scp' ark,t:- | xargs";
  EXPECT_EQ(Output(make_feats_ + "--nj 3" + lengths), "x 23 y 0 z 11\n");
  EXPECT_EQ(Output(R"("$egs"/steps/perturb_speed.sh --speeds 0.5 'my data' 'my data' && )" +
                   make_feats_ + lengths),
            "sp0.5-x 47 sp0.5-y 0 sp0.5-z 23 x 23 y 0 z 11\n");
  scratch_.Write("my data/segments", "x c 0 50\ny c 0 0.1\n");
  EXPECT_THAT(Run("rm 'my data'/*spk*; " + make_feats_).err,
              testing::HasSubstr("x got no features"));
}

TEST_F(MakeFeats, CopiesAtOtherSpeedsShareOneDecodingAndMatchTheirPipes) {
  // Two channels of floats, which go beyond full scale.
  Output(R"(ffmpeg -nostdin -i 'one 1.wav' -af volume=20.3 -ac 2 -c:a pcm_f32le "it's & \\1.wav")");
  scratch_.Rewrite("my data/wav.scp",
                   "a it's & \\1.wav\nb two 1.wav\nz echo >>runs && cat 'three 1.wav' |\n");
  Output(R"("$egs"/steps/perturb_speed.sh 'my data' 'my data')");
  const std::string expected = Output(
      "compute-fbank-feats --num-mel-bins=10 --dither=0 --mix-channels 'scp:my data/wav.scp' ark:-"
      " | cksum");
  for (const std::string jobs : {"1", "2"}) {
    EXPECT_EQ(
        Output("rm runs && " + make_feats_ + "--delta-order 0 --nj " + jobs + "&& wc -l <runs"),
        "1\n");
    EXPECT_EQ(Output("copy-feats 'scp:my data/feats.scp' ark:- | cksum"), expected);
    EXPECT_EQ(scratch_.Read("my data/feats.cksum"), expected);
  }
}

TEST_F(MakeFeats, WithoutDeltasTooAShortClipIsNamedAndKeepsItsLine) {
  scratch_.Write("my data/segments", "x c 0.1 0.345\ny c 0 0.01\n");
  scratch_.Write("my data/utt2num_frames", "x 1\ny 1\n");
  EXPECT_THAT(Run(make_feats_ + "--delta-order 0").err,
              testing::HasSubstr("Shorter than one frame: y\n"));
  EXPECT_EQ(Output("xargs <'my data/utt2num_frames'"), "x 23 y 0\n");
}

TEST_F(MakeFeats, PerturbedCopiesOfFilesAndPipesAreLonger) {
  scratch_.Write("my data/text", "a ONE\nb\nc THREE\n");
  scratch_.Write("my data/utt2spk", "a x\nb x\nc y\n");
  Output(R"("$egs"/steps/perturb_speed.sh --speeds 0.5,1 'my data' 'my data' && )" + make_feats_);
  EXPECT_EQ(scratch_.Read("my data/text"),
            "a ONE\nb\nc THREE\nsp0.5-a ONE\nsp0.5-b\nsp0.5-c THREE\n");
  EXPECT_EQ(scratch_.Read("my data/spk2utt"),
            "sp0.5-x sp0.5-a sp0.5-b\nsp0.5-y sp0.5-c\nx a b\ny c\n");
  const auto num_frames = [&](const std::string &utterance) {
    return std::stoi(Output("grep '^" + utterance + " ' 'my data/feats.scp' |" +
                            " copy-feats scp:- ark,t:- | tail -n +2 | wc -l"));
  };
  // Doubling also recovers the frames that a window's overhang costs.
  for (const std::string utterance : {"a", "c"})
    EXPECT_NEAR(num_frames("sp0.5-" + utterance), 2 * num_frames(utterance) + 2, 1);
}

}  // namespace
}  // namespace jebena
