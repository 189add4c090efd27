#include "segment/long_speech.h"
#include "segment/record_log.h"

namespace jebena {
namespace {

using testing::HasSubstr;

class AsrSegment : public LongSpeechTest {
 protected:
  // Each clip is an utterance of its own.
  std::string Segment(const std::string &arguments) {
    return Succeeds("asr-segment --max-seconds=3 " + arguments);
  }
  // The labels by the number of their clip, which the utterance's middle must lie in.
  std::string LabelsByClip(const std::string &directory) const {
    const auto segments = Rows(scratch_.Read(directory + "/segments")),
               texts = Rows(scratch_.Read(directory + "/text"));
    std::vector<std::string> labels;
    for (Index u = 0; u < Size(segments); ++u) {
      const double start = std::stod(segments[u][2]), end = std::stod(segments[u][3]);
      EXPECT_NEAR(end - start, 2.5, 0.501);
      for (Index i = 0; i < Size(spoken_.clips); ++i) {
        if (spoken_.clips[i].start < (start + end) / 2 && (start + end) / 2 < spoken_.clips[i].end)
          labels.push_back(NumberToText(i) + " " + Join({texts[u].begin() + 1, texts[u].end()}));
      }
    }
    return Join(labels, "|");
  }
};

TEST_F(AsrSegment, KeepsWhereTextAndSpeechAgreeAndSaysWhyNotTheRest) {
  // An unread passage, a numeral, a misreading and unwritten speech.
  scratch_.Write("talks/talk.txt",
                 "Nine seven seven. Zero one two three two one zero! Five [cough] 4 eight. Four "
                 "eight two four. "
                 "Nine seven seven.\n\nFour eight six four.");
  for (const std::string head : {"transducer", "ctc"}) {
    const std::string report = Segment("--head=" + head + " model talks cut");
    EXPECT_EQ(LabelsByClip("cut"),
              "0 Nine seven seven.|1 Five four eight.|3 Nine seven seven.|5 Four eight six four.");
    EXPECT_THAT(report, testing::ContainsRegex(
                            "as 4 utterances by 1 speaker.*12 of the transcripts' 24 words.*"
                            "% +unwritten: .*% +differs: "));
    EXPECT_EQ(Succeeds("cut -d ' ' -f 1,4 cut/dropped; wc -l < cut/utt2labeller"),
              "talk differs\ntalk unwritten\n1\n");
  }
  Succeeds("validate-data-dir cut");
}

TEST_F(AsrSegment, IgnoresTheTimesOfSubtitlesAndLabelsWhatHasNone) {
  Record(3);
  scratch_.Write("talks/talk.vtt",
                 "WEBVTT\n\n01:00.000 --> 01:02.000\n<v Ann>Nine seven\n\n00:09.000 --> "
                 "00:08.000\n<v Ann>seven.\n\n"
                 "00:01.000 --> 00:01.000\n<v Bob>Five four eight, four eight six four.\n");
  Succeeds("cp digits/b.wav talks/bare.wav");
  EXPECT_THAT(Segment("--case=upper --punctuation=remove model talks cut"),
              HasSubstr("model-labelled"));
  EXPECT_EQ(
      Succeeds("join cut/utt2spk cut/text | cut -d ' ' -f 2-"),
      "bare FIVE FOUR EIGHT\nAnn NINE SEVEN SEVEN\nBob FIVE FOUR EIGHT\nBob FOUR EIGHT SIX FOUR\n");
  EXPECT_EQ(Succeeds(R"(
    combine-data-dirs data cut all
    echo bare > list; subset-data-dir --spk-list=list all part
    sed 's/-.* / /' part/utt2labeller; wc -l < all/utt2labeller)"),
            "bare model\n1\n");
}

TEST_F(AsrSegment, LabelsTheSegmentsOfADataDirectoryAndKeepsTheirSpeakers) {
  Succeeds(R"(
    mkdir raw; echo talk talks/talk.wav > raw/wav.scp
    echo u talk 3.5 9.9 > raw/segments; echo u ann > raw/utt2spk)");
  Segment("model raw cut");
  EXPECT_EQ(LabelsByClip("cut"), "1 five four eight|2 four eight six four");
  EXPECT_EQ(Succeeds("cut -d ' ' -f 1 cut/spk2utt"), "ann\n");
  Succeeds("ln -s model other; asr-segment other cut longer");
  EXPECT_EQ(Succeeds("cut -d ' ' -f 2 longer/utt2labeller | uniq"), "model\n");
  Fails("asr-segment --min-score=1 model raw none", "Nothing of raw can be kept");
  EXPECT_THAT(log_, HasSubstr("doubtful"));
  Fails("asr-segment model raw raw", "Refusing to replace");
  Fails("echo talk nine > raw/text; asr-segment model raw cut",
        "'talk' has no line in raw/segments");
}

TEST_F(AsrSegment, AnotherTranscriptOrBadAudioIsNamed) {
  scratch_.Write("talks/talk.txt",
                 "one two five zero three six one eight two two nine zero four one three");
  Fails("asr-segment model talks cut", "Nothing of talks can be kept");
  EXPECT_THAT(log_, HasSubstr("The transcript of talk does not belong"));
  Fails("asr-segment model talks/talk.wav cut", "a single recording. Give a folder");
  Fails("rm talks/talk.txt; echo junk > talks/bad.wav; asr-segment model talks cut",
        "bad.wav.*--skip-bad-rows");
  EXPECT_THAT(Segment("--skip-bad-rows model talks cut"), HasSubstr("as 6 utterances"));
}

TEST_F(AsrSegment, ResumesWithinARecordingAndGivesTheSameBytes) {
  Record(30);
  std::vector<std::string> words = SplitWords(spoken_.Text());
  words[7] = words[90] = "zero";
  scratch_.Write("talks/talk.txt", Join(words));
  Succeeds("cp digits/a.wav talks");
  const std::string report = Segment("model talks whole");
  // The limit on a file's size stops it in the middle of a piece.
  Fails("ulimit -f 32; asr-segment model talks cut", "pieces");
  EXPECT_EQ(Segment("model talks cut"), report);
  EXPECT_THAT(log_, testing::ContainsRegex("Resuming talk after [1-9]"));
  Succeeds("diff -r whole cut");
  EXPECT_EQ(Segment("model talks cut"), report);
  EXPECT_THAT(log_, HasSubstr("An earlier run has done 2."));
  Segment(
      "model talks cut; diff -r whole cut; echo nine seven seven > talks/talk.txt; asr-segment "
      "model talks cut");
  EXPECT_THAT(log_, HasSubstr("An earlier run has done 1."));
}

TEST(RecordLog, KeepsTheRecordsBeforeAnyDamage) {
  const Scratch scratch;
  {
    RecordLog log(scratch.Path("log"));
    for (const char *record : {"first", "", "third"}) log.Append(record);
  }
  const std::string bytes = scratch.Read("log");
  for (Index at = 0; at < Size(bytes); ++at) {
    std::string changed = bytes;
    changed[at] ^= 0x40;
    for (const std::string &damaged : {bytes.substr(0, at), changed}) {
      RecordLog log(scratch.Rewrite("damaged", damaged));
      const Index num_whole = at < 21 ? 0 : at < 37 ? 1 : 2;
      ASSERT_EQ(log.NumRecords(), num_whole);
      log.Append("next");
      EXPECT_EQ(RecordLog(scratch.Path("damaged")).Read(num_whole), "next");
    }
  }
}

}  // namespace
}  // namespace jebena
