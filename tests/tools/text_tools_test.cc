#include <gmock/gmock.h>

#include "base/files.h"
#include "support/paths.h"
#include "support/run_tool.h"
#include "support/scratch.h"

namespace jebena {
namespace {

TEST(ComputeWer, MatchesKaldi) {
  for (const std::string mode : {"present", "all"}) {
    EXPECT_EQ(RunCommand("compute-wer --text --mode=" + mode + " ark:ref.txt ark,p:- <hyp.txt",
                         DataPath("wer"))
                  .out,
              ReadFile(DataPath("wer/wer-" + mode + ".txt")));
  }
}

TEST(ComputeWer, RefusesWhatWouldGiveAMisleadingScore) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"compute-wer ark:ref.txt ark:hyp.txt", "hyp.txt lacks utterance 'u8'"},
      {"compute-wer --mode=present ark:ref.txt ark:/dev/null", "none of the utterances"},
      {"cat ref.txt ref.txt | compute-wer ark:ref.txt ark:-", ":10: The id 'u1' appears twice"},
      {"compute-wer ark:ref.txt ark:ref.txt >/dev/full", "standard output: No space left"}};
  for (const auto &[command, message] : cases) {
    const CommandResult result = RunCommand(command, DataPath("wer"));
    EXPECT_EQ(result.status, 1);
    EXPECT_EQ(result.out, "");
    EXPECT_THAT(result.err, testing::HasSubstr(message));
  }
}

TEST(ComputeWer, CanIgnoreCaseAndPunctuationAsNormalizeTextDoes) {
  const Scratch scratch;
  scratch.Write("ref", "Id-A HE'S WELL KNOWN \u00dcBERALL\nb NO\nc\n");
  scratch.Write("hyp",
                "Id-A \u201cHe\u2019s well-known \u2014 \u00fcberall!\u201d\nb Now, 3.5.\nc ...\n");
  const auto run = [&](const char *command) { return RunCommand(command, scratch.Path()); };
  EXPECT_EQ(run("normalize-text hyp -").out, "Id-A he's well known \u00fcberall\nb now 3.5\nc\n");
  EXPECT_THAT(run("normalize-text --case=upper --punctuation=keep hyp -").out,
              testing::HasSubstr("b NOW, 3.5.\n"));
  EXPECT_THAT(run("compute-wer --normalize ark:ref ark:hyp").out,
              testing::StartsWith("%WER 40.00 [ 2 / 5, 1 ins, 0 del, 1 sub ]"));
  scratch.Write("listed", "My talks/A.wav\tOk.\nMy call.mp3-1\tYes!\nd Tab\tTyped.\n");
  EXPECT_EQ(run("normalize-text listed -").out,
            "My talks/A.wav\tok\nMy call.mp3-1\tyes\nd tab typed\n");
  EXPECT_THAT(run("normalize-text hyp ./hyp").err, testing::HasSubstr("this command reads"));
}

TEST(ComputeWer, ScoresCharactersAndReportsEachUtterance) {
  const Scratch scratch;
  scratch.Write("ref", "a 你好 世界\nb größe\n");
  scratch.Write("hyp", "a 你 好世\nb grüße n\n");
  EXPECT_THAT(
      RunCommand("compute-wer --cer --per-utterance=report ark:ref ark:hyp", scratch.Path()).out,
      testing::StartsWith("%CER 33.33 [ 3 / 9, 1 ins, 1 del, 1 sub ]\n"));
  EXPECT_EQ(scratch.Read("report"),
            "utterance\tsystem\tlength\terrors\tins\tdel\tsub\talignment\n"
            "a\t1\t4\t1\t0\t1\t0\t你 好 世 (界->)\n"
            "b\t1\t5\t2\t1\t0\t1\tg r (ö->ü) ß e (->n)\n");
}

TEST(ComputeWer, ScoresMixedTextByCharacterAndWord) {
  const Scratch scratch;
  scratch.Write("ref", "u 我用iPhone打电话。\n");
  scratch.Write("hyp", "u 我用 Android 打电话\n");
  const auto run = [&](const std::string &flags) {
    return RunCommand("compute-wer --mer " + flags + " ark:ref ark:hyp", scratch.Path());
  };
  EXPECT_THAT(run("").out, testing::StartsWith("%MER 28.57 [ 2 / 7, 0 ins, 1 del, 1 sub ]"));
  EXPECT_THAT(run("--normalize --bootstrap --per-utterance=report").out,
              testing::HasSubstr("interval: 16.67 to 16.67"));
  EXPECT_THAT(scratch.Read("report"), testing::EndsWith("\t我 用 (iphone->android) 打 电 话\n"));
  EXPECT_THAT(run("--cer").err, testing::HasSubstr("not both"));
}

TEST(ComputeWer, FollowsTheLanguageAsNormalizeTextDoes) {
  const Scratch scratch;
  scratch.Write("ref", "u IŞIK İyi\n");
  scratch.Write("hyp", "u ışık iyi\n");
  const auto run = [&](const char *command) { return RunCommand(command, scratch.Path()); };
  EXPECT_EQ(run("normalize-text --language=tr ref -").out, "u ışık iyi\n");
  EXPECT_THAT(run("compute-wer --normalize --language=tr ark:ref ark:hyp").out,
              testing::StartsWith("%WER 0.00"));
  for (const char *command : {"normalize-text --language=xx /dev/null -",
                              "compute-wer --normalize --language=xx ark:ref ark:hyp"})
    EXPECT_THAT(run(command).err, testing::HasSubstr("--language is 'xx'"));
}

