#include "recipes/recipe_fixture.h"

namespace jebena {
namespace {

using testing::HasSubstr;

class LibriSpeechRecipe : public RecipeTest {
 protected:
  // Each speaker gets a chapter of two utterances, one as FLAC and one as Opus.
  void AddPart(const std::string &part, const std::string &speakers) const {
    Output("audio='" + DataPath("audio/speech") + "' part=" + part + "; for speaker in " +
           speakers +
           R"sh(; do
      chapter="my corpus/LibriSpeech/$part/$speaker/7"
      mkdir -p "$chapter"
      cp "$audio.flac" "$chapter/$speaker-7-0000.flac"
      cp "$audio.opus" "$chapter/$speaker-7-0001.opus"
      printf '%s\r\n' "$speaker-7-0000 IT'S  A CAT" "$speaker-7-0001 A HAT" \
        >"$chapter/$speaker-7.trans.txt"
    done)sh");
  }

  void WriteSplit(const std::string &name, const std::string &ids) const {
    scratch_.Write("my corpus/LibriSpeech/splits/" + name + ".txt", ids);
  }

  std::string Speakers(const std::string &set) const {
    return Output("cut -d ' ' -f 1 work/data/" + set + "/spk2utt | xargs");
  }

  // No test may reach for the real server.
  const std::string run_ =
      R"("$egs"/librispeech/run.sh --work work --speeds '' --url "file://$PWD/server" )";
  const std::string prepare_ = run_ + "--corpus 'my corpus' --stop-stage 1 ";
};

TEST_F(LibriSpeechRecipe, TrainsDecodesAndReportsWithTheRealTools) {
  AddPart("train-clean-5", "19 198");
  AddPart("dev-clean", "3");
  AddPart("test-clean", "4");
  AddPart("test-other", "5");
  Output(R"(
    mkdir 'my corpus/lm' && echo 'a A CAT' | ngram-train - - | gzip >'large#.arpa.gz'
    cp 'large#.arpa.gz' 'my corpus/lm/3-gram.pruned.1e-7.arpa.gz'
    { cat "$egs"/librispeech/conf/cpu.conf && echo --max-steps=2; } >short.conf)");
  const std::string run = "JEBENA_BUILD='" + ToolPath("..") + "' " + run_ +
                          "--corpus 'my corpus' --config short.conf --nj 1 --lm-weights 0.5 "
                          "--word-bonuses 1 --compress-feats true --rescore-lm 'large#.arpa.gz'";
  const std::string scores = Output(run);
  for (const char *search :
       {"", " with the language model", " with 3-gram.pruned.1e-7.arpa.gz", " with large#.arpa.gz"})
    EXPECT_THAT(scores, HasSubstr(std::string("test-other") + search + ": %WER"));
  EXPECT_EQ(scratch_.Read("work/exp/short/test.ref"), "4-7-0000 IT'S A CAT\n4-7-0001 A HAT\n");
  EXPECT_THAT(scratch_.Read("work/data/dev/feats/feats.1.ark"), HasSubstr("BCM "));
  EXPECT_THAT(scratch_.Read("work/exp/short/report.html"),
              testing::ContainsRegex(">rescored/test-other<.*aria-label='Throughput"));
}

TEST_F(LibriSpeechRecipe, ATeachersRunHasItsOwnFolderAndFollowsTheTeacher) {
  AddPart("train-clean-5", "19 198");
  AddPart("dev-clean", "3");
  AddPart("test-clean", "4");
  Output("cp '" + DataPath("digits/pauses-v1.safetensors") +
         "' 'my#teacher'; printf '%s\\n' --size=tiny --max-steps=2 >short.conf");
  const std::string run = "JEBENA_BUILD='" + ToolPath("..") + "' " + run_ +
                          "--corpus 'my corpus' --config short.conf --speeds 0.9 --stop-stage 4 "
                          "--teacher 'my#teacher' 2>&1";
  EXPECT_THAT(Output(run), HasSubstr("The teacher listens to 2 utterances"))
      << "The rest are copies.";
  EXPECT_THAT(scratch_.Read("work/exp/short-teacher/metrics.jsonl"), HasSubstr("teacher_loss"));
  EXPECT_THAT(Output(run), HasSubstr("Stage 4 is up to date"));
  EXPECT_THAT(Output("cp '" + DataPath("digits/model-v1.safetensors") + "' 'my#teacher'; " + run),
              HasSubstr("The earlier run is now in"));
}

TEST_F(LibriSpeechRecipe, TheCorpussListsChooseTheSets) {
  AddPart("train-clean-5", "1 2");
  AddPart("test-clean", "3 4 5");
  WriteSplit("train",
             "\xef\xbb\xbf"
             "1-7-0001\r\n\r\n1-7-0000");
  WriteSplit("train-extra", "3-7-0000\n");
  WriteSplit("dev", "4-7-0000\n");
  WriteSplit("test", "5-7-0001\n");
  Output(prepare_);
  EXPECT_EQ(scratch_.Read("work/data/train/spk2utt"), "1 1-7-0000 1-7-0001\n3 3-7-0000\n");
  EXPECT_EQ(Speakers("dev"), "4\n");
  EXPECT_THAT(scratch_.Read("work/data/test/wav.scp"),
              testing::MatchesRegex("5-7-0001 /.*/test-clean/5/7/5-7-0001.opus\n"));

  const std::string leak = "--train-parts train-clean-5 --test-parts train-extra";
  scratch_.Write("work/exp/cpu/final.safetensors", "");
  EXPECT_THAT(Run(prepare_ + leak).err, HasSubstr("'3-7-0000', whose audio has been trained on"));
  EXPECT_EQ(Speakers("train") + Speakers("test"), "1 3\n5\n");

  Output(prepare_ + "--train-parts train,train-clean-5");
  EXPECT_EQ(Speakers("train"), "1 2\n");
  EXPECT_THAT(Run(prepare_ + "--test-parts test-clean").err,
              HasSubstr("train and test would share utterances, such as 3-7-0000"));
}

TEST_F(LibriSpeechRecipe, OverlappingPartsMergeAndDevCanComeFromTrain) {
  AddPart("train-clean-5", "1 2");
  AddPart("train-clean-100", "1 2 3");
  AddPart("test-clean", "4");
  Output(prepare_);
  EXPECT_EQ(Speakers("train"), "1 3\n");
  EXPECT_EQ(scratch_.Read("work/data/dev/spk2utt"), "2 2-7-0000 2-7-0001\n");
}

TEST_F(LibriSpeechRecipe, NamesWhatIsWrongWithTheCorpus) {
  ExpectOneLineError(run_ + "--corpus build", "is not a copy of LibriSpeech");
  AddPart("a", "1 2");
  AddPart("b", "3");
  const std::string prepare = R"("$egs"/librispeech/local/prepare_data.sh my*/Libri* data )"
                              "--train-parts a --test-parts ";
  ExpectOneLineError(prepare + "''", "no part to test on");
  ExpectOneLineError(prepare + "c", "has no c/*/*/*.trans.txt and no splits/c.txt");
  WriteSplit("c", "3-7-0000\n3-7-0009\n");
  ExpectOneLineError(prepare + "c", "c.txt:2: no part of the corpus has the utterance 3-7-0009");
  const std::string transcripts = "my corpus/LibriSpeech/b/3/7/3-7.trans.txt";
  for (const auto &[text, message] :
       {std::pair{"3-7-0000 A\n", "3-7-0001.opus has no line"},
        {"3-7-0000 A\n3-7-0002 A\n", "b/3/7/3-7-0002 is missing"},
        {"3-7-0000 A\n3-7-0000 B\n", "trans.txt:2: the utterance 3-7-0000 appears twice"},
        {"\nA CAT\n", "trans.txt:2: expected UTF-8 text that begins with an id"}}) {
    scratch_.Write(transcripts, text);
    ExpectOneLineError(prepare + "b", message);
  }
  EXPECT_THAT(scratch_.List(), testing::Not(testing::Contains("data")));
}

TEST_F(LibriSpeechRecipe, DownloadsOnlyThePartsThatItLacks) {
  AddPart("train-clean-5", "1");
  AddPart("dev-clean-2", "2");
  AddPart("test-clean", "3");
  AddPart("test-other", "4");
  Output(R"sh(
    set -e
    mkdir -p server/{11,12} && cd server
    echo CC >../my\ corpus/LibriSpeech/LICENSE.TXT
    for part in train-clean-5 dev-clean-2 test-clean test-other; do
      tar -czf 12/$part.tar.gz -C '../my corpus' LibriSpeech/{$part,LICENSE.TXT}
    done
    echo model >11/3-gram.pruned.1e-7.arpa.gz
    md5sum */* >../sums)sh");
  const std::string download = run_ + "--stop-stage 1 --checksums sums ";
  EXPECT_THAT(Run(run_ + "--train-parts test-other").err, HasSubstr("does not have the MD5 sum"));
  ExpectOneLineError(download + "--dev-parts dev-klean", "'dev-klean' cannot be downloaded");
  ExpectOneLineError("flock work/corpus " + download, "Another download");

  Output(download + "&& rm server/*/{3-gram,train,dev,test-clean}*");
  EXPECT_EQ(scratch_.Read("work/corpus/lm/3-gram.pruned.1e-7.arpa.gz"), "model\n");
  Output(download + "--test-parts test-clean,test-other");
  Output("diff -r work/corpus/LibriSpeech 'my corpus/LibriSpeech'");
  EXPECT_EQ(Speakers("test") + Speakers("test-other"), "3\n4\n");
}

TEST_F(LibriSpeechRecipe, EveryConfigurationIsAccepted) {
  // The trainer parses its options before it looks for its data.
  const std::string train =
      ToolPath("asr-train") + " --config=\"$config\" absent absent absent exp";
  EXPECT_EQ(
      Output(
          "for config in \"$egs\"/librispeech/conf/{c,zipformer}*.conf; do (" + run_ +
          "--config \"$config\" --corpus build; " + train + ") 2>&1; done |" +
          "grep -v -e 'not a copy of LibriSpeech' -e absent -e 'no instructions for bf16' || true"),
      "");
}

}  // namespace
}  // namespace jebena
