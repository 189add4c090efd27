#include "model/model.h"
#include "segment/long_speech.h"
#include "text/tokenizer_training.h"

namespace jebena {
namespace {

using testing::HasSubstr;

class AsrAlign : public LongSpeechTest {
 protected:
  // The CTM's words that last some time must be the spoken ones, each within its clip.
  void ExpectInTheirClips(const std::string &ctm) const {
    std::vector<std::vector<std::string>> rows = Rows(ctm);
    rows.erase(
        std::remove_if(rows.begin(), rows.end(), [](const auto &row) { return row[3] == "0.00"; }),
        rows.end());
    ASSERT_EQ(rows.size(), SplitWords(spoken_.Text()).size());
    auto row = rows.begin();
    for (const JoinedDigits::Clip &clip : spoken_.clips) {
      for (Index i = 0; i < Size(clip.words); ++i, ++row) {
        EXPECT_GE(std::stod((*row)[2]), clip.start - 0.2) << Join(*row);
        EXPECT_LE(std::stod((*row)[2]) + std::stod((*row)[3]), clip.end + 0.2) << Join(*row);
      }
    }
  }
  Model LoadModel() const { return Model::Load(scratch_.Path("model"), CpuDevice()); }

  const std::string prose_ =
      "“Nine, 7 — SEVEN!” Five four\r\neight. [music]\r\n\r\nFour eight two four. Nine seven "
      "seven; "
      "five four eight.\r\n\r\nFour eight six four.";
};

TEST_F(AsrAlign, KeepsTheSpellingOfProseAndScoresEachWordWithEveryHead) {
  scratch_.Write("talk.txt", prose_);
  Model mmi = LoadModel();
  mmi.network.bigram = TokenBigram::Estimate({mmi.tokenizer.Encode(spoken_.Text())}, 13);
  mmi.Save(scratch_.Path("mmi"));
  for (const std::string model : {"model", "--head=transducer model", "mmi"}) {
    const std::string ctm = Succeeds("asr-align " + model + " talks/talk.wav talk.txt");
    ExpectInTheirClips(ctm);
    std::vector<std::string> words, doubtful;
    for (const auto &row : Rows(ctm)) {
      words.push_back(row.at(4));
      if (std::stod(row.at(5)) < 0.3) doubtful.push_back(row[4]);
    }
    EXPECT_EQ(words, SplitWords(prose_));
    EXPECT_THAT(doubtful, testing::ElementsAre("7", "two")) << model;
  }
}

TEST_F(AsrAlign, WritesEachFormatAndReadsSubtitles) {
  scratch_.Write("talk.txt", prose_);
  const std::string align = "asr-align model talks/talk.wav ";
  EXPECT_EQ(
      Succeeds("asr-align --format=json model talks/talk.wav talk.txt | grep -c '\"confidence\":'"),
      "3\n");
  Succeeds("for f in srt vtt TextGrid TextGrid; do " + align + "talk.txt talk.$f; done");
  EXPECT_THAT(scratch_.Read("talk.srt"),
              testing::ContainsRegex("^1\n00:00:01,[45].*\n“Nine, 7 — SEVEN!”\n\n2\n"));
  EXPECT_THAT(scratch_.Read("talk.vtt"), testing::StartsWith("WEBVTT\n\n00:00:01."));
  const std::string ctm = Succeeds(align + "talk.txt");
  EXPECT_EQ(Succeeds(align + "talk.srt"), ctm);
  EXPECT_EQ(Succeeds(align + "- < talk.vtt"), ctm);
  EXPECT_THAT(
      Succeeds(
          "cp talk.TextGrid talks; import-data talks imported; cut -d ' ' -f 2- imported/text"),
      testing::StartsWith("“Nine, 7 SEVEN!” Five four eight. Four"));
  Fails("sed -i s/Four/For/ talks/talk.TextGrid; " + align + "talk.txt talks/talk.TextGrid",
        "may have been typed or corrected");

  Fails("asr-align --format=srt model data out", "--output-dir");
  EXPECT_EQ(Succeeds("asr-align --format=textgrid --output-dir=grids model data; ls grids | xargs"),
            "a.TextGrid b.TextGrid c.TextGrid\n");
}

// Long enough that the encoder's output goes to a file, and that one table cannot match the words.
TEST_F(AsrAlign, FollowsALongRecordingPastWrongWords) {
  Record(330);
  std::vector<std::string> words = SplitWords(spoken_.Text());
  for (Index i = 5; i < Size(words); i += 17) words[i] = "zero";
  scratch_.Write("data/wav.scp", "talk talks/talk.wav\n");
  scratch_.Write("data/text", "talk " + Join(words));
  ExpectInTheirClips(Succeeds("asr-align model data"));
}

TEST_F(AsrAlign, AnUnreadPassageTakesNoTimeAndNoSubtitle) {
  scratch_.Write("talk.txt",
                 "Nine seven seven. Zero one two three two one. " + spoken_.Text().substr(17));
  ExpectInTheirClips(Succeeds("asr-align model talks/talk.wav talk.txt"));
  EXPECT_THAT(log_, HasSubstr("no speech for 6 words of its text, first for 'Zero one"));
  EXPECT_THAT(Succeeds("asr-align --format=srt model talks/talk.wav talk.txt"),
              testing::Not(HasSubstr("one")));
}

TEST_F(AsrAlign, RejectsAnotherTranscript) {
  scratch_.Write("other.txt",
                 "one two five zero three six one eight two two nine zero four one three");
  Fails("asr-align model talks/talk.wav other.txt out", "does not belong to the audio");
  Fails(": > empty; asr-align model talks/talk.wav empty out", "no words");
  Succeeds("test ! -e out; asr-align --min-agreement=0 model talks/talk.wav other.txt");
  EXPECT_EQ(
      Succeeds(
          "sed -i '2s/ .*/ nine seven seven/' data/text; asr-align model data | cut -c 1 | uniq"),
      "a\nc\n");
  EXPECT_THAT(log_, HasSubstr("Leaving out b: the transcript does not belong"));
}

TEST_F(AsrAlign, AShortTextMayBeAPartOfTheSpeechButNotShareAWordByChance) {
  EXPECT_EQ(Succeeds("echo nine seven | asr-align model talks/talk.wav - | wc -l"), "2\n");
  Fails("echo nine seven zero one | asr-align model talks/talk.wav -", "25% of the words agree");
}

TEST_F(AsrAlign, AScriptWithoutSpacesIsAlignedAndSegmentedByCharacter) {
  Model model = LoadModel();
  const std::vector<Index> tokens = model.tokenizer.Encode(spoken_.Text());
  model.tokenizer = TrainTokenizer(std::vector<std::string>(9, "一 二 三 四 五 六 七 八 九"),
                                   {TokenizerType::kChar, 13});
  model.Save(scratch_.Path("chinese"));
  const std::string said = model.tokenizer.Decode(tokens);
  ASSERT_EQ(said.size(), 3 * tokens.size());
  const std::string text = said.substr(0, 9) + "，" + said.substr(9, 21) + "。" + said.substr(30);
  scratch_.Write("talks/talk.txt", text);
  EXPECT_EQ(Succeeds("asr-segment chinese talks cut >&2; cut -d ' ' -f 2- cut/text | tr -d '\\n'"),
            text);
  scratch_.Write("talks/talk.txt", said.substr(0, 3) + said.substr(9, 3) + said.substr(6));
  ExpectInTheirClips(Succeeds("asr-align chinese talks/talk.wav talks/talk.txt"));
}

}  // namespace
}  // namespace jebena
