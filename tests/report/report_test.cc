#include <gmock/gmock.h>

#include "base/strings.h"
#include "report/html.h"
#include "support/run_tool.h"
#include "support/scratch.h"

namespace jebena {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Report : public testing::Test {
 protected:
  CommandResult Run(const std::string &command) const {
    return RunCommand(command, scratch_.Path());
  }

  std::string Page(const std::string &arguments = "exp") const {
    const CommandResult result = Run("asr-report " + arguments + " -");
    EXPECT_EQ(result.status, 0) << result.err;
    return result.out;
  }

  void ExpectError(const std::string &arguments, const std::string &message) const {
    const CommandResult result = Run("asr-report " + arguments);
    EXPECT_EQ(result.status, 1) << arguments;
    EXPECT_THAT(result.err, HasSubstr(message));
  }

  void WriteDecode(const std::string &references, const std::string &hypotheses) const {
    scratch_.Write("exp/test.ref", references);
    scratch_.Write("exp/test.hyp", hypotheses);
  }

  Scratch scratch_;
};

TEST(Html, EscapesMarkupAndReplacesWhatIsNotText) {
  EXPECT_EQ(Escaped("<a b='c'>\"&é中"), "&lt;a b=&#39;c&#39;&gt;&quot;&amp;é中");
  EXPECT_EQ(Escaped("a\xff\x01z\xe4"), "a\uFFFD\uFFFDz\uFFFD");
}

TEST_F(Report, TranscriptsIdsAndNamesCannotAddMarkup) {
  scratch_.Write("<u>/<u>.ref", "<u> <script>alert(1)</script> <u> R&D\n");
  scratch_.Write("<u>/<u>.hyp", "<u> <img> <u>\n");
  scratch_.Write("<u>/<u>2.hyp", "a b\n");
  const std::string page = Page("'<u>'");
  for (const char *markup : {"<u>", "<script", "<img", "R&D", "http:", "https:", "src=", "url("})
    EXPECT_THAT(page, Not(HasSubstr(markup)));
  EXPECT_THAT(page, HasSubstr("&lt;script&gt;alert(1)&lt;/script&gt;"));
}

TEST_F(Report, TheRateAndItsIntervalAreThoseOfComputeWer) {
  WriteDecode("c A B C D\na A B\nb C\nd D D\n", "a A X Y\nb C\nc B C D\nd\n");
  const CommandResult score = Run("compute-wer --bootstrap ark:exp/test.ref ark:exp/test.hyp");
  ASSERT_THAT(score.out, HasSubstr("%WER 55.56 [ 5 / 9, 1 ins, 3 del, 1 sub ]"));
  const std::string interval(Trim(score.out.substr(score.out.rfind(':') + 1)));
  EXPECT_THAT(Page(), HasSubstr("55.56% WER</b></td><td>" + interval +
                                "</td><td>5 / 9</td><td>1</td><td>3</td><td>1</td><td>3 / 4<"));
}

TEST_F(Report, ChineseIsScoredByCharacterUnlessWordsAreAskedFor) {
  WriteDecode("a 今天天气好\n", "a 今天 天汽好\n");
  EXPECT_THAT(Page(), ContainsRegex("20.00% CER.*<bdi>气</bdi> → <bdi>汽</bdi>"));
  EXPECT_THAT(Page("--unit=word exp"), HasSubstr("200.00% WER"));
}

TEST_F(Report, ALongUtteranceIsShownAroundItsFirstError) {
  const std::string filler = Join(std::vector<std::string>(1000, "SO"));
  WriteDecode("a " + filler + " CAT " + filler + "\n", "a " + filler + " HAT " + filler + "\n");
  EXPECT_THAT(Page(), ContainsRegex(R"(\(990 more\).*>CAT</span><span>HAT<.*\(811 more\))"));
}

TEST_F(Report, FindsTheDecodesAndReferencesOfARecipe) {
  scratch_.Write("data/dev/text", "a YES\nb NO\n");
  scratch_.Write("exp/small/dev.hyp", "a YES\n");
  scratch_.Write("exp/small/test.hyp", "a YES\n");
  scratch_.Write("exp/small/lm/dev.hyp", "a NO\nb NO\nc NO\n");
  scratch_.Write("exp/small/lm/dev.wer", "");
  scratch_.Write("exp/small/dev.parts/1.hyp", "a YES\n");
  ASSERT_EQ(Run("cd exp/small && asr-report ./").status, 0);
  const std::string page = scratch_.Read("exp/small/report.html");
  EXPECT_THAT(page, ContainsRegex("<h1>small</h1>.*>dev</bdi> .partial.*0.00%.*>lm/dev<.*50.00%"));
  EXPECT_THAT(page, HasSubstr("dev leaves out 1 utterance with no hypothesis"));
  EXPECT_THAT(page, HasSubstr("lm/dev leaves out 1 utterance with no reference"));
  EXPECT_THAT(page, HasSubstr("test is not scored"));
  EXPECT_THAT(page, Not(HasSubstr("dev.parts")));

  ASSERT_EQ(Run("mv data elsewhere").status, 0);
  EXPECT_THAT(Page("--data=elsewhere exp/small"), HasSubstr("50.00% WER"));
}

TEST_F(Report, ARunThatHasBarelyBegunHasAPage) {
  scratch_.Write("exp/metrics.jsonl", "");
  EXPECT_THAT(Page(), ContainsRegex("under way.*No set has been decoded.*No step has been"));
  scratch_.Write("exp/metrics.jsonl", "{\"step\": 1, \"loss\": 0, \"learning_rate\": null}\n{\"st");
  const std::string page = Page();
  EXPECT_THAT(page, HasSubstr("<title>step 1: 0</title>"));
  EXPECT_THAT(page, Not(ContainsRegex("[^a-z](nan|inf)[^a-z]|damaged")));
}

TEST_F(Report, BadInputIsNamedAndTheOldPageStays) {
  ExpectError("exp", "There is no folder exp");
  scratch_.Write("exp/report.html", "old");
  ExpectError("exp", "exp has neither metrics.jsonl nor a .hyp file");
  WriteDecode("a A\n", "a A\na B\n");
  ExpectError("exp", "exp/test.hyp:2");
  ExpectError("--data=absent exp", "absent, which is not a folder");
  ExpectError("--num-worst=-1 exp", "--num-worst is -1");
  scratch_.Write("exp/metrics.jsonl", "step,loss\n1,2.5\n");
  ExpectError("exp", "exp/metrics.jsonl:1: expected a JSON object");
  EXPECT_EQ(scratch_.Read("exp/report.html"), "old");
}

}  // namespace
}  // namespace jebena
