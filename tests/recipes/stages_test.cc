#include "recipes/recipe_fixture.h"

namespace jebena {
namespace {

class Stages : public RecipeTest {
 protected:
  Stages() {
    MakeAn4(5);
    scratch_.Write("small.conf", "--num-epochs=1\n");
  }

  // The numbers of the stages that a run with these further options carries out.
  std::string StagesRun(const std::string &options = "") const {
    return Output(run_ + options + R"( 2>&1 | sed -n 's/^run.sh: Stage \([0-9]\):.*/\1/p' |)" +
                  " uniq | tr -d '\n'");
  }
  std::string ReadExp(const std::string &file) const {
    return scratch_.Read("my work/exp/" + file);
  }

  const std::string run_ =
      R"("$egs"/an4/run.sh --corpus "Bob's corpora" --work 'my work' --config small.conf )"
      "--lm-order 0 ";
};

TEST_F(Stages, RunAgainOnlyWhenTheirInputsOptionsOrOutputsChange) {
  EXPECT_EQ(StagesRun("--stop-stage 2"), "12");
  EXPECT_EQ(StagesRun(), "345");
  EXPECT_THAT(ReadExp("small/test.wer"), testing::HasSubstr("%WER 0.00 [ 0 / 2,"));
  EXPECT_EQ(ReadExp("small/decode.conf"), "--method=beam\n--beam-size=4\n");
  EXPECT_EQ(StagesRun("--nj 3"), "");

  Output("rm 'my work/exp/small/test.hyp'");
  EXPECT_EQ(StagesRun(), "5");
  Output("rm 'my work/data/dev/feats.scp'");
  EXPECT_EQ(StagesRun(), "2") << "The same features need no new model.";
  Output("flite -voice kal16 -t no -o Bob*/an4/wav/test/t1/*.wav");
  EXPECT_EQ(StagesRun("--stop-stage 1"), "1");
  EXPECT_EQ(StagesRun(), "25") << "Only the test audio changed.";
  EXPECT_EQ(StagesRun("--delta-order=2"), "245");
  EXPECT_EQ(StagesRun("--delta-order=2 --token-type char --stage 3"), "345");
}

TEST_F(Stages, TheRealToolsTakeALexiconOfTheCorpusToWords) {
  scratch_.Write("Bob's corpora/an4/etc/an4.dic", "GO G OW\nNO N OW\nYES Y EH S\n");
  scratch_.Write("small.conf", "# run.sh: --lexicon=etc/an4.dic\n--objective=mmi\n--max-steps=2\n");
  Output("rm build/bin/*");
  EXPECT_EQ(StagesRun("--lm-order 2 --lm-weights 1 --word-bonuses 30"), "123456");
  EXPECT_THAT(scratch_.Read("my work/data/lang-phones/tokens.txt"), testing::HasSubstr("OW "));
  EXPECT_THAT(ReadExp("small/decode.conf"), testing::HasSubstr("/unigram/graph\n"));
  EXPECT_THAT(ReadExp("small/lm/test.hyp"), testing::MatchesRegex("t1-cen2-b( (GO|NO|YES))+\n"));
  EXPECT_EQ(StagesRun(), "");

  Output("echo 'GO G OW OW' >> Bob*/an4/etc/an4.dic");
  const std::string graphs = "cksum my*/exp/small/{unigram,lm}/graph/LG.fst | sort";
  Output(graphs + " >before");
  EXPECT_EQ(StagesRun("--stage 5 --lm-order 2 --lm-weights 1 --word-bonuses 30"), "56");
  EXPECT_EQ(Output(graphs + " | comm -12 before -"), "");
  EXPECT_EQ(StagesRun("--stage 3"), "345");
  ExpectOneLineError(run_ + "--lexicon absent.dic", "absent.dic");
  ExpectOneLineError(run_ + "--lm-units pieces", "--lexicon needs --lm-units words");
}

TEST_F(Stages, TheLanguageModelSeesEachTranscriptOnceAndItsWeightsAreTunedOnDev) {
  WriteProgram("build/bin/asr-decode", R"(
    config=${1#--config=}
    if grep -q -x -e --lm-weight=0.5 "$config" && grep -q -x -e --word-bonus=1 "$config"; then
      cp "$3/text" "$4"
    else
      sed 's/GO/NO/' "$3/text" >"$4"
    fi)");
  EXPECT_EQ(StagesRun("--lm-order 2"), "123456");
  EXPECT_THAT(ReadExp("small/test.wer"), testing::HasSubstr("%WER 50.00"));
  EXPECT_THAT(ReadExp("small/lm/test.wer"), testing::HasSubstr("%WER 0.00"));
  EXPECT_THAT(ReadExp("small/lm/decode.conf"),
              testing::ContainsRegex("--graph=/.*/lm/graph\n--lm-weight=0.5\n--word-bonus=1\n$"));
  EXPECT_EQ(Output("grep -v ^sp 'my work/data/train/text' | ngram-train --order=2 - -"),
            scratch_.Read("my work/data/lang/2gram.arpa"));
  EXPECT_EQ(StagesRun("--lm-order 2"), "");

  EXPECT_EQ(StagesRun("--lm-order 2 --lm-units pieces --lm-weights 1 --word-bonuses 2"), "6");
  EXPECT_THAT(ReadExp("small/lm/graph/LG.fst"), testing::HasSubstr("▁GO ▁NO"));
  EXPECT_THAT(ReadExp("small/lm/decode.conf"), testing::EndsWith("weight=1\n--word-bonus=2\n"));
}

TEST_F(Stages, AConfigurationSetsDefaultsThatTheCommandLineOverrides) {
  scratch_.Write("small.conf",
                 "# run.sh: --stop-stage=1  # Why.\r\n#run.sh: --speeds=0.8 1.2\n--seed=1\n");
  const std::string speeds = "grep -o '^sp[0-9.]*' my*/data/train/text | uniq | xargs";
  EXPECT_EQ(StagesRun(), "1");
  EXPECT_EQ(Output(speeds), "sp0.8 sp1.2\n");
  EXPECT_EQ(StagesRun("--speeds 0.9"), "1");
  EXPECT_EQ(Output(speeds), "sp0.9\n");
  scratch_.Write("small.conf", "# run.sh: --sped=1\n");
  ExpectOneLineError(run_, "small.conf: Unknown option --sped");
}

TEST_F(Stages, ADictionarysPhonesCanBeTheTokens) {
  scratch_.Write(
      "dict",
      ";;; A comment\r\nGO 1 0.1 1.0 2.0 G OW # verb\r\nNO 0.5 N OW\nNO(2) N AH\n<sil> SIL\n");
  EXPECT_EQ(Output(R"("$egs"/steps/make_lang.sh --lexicon dict data lang &&
                      grep -o '[A-Z].* ' lang/tokens.txt | sort | tr -d '\n')"),
            "AH G N OW SIL ");
  EXPECT_EQ(Output("grep -c -v '^[<#]' lang/tokens.txt"), "5\n");
}

TEST_F(Stages, TrainingResumesInPlaceButAnOutdatedRunIsMovedAside) {
  EXPECT_EQ(Run("touch interrupt && " + run_).status, 1);
  Output("rm interrupt");
  scratch_.Write("small.conf", "--num-epochs=1  # A comment changes nothing.\n--max-memory=2G\n");
  EXPECT_EQ(StagesRun(), "45");
  EXPECT_EQ(ReadExp("small/runs"), "run\nrun\n");

  scratch_.Write("small.conf", "--num-epochs=2\n");
  EXPECT_EQ(StagesRun(), "45");
  EXPECT_EQ(ReadExp("small/runs"), "run\n");
  EXPECT_THAT(ReadExp("small.old.1/final.safetensors"), testing::StartsWith("--num-epochs=1"));
}

TEST_F(Stages, AConfigurationMayBeSavedInAnyFormOfUnicode) {
  scratch_.Write("plain", "#\u00a0run.sh: --stop-stage=4\r\n--num-epochs=1\u3000\r\n");
  Output("iconv -f UTF-8 -t UTF-16 plain >small.conf");
  EXPECT_EQ(StagesRun(), "1234");
  EXPECT_THAT(ReadExp("small/inputs"), testing::StartsWith("--num-epochs=1\n"));
  scratch_.Write("small.conf", "# caf\xe9\n");
  ExpectOneLineError(run_, "small.conf:1");
}

TEST_F(Stages, ARunThatFailsAtOnceLeavesTheEarlierModelAndScoresInPlace) {
  Output(run_);
  const std::string sums = "cksum my*/exp/*/{final.safetensors,decode.conf,test.*}";
  const std::string before = Output(sums);
  scratch_.Write("other.conf", "--beam-size=2\n");
  WriteProgram("build/bin/asr-decode", "exit 1");
  EXPECT_EQ(Run(run_ + "--decode-config other.conf").status, 1);
  EXPECT_EQ(Run("touch interrupt; echo --typo >>small.conf; " + run_).status, 1);
  EXPECT_EQ(Output(sums), before);
}

class LiveRun : public Stages {
 protected:
  LiveRun() {
    WriteProgram("build/bin/asr-train", R"(
      trap 'sleep 0.2; touch saved; exit 1' TERM HUP
      case $1 in *small.conf) touch ready; until [ -e go ]; do sleep 0.05; done; esac
      touch "$5/final.safetensors")");
  }

  // With job control, since a job in the background would ignore SIGINT.
  std::string Start(const std::string &options = "") const {
    return "rm -f ready saved; set -m; " + run_ + options + " >first 2>&1 &\n" +
           "set +m; timeout 60 sh -c 'until [ -e ready ]; do sleep 0.05; done'\n";
  }
};

TEST_F(LiveRun, EndsOnASignalOnlyOnceTheTrainerHasSaved) {
  for (const auto &[kill, status] : {std::pair{"-TERM $!", "143"},
                                     {"-HUP $!", "129"},
                                     {"-INT $!", "130"},
                                     {"-INT -- -$!", "130"}})
    EXPECT_EQ(Output(Start() + "kill " + kill + "; wait $!; echo $? saved*"),
              std::string(status) + " saved\n");
  EXPECT_EQ(Output(Start("--train-cmd 'run_jobs.sh --gpu 0'") + "kill $!; wait $!; echo saved*"),
            "saved\n");
}

TEST_F(LiveRun, AdmitsOnlyAnotherConfigurationOnTheSameData) {
  scratch_.Write("other.conf", "--seed=2\n");
  const std::string other = run_ + "--config other.conf ";
  EXPECT_EQ(
      Output(Start() + run_ + "2>>refusals; echo $?\n" + other +
             "--delta-order 2 2>>refusals; echo $?\n" + other + ">/dev/null; echo $?\n" +
             "touch go; wait $!; echo $?; grep -c 'Another run' refusals; ls my*/exp | xargs"),
      "1\n1\n0\n0\n2\nother small\n");
}

TEST_F(Stages, DataThatNoRecipeMadeIsNotReplaced) {
  scratch_.Write("my work/data/dev/text", "mine\n");
  ExpectOneLineError(run_, "data/dev/text is not from this recipe");
  EXPECT_EQ(scratch_.Read("my work/data/dev/text"), "mine\n");
}

TEST_F(Stages, TheLanguageModelKeepsIdsThatOnlyLookLikeCopies) {
  scratch_.Write("data/text", "a GO\nsp0.9-a GO\nsp1-b NO\n");
  EXPECT_EQ(Output(R"("$egs"/steps/make_lm.sh data lm.arpa && cat lm.arpa)"),
            Output("grep -v sp0.9 data/text | ngram-train --order=3 - -"));
}

TEST_F(Stages, JobsGoThroughTheGivenRunner) {
  WriteProgram("queue", R"(echo "$1 $2" >>submitted; shift; exec "$RUNNER" "$@")");
  Output(R"(RUNNER="$egs"/utils/run_jobs.sh )" + run_ + "--nj 3 --cmd './queue --fast'");
  EXPECT_THAT(scratch_.Read("submitted"),
              testing::ContainsRegex("^--fast JOB=1:3\n.*/train.log\n(--fast JOB=1:1\n){2}$"));
}

TEST_F(Stages, TrainingHasItsOwnRunnerAndRanks) {
  WriteProgram("queue", R"(echo "$@" >submitted; exit 1)");
  WriteProgram("build/bin/mpirun", "");
  EXPECT_EQ(Run(run_ + "--train-cmd './queue --gpu 2' --num-ranks 2").status, 1);
  EXPECT_THAT(scratch_.Read("submitted"),
              testing::ContainsRegex("^--gpu 2 .*/train.log mpirun .* -n 2 asr-train "));
}

TEST_F(Stages, DecodingIsSplitBySpeakerAndMergedInOrder) {
  WriteProgram("build/bin/asr-decode", R"(cp "$3/text" "$4"; wc -l <"$4" >>sizes)");
  Output(R"("$egs"/an4/local/prepare_data.sh "Bob's corpora/an4" data && touch model &&
            "$egs"/steps/decode.sh --nj 9 --model model small.conf exp data/train)");
  EXPECT_EQ(scratch_.Read("sizes"), "1\n1\n1\n1\n");
  EXPECT_EQ(scratch_.Read("exp/train.hyp"), scratch_.Read("data/train/text"));
}

TEST_F(Stages, ABadOptionGivesOneMessageAndWritesNothing) {
  ExpectOneLineError(run_ + "--epochs 3", "Unknown option --epochs");
  ExpectOneLineError(run_ + "--stage", "--stage needs a value");
  ExpectOneLineError(run_ + "--nj 0", "--nj must be a whole number of at least 1, not '0'");
  ExpectOneLineError(run_ + "--stage 3 --stop-stage 2", "--stop-stage must be");
  ExpectOneLineError(run_ + "--token-type phone", "not 'phone'");
  ExpectOneLineError(run_ + "--config absent.conf", "Cannot read absent.conf");
  ExpectOneLineError(run_ + "--corpus absent", "absent, which is not a folder");
  ExpectOneLineError(run_ + "--corpus build", "is not a copy of AN4");
  ExpectOneLineError(run_ + "--work a,b", "must not contain a comma");
  ExpectOneLineError(run_ + "--stage 4", "Run the earlier stages first");
  ExpectOneLineError(run_ + "--train-cmd absent.pl", "'absent.pl' is not a program");
  ExpectOneLineError(run_ + "--compress-feats yes", "must be true or false, not 'yes'");
  ExpectOneLineError(run_ + "--extra-lm absent.arpa", "Cannot read absent.arpa");
  ExpectOneLineError(run_ + "--rescore-lm small.conf", "--rescore-lm needs --extra-lm");
  ExpectOneLineError(run_ + "extra", "Expected 0 arguments");
  EXPECT_THAT(scratch_.List(), testing::ElementsAre("Bob's corpora", "build", "small.conf"));
}

}  // namespace
}  // namespace jebena
