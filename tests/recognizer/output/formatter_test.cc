#include "recognizer/output/formatter.h"

#include <gmock/gmock.h>

#include "base/random.h"
#include "base/strings.h"
#include "recognizer/output/subtitles.h"

namespace jebena {
namespace {

std::string Formatted(ResultFormat format, const std::vector<Passage> &passages) {
  Formatter formatter(format, {"u1", " ", R"("id":"u1")", "my call", "B", 3600});
  std::string text;
  for (const Passage &passage : passages) text += formatter.Add(passage);
  return text + formatter.Finish();
}

TEST(Formatter, EscapesTextForEachFormat) {
  const std::vector<Passage> passages{{0, 1, {}},
                                      {1, 2, {{"<i>", 1, 1.25, 0.5}, {"R&\"B\\", 1.25, 1.5, 1}}},
                                      {59, 61, {{"-->", 59.9996, 60.5, 0}}}};
  EXPECT_EQ(Formatted(ResultFormat::kText, passages), "u1 <i> R&\"B\\ -->\n");
  EXPECT_EQ(Formatted(ResultFormat::kCtm, passages),
            "my_call B 3601.00 0.25 <i> 0.50\nmy_call B 3601.25 0.25 R&\"B\\ 1.00\n"
            "my_call B 3660.00 0.50 --> 0.00\n");
  EXPECT_EQ(Split(Formatted(ResultFormat::kJson, passages), '\n').at(0),
            R"({"id":"u1","start":3601.000,"end":3602.000,"text":"<i> R&\"B\\","words":[)"
            R"({"word":"<i>","start":3601.000,"end":3601.250,"confidence":0.500},)"
            R"({"word":"R&\"B\\","start":3601.250,"end":3601.500,"confidence":1.000}]})");
  EXPECT_EQ(Formatted(ResultFormat::kSrt, passages),
            "1\n01:00:01,000 --> 01:00:02,000\n‹i› R&\"B\\\n\n"
            "2\n01:01:00,000 --> 01:01:01,000\n--›\n\n");
  EXPECT_EQ(Formatted(ResultFormat::kVtt, passages),
            "WEBVTT\n\n01:00:01.000 --> 01:00:02.000\n&lt;i&gt; R&amp;\"B\\\n\n"
            "01:01:00.000 --> 01:01:01.000\n--&gt;\n\n");
}

TEST(Formatter, ASignalWithNoWordsIsStillWellFormed) {
  const std::vector<Passage> silence{{2, 2, {}}};
  EXPECT_EQ(Formatted(ResultFormat::kText, silence), "u1\n");
  EXPECT_EQ(Formatted(ResultFormat::kJson, silence),
            R"({"id":"u1","start":3600.000,"end":3602.000,"text":"","words":[]})"
            "\n");
  EXPECT_EQ(Formatted(ResultFormat::kCtm, silence), "");
  EXPECT_EQ(Formatted(ResultFormat::kSrt, silence), "");
  EXPECT_EQ(Formatted(ResultFormat::kVtt, silence), "WEBVTT\n\n");
}

std::vector<std::string> CueTexts(const std::string &text) {
  Passage passage;
  for (const std::string &word : SplitWords(text)) {
    passage.words.push_back({word, passage.end, passage.end + 0.3});
    passage.end += 0.3;
  }
  std::vector<std::string> texts;
  for (const Cue &cue : MakeCues(passage)) texts.push_back(Join(cue.lines));
  return texts;
}

TEST(Subtitles, CuesEndWithSentencesAndPreferCommas) {
  EXPECT_THAT(
      CueTexts("Mr. J. Smith came. Why? He said \"so.\" Am 3. Mai, z.B. etc. und so. \u00dcber"),
      testing::ElementsAre("Mr. J. Smith came.", "Why?", "He said \"so.\"",
                           "Am 3. Mai, z.B. etc. und so.", "\u00dcber"));
  EXPECT_THAT(CueTexts("When the morning train had left the station, the old man walked slowly "
                       "back through the village."),
              testing::ElementsAre("When the morning train had left the station,",
                                   "the old man walked slowly back through the village."));
}

TEST(Subtitles, CuesAreReadableAndHoldEveryWordInOrder) {
  for (int seed = 0; seed < 30; ++seed) {
    const RandomKey key(seed);
    const bool is_chinese = seed % 3 == 0;
    Passage passage;
    for (Index i = 0; i < 150; ++i) {
      const double start = passage.end + (key.Uniform(i) < 0.03 ? 5 : 0);
      passage.end = start + 0.05 + 0.03 * seed * key.With(1).Uniform(i);
      const std::string text = is_chinese ? "字" : std::string(1 + key.Bits(i) % 14, 'a' + i % 26);
      passage.words.push_back({text, start, passage.end, 1, !is_chinese});
    }
    std::vector<std::string> lines;
    double last_end = 0;
    for (const Cue &cue : MakeCues(passage)) {
      EXPECT_GE(cue.start, last_end);
      EXPECT_GT(cue.end, cue.start);
      EXPECT_LE(cue.end, cue.start + 7);
      EXPECT_THAT(Size(cue.lines), testing::AnyOf(1, 2));
      for (const std::string &line : cue.lines) {
        EXPECT_LE(is_chinese ? Size(line) / 3 * 2 : Size(line), 42);
        lines.push_back(line);
      }
      last_end = cue.end;
    }
    EXPECT_EQ(Join(lines, is_chinese ? "" : " "), passage.Text());
  }
}

TEST(Subtitles, ARunOfWordsIsDividedEvenly) {
  Passage passage;
  for (int i = 0; i < 18; ++i) passage.words.push_back({"word", 0.2 * i, 0.2 * (i + 1)});
  const std::vector<Cue> cues = MakeCues(passage);
  ASSERT_EQ(Size(cues), 2);
  EXPECT_THAT(cues[1].lines, testing::ElementsAre("word word word word word word word word"));
}

}  // namespace
}  // namespace jebena
