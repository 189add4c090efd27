#include <fmt/format.h>
#include <gmock/gmock.h>

#include <regex>

#include "io/safetensors.h"
#include "report/paired_test.h"
#include "report/settings.h"
#include "support/run_tool.h"
#include "support/scratch.h"

namespace jebena {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using Verdict = PairedTest::Verdict;

// An utterance for each letter, which is its second word.
std::vector<TextLine> Utterances(const std::string &letters) {
  std::vector<TextLine> lines;
  lines.reserve(letters.size());
  for (const char letter : letters)
    lines.push_back({fmt::format("u{:02}", lines.size()), fmt::format("SAY {}", letter)});
  return lines;
}

Verdict VerdictOn(const std::string &baseline, const std::string &system) {
  const std::vector<TextLine> references = Utterances(std::string(baseline.size(), 'A'));
  return CompareSystems(AnalyseErrors(references, Utterances(baseline), {}),
                        AnalyseErrors(references, Utterances(system), {}))
      .verdict;
}

TEST(PairedTest, CallsADifferenceOnlyOnEnoughEvidence) {
  EXPECT_EQ(VerdictOn("XXXXXXAA", "AAAAAAAA"), Verdict::kBetter);
  EXPECT_EQ(VerdictOn("AAAAAAAA", "XXXXXXAA"), Verdict::kWorse);
  EXPECT_EQ(VerdictOn("XXXXXAAA", "AAAAAXXX"), Verdict::kNotSignificant);
  EXPECT_EQ(VerdictOn("XX", "AA"), Verdict::kNotSignificant) << "Though it wins every resample.";
  EXPECT_EQ(VerdictOn("XA", "YA"), Verdict::kSameErrors);
}

class Comparison : public testing::Test {
 protected:
  CommandResult Run(const std::string &command) const {
    return RunCommand(command, scratch_.Path());
  }

  std::string Page(const std::string &arguments) const {
    const CommandResult result = Run("asr-report --output=- " + arguments);
    EXPECT_EQ(result.status, 0) << result.err;
    return result.out;
  }

  // The page without its tags, and with a bar after each cell.
  std::string Text(const std::string &arguments) const {
    const std::string page = Page(arguments);
    return std::regex_replace(std::regex_replace(page, std::regex("</t[dh]>"), "|"),
                              std::regex("<[^>]*>"), "");
  }

  void WriteText(const std::string &path, const std::string &letters) const {
    std::string text;
    for (const TextLine &line : Utterances(letters)) text += line.key + " " + line.value + "\n";
    scratch_.Write(path, text);
  }

  void WriteDecode(const std::string &stem, const std::string &references,
                   const std::string &hypotheses) const {
    WriteText(stem + ".ref", references);
    WriteText(stem + ".hyp", hypotheses);
    scratch_.Write(stem + ".wer", "");
  }

  void WriteMetadata(const std::string &path, const Metadata &metadata) const {
    SafetensorsWriter file;
    for (const auto &[key, value] : metadata) file.SetMetadata(key, value);
    file.Write(scratch_.Path(path));
  }