TEST(ComputeWer, ScoresAWholeBookAsAlignTextDoesAndRefusesFarMore) {
  const Scratch scratch;
  std::string reference = "book", hypothesis = "book", huge = "shelf";
  for (int i = 0; i < 50000; ++i) {
    const std::string word = " w" + std::to_string(i);
    reference += word;
    hypothesis += i % 100 == 10 ? "" : i % 50 == 20 ? " x" : i % 25 == 5 ? word + " x" : word;
    huge += " a b c d e f g h";
  }
  scratch.Write("ref", reference + "\n");
  scratch.Write("hyp", hypothesis + "\n");
  scratch.Write("huge", huge + "\n");
  const auto run = [&](const char *command) { return RunCommand(command, scratch.Path()); };
  EXPECT_THAT(run("compute-wer ark:ref ark:hyp").out,
              testing::HasSubstr("[ 3500 / 50000, 2000 ins, 500 del, 1000 sub ]"));
  EXPECT_EQ(run("align-text ark:ref ark:hyp ark,t:- | grep -o '<eps>' | wc -l").out, "2500\n");
  for (const char *command :
       {"compute-wer ark:huge ark:huge", "align-text ark:huge ark:huge ark:-"})
    EXPECT_THAT(run(command).err, testing::HasSubstr("'shelf' is too long to align"));
}

// A draw from these two sentences has the first twice (1/4), the second twice (1/4), or both.
TEST(ComputeWer, GivesIntervalsAndComparesTwoSystemsOnTheSameSentences) {
  const Scratch scratch;
  scratch.Write("ref", "a w w w w\nb w w w w\nc w\n");
  scratch.Write("one", "a x w w w\nb x x x w\nc x\n");
  scratch.Write("two", "a w w w w\nb x w w w\n");
  EXPECT_EQ(
      RunCommand("compute-wer --bootstrap --mode=present ark:ref ark:one ark:two | grep -v ^.SER",
                 scratch.Path())
          .out,
      "%WER 50.00 [ 4 / 8, 0 ins, 0 del, 4 sub ] [PARTIAL]\n"
      "Scored 2 sentences, 0 not present in hyp.\n"
      "95% interval: 25.00 to 75.00\n"
      "%WER 12.50 [ 1 / 8, 0 ins, 0 del, 1 sub ] [PARTIAL]\n"
      "Scored 2 sentences, 1 not present in hyp.\n"
      "95% interval: 0.00 to 25.00\n"
      "Second minus first: -37.50, 95% interval -50.00 to -25.00\n"
      "The second is better in 100.0% of 10000 resamples.\n");
}

TEST(AlignText, MatchesKaldiAndKeepsItsSymbolSpecial) {
  const CommandResult result =
      RunCommand("align-text ark:ref.txt ark:hyp.txt ark,t:-", DataPath("wer"));
  EXPECT_EQ(result.out, ReadFile(DataPath("wer/align.txt")));
  EXPECT_THAT(result.err, testing::HasSubstr("Skipping utterance u8"));
  EXPECT_EQ(RunCommand(
                "echo u2 a c | align-text --special-symbol=- --separator=/ ark:ref.txt ark:- ark:-",
                DataPath("wer"))
                .out,
            "u2 a a / b - / c c \n");
  EXPECT_THAT(
      RunCommand("align-text --special-symbol=cat ark:ref.txt ark:hyp.txt ark:-", DataPath("wer"))
          .err,
      testing::HasSubstr("ERROR: ark:ref.txt has the word 'cat'"));
}

TEST(BpeTools, TrainQuietlyAndRoundTrip) {
  const Scratch scratch;
  const std::string text = "u1 ONE TWO\nu2\nu3 TWO TEN\n";
  scratch.Write("text", text);
  const CommandResult result = RunCommand(
      "bpe-train --vocab-size=12 text a/lang && bpe-encode a/lang <text | bpe-decode a/lang",
      scratch.Path());
  EXPECT_EQ(result.err, "");
  EXPECT_EQ(result.out, text);
  EXPECT_THAT(scratch.Read("a/lang/tokens.txt"),
              testing::MatchesRegex("<blk> 0\n<sos/eos> 1\n<unk> 2\n.* 11\n"));
  EXPECT_THAT(RunCommand("echo u1 ONE | bpe-decode a/lang", scratch.Path()).err,
              testing::HasSubstr("standard input:1: 'ONE' is not a piece"));
}

TEST(BpeTools, AFailedTrainingWritesNothing) {
  const Scratch scratch;
  scratch.Write("text", "u1 ONE TWO\n");
  EXPECT_EQ(RunCommand("bpe-train --vocab-size=5 text lang", scratch.Path()).status, 1);
  EXPECT_THAT(scratch.List(), testing::ElementsAre("text"));
}

}  // namespace
}  // namespace jebena