  Scratch scratch_;
};

TEST_F(Comparison, ThePairedTestIsThatOfComputeWerOnTheUtterancesInBoth) {
  WriteDecode("a/test", "AAAAAAAAAAAA", "XXXXXXXXAAXX");
  WriteDecode("b/test", "AAAAAAAAAAAA", "AAAAAAAXXA");
  const std::string out =
      Run("compute-wer --mode=present ark:a/test.ref ark:a/test.hyp ark:b/test.hyp").out;
  std::smatch match;
  ASSERT_TRUE(std::regex_search(
      out, match, std::regex(R"(first: -30.00, 95% interval (.*)\nThe second is better in (\S*))")))
      << out;
  EXPECT_THAT(Text("a b"), HasSubstr("b against a, on the 10 utterances in both|better|-30.00|" +
                                     match.str(1) + "|" + match.str(2) + "|7 / 1|"));
}

TEST_F(Comparison, ASystemMeetsItsLikeAndOnlyOnTheSameReferences) {
  for (const char *stem : {"a/test", "a/lm/test", "b/test", "b/lm/test", "b/other"})
    WriteDecode(stem, "AA", "AX");
  WriteDecode("c/test", "AB", "AB");
  scratch_.Write("d/test.ref", "v YES\n");
  scratch_.Write("d/test.hyp", "v YES\n");
  const std::string text = Text("a b c d");
  for (const char *row :
       {"\na/lm against a|no difference|", "\nb against a|", "\nb/lm against a/lm|",
        "\nc against a|not tested: the references differ|",
        "\nd against a|not tested: no utterance is shared|"})
    EXPECT_THAT(text, HasSubstr(row));
  EXPECT_THAT(text, Not(ContainsRegex("Paired tests.*\nother\\|")));
}

TEST_F(Comparison, SpeakersAreListedWorstFirst) {
  WriteDecode("exp/a/test", "AAAA", "AXXA");
  WriteDecode("exp/b/test", "AAAA", "XAAA");
  scratch_.Write("data/test/utt2spk", "u00 ann\nu01 ann\nu02 bob\n");
  const std::string text = Text("exp/a exp/b");
  EXPECT_THAT(text, HasSubstr("Speaker|a|b|Words|Utterances|\nbob|50.00%|0.00%|2|1|\n"
                              "ann|25.00%|25.00%|4|2|\n"));
  EXPECT_THAT(text, HasSubstr("a/test has 1 utterance with no speaker"));
  EXPECT_THAT(Text("--num-speakers=1 exp/a"), ContainsRegex("the worst 1 .*bob.50.00%.2.1.\n\n"));

  scratch_.Write("data/test/utt2spk", "u00 u00\nu01 u01\nu02 u02\nu03 u03\n");
  EXPECT_THAT(Text("exp/a"), Not(HasSubstr("by speaker")));
  scratch_.Write("data/test/utt2spk", "u00 ann\nu00 bob\n");
  EXPECT_THAT(Text("exp/a"), ContainsRegex("25.00% WER.*no rates by speaker.*utt2spk:2"));
}

TEST_F(Comparison, SettingsThatDifferComeFirst) {
  for (const char *stem : {"a/test", "b/test", "c/test"}) WriteDecode(stem, "A", "A");
  WriteMetadata(
      "a/checkpoint.safetensors",
      {{"identity", "--encoder=zipformer\n--conformer-dim=8\n--seed=0\n--base-lr=0.1\n"}});
  WriteMetadata(
      "b/checkpoint.safetensors",
      {{"identity", "--encoder=zipformer\n--conformer-dim=9\n--seed=0\n--base-lr=0.2\n"}});
  scratch_.Write("b/inputs", "--base_lr=2e-1\n--num-epochs=3\n0b4534  -\n");
  scratch_.Write("a/decode.conf", "");
  scratch_.Write("b/decode.conf",
                 "# Wide.\r\n--beam-size=2\r\n--beam-size=8 # Slow.\r\n--streaming");
  scratch_.Write("c/checkpoint.safetensors", "damaged");
  const std::string text = Text("a b c");
  EXPECT_THAT(text, HasSubstr("Setting|a|b|c|\n--base-lr|0.1|0.2|–|\n"
                              "--beam-size in decode.conf|(default)|8|–|\n"
                              "--streaming in decode.conf|(default)|true|–|\n\n"
                              "A dash marks a setting that does not apply or was not recorded.\n"
                              "3 other settingsSetting|a|b|c|\n--encoder|zipformer|zipformer|–|\n"
                              "--seed|0|0|–|\n--num-epochs|–|3|–|\n"));
}

TEST_F(Comparison, CurvesShareAChartAndAnOlderExperimentHasItsFinalModel) {
  scratch_.Write("old/exp/metrics.jsonl", R"({"step": 5, "dev_wer": 40})"
                                          "\n"
                                          R"({"step": 8})");
  WriteMetadata("old/exp/final.safetensors", {{"training", "training steps: 8\ndev WER: 12.50\n"}});
  scratch_.Write("new/exp/metrics.jsonl", R"({"step": 20, "dev_wer": 30})");
  const std::string page = Page("old/exp new/exp");
  const auto begin = page.find("<figure>");
  EXPECT_THAT(page.substr(begin, page.find("</figure>") - begin),
              ContainsRegex("Dev WER.*'c0'.*step 5: 40<.*final model: 12.5<.*'c1'.*step 20: 30<"));
  EXPECT_THAT(Text("old/exp new/exp"),
              ContainsRegex(R"(\|old/exp\|new/exp\|.*Lowest dev WER in training\|)"
                            R"(12.50%, the final model\|30.00% at step 20\|)"));
}

TEST_F(Comparison, NamesSpeakersAndSettingsCannotAddMarkup) {
  for (const char *stem : {"exp/<u>/<u>", "exp/<u>2/<u>", "exp/<u>2/<u>/<u>"})
    WriteDecode(stem, "AA", "AX");
  scratch_.Write("exp/<u>/metrics.jsonl", "{\"step\": 1, \"loss\": 1}\n<u>\n");
  scratch_.Write("exp/<u>2/<u>/decode.conf", "--<u>=<u>\n");
  scratch_.Write("data/<u>/utt2spk", "u00 <u>ann\n");
  const std::string page = Page("exp/*");
  EXPECT_THAT(page, Not(HasSubstr("<u>")));
  EXPECT_THAT(page, ContainsRegex("--&lt;u&gt;.*&lt;u&gt;ann"));
}

TEST_F(Comparison, OnlyOutputMakesTheSecondArgumentAnExperiment) {
  WriteDecode("a/test", "A", "A");
  WriteDecode("b/test", "A", "X");
  for (const char *arguments : {"a b", "a b page.html"}) {
    const CommandResult result = Run(std::string("asr-report ") + arguments);
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.err, HasSubstr("name the page with --output"));
  }
  EXPECT_THAT(Run("asr-report --output=page.html a ./a/").err, HasSubstr("are one folder"));
  EXPECT_THAT(Run("asr-report --output=page.html a c").err, HasSubstr("There is no folder c."));
  ASSERT_EQ(Run("asr-report a one.html && asr-report --output=two.html a b").status, 0);
  EXPECT_THAT(scratch_.Read("one.html"), HasSubstr("<h1>a</h1>"));
  EXPECT_THAT(scratch_.Read("two.html"), HasSubstr("Comparison of 2 experiments"));
}

}  // namespace
}  // namespace jebena
