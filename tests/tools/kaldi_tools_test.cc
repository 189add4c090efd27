#include <gmock/gmock.h>

#include "audio/audio_file.h"
#include "io/table.h"
#include "support/paths.h"
#include "support/speech_tools.h"
#include "support/tensors.h"
#include "support/waves.h"

namespace jebena {
namespace {

// The small tools around the feature extractors. The links are those that Kaldi's scripts name.
class KaldiTools : public SpeechToolTest {
 protected:
  void SetUp() override {
    Succeeds("d='" + DataPath("") + R"('
      ln -s "$d/fbank" feats; ln -s "$d/cmvn" "$d/segments" .
      sed 's| | feats/|' feats/all.scp > wav.scp)");
  }

  void ExpectMatrices(const std::string &command, const std::string &reference) {
    Succeeds(command + " ark:out");
    const auto actual = ReadTable<Matrix>("ark:" + scratch_.Path("out"));
    const auto expected = ReadTable<Matrix>("ark:" + scratch_.Path(reference));
    ASSERT_EQ(actual.size(), expected.size());
    for (const auto &[key, matrix] : expected)
      EXPECT_TRUE(AllNear(actual.at(key).Values(), matrix.Values(), 2e-5)) << command;
  }
};

TEST_F(KaldiTools, CmvnStatisticsAreKaldisToTheBit) {
  Succeeds(R"(
    for feats in scp:cmvn/feats.scp ark,s,cs:feats/mfcc-default.ark; do
      compute-cmvn-stats --spk2utt=ark:cmvn/spk2utt $feats ark,scp:speaker.ark,cmvn.scp
      cmp speaker.ark cmvn/speaker.ark
    done
    sed 's| | cmvn/|' cmvn.scp | cmp - cmvn/cmvn.scp
    compute-cmvn-stats scp:cmvn/feats.scp ark:- | cmp - cmvn/utterance.ark
    compute-cmvn-stats scp:cmvn/feats.scp - | cmp - cmvn/global.mat
    compute-cmvn-stats --binary=false scp:cmvn/feats.scp - | cmp - cmvn/global.txt)");
}

TEST_F(KaldiTools, CmvnStatisticsTakeWeightsAndEmptyMatrices) {
  scratch_.Write("x", "e [ ]\na [ 1 2\n3 4 ]\nb [ 5 6 ]\nc [ 7 8 ]\n");
  scratch_.Write("w", "a [ 2 0.5 ]\nb [ 1 1 ]\ne [ ]\n");
  EXPECT_EQ(Succeeds("compute-cmvn-stats --weights=ark:w --binary=false ark:x -"),
            " [\n  3.5 6 2.5 \n  6.5 16 0 ]\n");
  EXPECT_THAT(log_,
              testing::ContainsRegex("b: it has 1 frames, but 2 weights.*c: --weights lacks"));
  EXPECT_EQ(
      Succeeds("compute-cmvn-stats ark:x ark:- | apply-cmvn ark:- ark:x ark,t:- | sed -n 1,4p"),
      "e  [ ]\na  [\n  -1 -1 \n  1 1 ]\n");
}

TEST_F(KaldiTools, ApplyCmvnMatchesKaldiAndCanBeUndone) {
  ExpectMatrices("apply-cmvn --utt2spk=ark:cmvn/utt2spk scp:cmvn/cmvn.scp scp:cmvn/feats.scp",
                 "cmvn/applied-speaker-mean.ark");
  ExpectMatrices("apply-cmvn --norm-vars ark:cmvn/utterance.ark scp:cmvn/feats.scp",
                 "cmvn/applied-utterance-var.ark");
  ExpectMatrices("apply-cmvn --norm-vars --skip-dims=0:12 cmvn/global.mat scp:cmvn/feats.scp",
                 "cmvn/applied-global-skip.ark");
  ExpectMatrices(
      "apply-cmvn --reverse --norm-vars ark:cmvn/utterance.ark ark:cmvn/applied-utterance-var.ark",
      "feats/mfcc-default.ark");
  ExpectMatrices("apply-cmvn --norm-means=false ark:unread scp:cmvn/feats.scp",
                 "feats/mfcc-default.ark");
}

TEST_F(KaldiTools, CmvnRefusesWhatDoesNotFit) {
  Fails("apply-cmvn cmvn/global.mat ark:feats/fbank-80.ark ark:-", "global.mat: .* need 2 x 81");
  Fails("apply-cmvn scp:cmvn/cmvn.scp scp:cmvn/feats.scp ark:-", "need --utt2spk");
  Fails("apply-cmvn --skip-dims=13 cmvn/global.mat scp:cmvn/feats.scp ark:-", "last column is 12");
  Fails("apply-cmvn --norm-vars --norm-means=false x ark:x ark:-", "needs --norm-means");
  Fails("echo '[ 1 0.5; 1 0 ]' | apply-cmvn - 'ark:echo a [ 1 ] |' ark:-", "count 0.5 frames");
  Fails("echo 'a [ 1 ] b [ 1 2 ]' | compute-cmvn-stats ark:- -", "'b'.* 2 columns, but earlier");
}

TEST_F(KaldiTools, FakeStatisticsLeaveAllOrSomeColumnsAlone) {
  scratch_.Write("x", "a [ 1 10\n3 30 ]\n");
  const std::string apply = "; apply-cmvn --norm-vars scp:s.scp ark:x ark,t:-";
  EXPECT_EQ(
      Succeeds("printf 'a [\\n0 0 1\\n1 1 0 ]\\n' | copy-matrix ark:- ark,scp:s.ark,s.scp" + apply),
      "a  [\n  1 10 \n  3 30 ]\n");
  const std::string modify = "compute-cmvn-stats ark:x ark:- | modify-cmvn-stats ";
  EXPECT_EQ(Succeeds(modify + "1 ark:- ark,scp:s.ark,s.scp" + apply), "a  [\n  -1 10 \n  1 30 ]\n");
  EXPECT_EQ(Succeeds(modify + "--convert-to-mean-and-var ark:- ark,t:-"),
            "a  [\n  2 20 \n  1 100 ]\n");
  Fails("modify-cmvn-stats 0:2 scp:s.scp ark:-", "include 2, but the last column of 'a' is 1");
  Fails("modify-cmvn-stats 0,1 scp:s.scp ark:-", "such as 13:14:15");
  Fails("echo 'a [ 1 2 ]' | modify-cmvn-stats 0 ark:- ark:-", "is 1 x 2");
}

TEST_F(KaldiTools, CopyMatrixScalesFirstAndRaisesLast) {
  Succeeds("copy-matrix --binary=false cmvn/global.mat - | cmp - cmvn/global.txt");
  const auto copy = [&](const std::string &options, const std::string &values) {
    return Succeeds("echo '[ " + values + " ]' | copy-matrix --binary=false " + options + " - -");
  };
  EXPECT_EQ(copy("--scale=2 --apply-power=2", "1 -3"), " [\n  4 36 ]\n");
  EXPECT_EQ(copy("--scale=0.5 --apply-log", "2 0"), " [\n  0 -46.0517 ]\n");
  EXPECT_EQ(copy("--apply-exp", "0 1"), " [\n  1 2.718282 ]\n");
  EXPECT_EQ(copy("--apply-softmax-per-row", "500 500; 0 -500"), " [\n  0.5 0.5 \n  1 0 ]\n");
  Fails("echo 'a [ -1 ]' | copy-matrix --apply-power=0.5 ark:- ark:-", "'a' has the value -1");
  Fails("copy-matrix --apply-log --apply-exp cmvn/global.mat -", "only one of");
  Fails("copy-matrix ark:/dev/null ark:-", "has no matrices");
}

TEST_F(KaldiTools, LengthsAndDimensionsMatchKaldi) {
  Succeeds("feat-to-len scp:cmvn/feats.scp ark,t:- | cmp - cmvn/utt2num_frames");
  EXPECT_EQ(Succeeds("feat-to-len ark:feats/mfcc-default.ark"), "292\n");
  EXPECT_EQ(Succeeds("copy-feats scp:cmvn/feats.scp ark:- | feat-to-dim ark:- -"), "13\n");
  EXPECT_EQ(Succeeds("echo 'a [ ] b [ 1 2 ]' | feat-to-dim ark:- ark,t:-"), "a 0 \nb 2 \n");
  Fails("feat-to-dim ark:/dev/null -", "has no utterances");
}

TEST_F(KaldiTools, SegmentsAndDurationsMatchKaldi) {
  Succeeds("extract-segments scp:wav.scp segments/segments ark:- | cmp - segments/wav.ark");
  EXPECT_THAT(log_, testing::ContainsRegex(":5: .*lasts only 0.75 s.*:6: .*shorter than.*:7: "
                                           ".*no recording 'nobody'.*4 of 7"));
  Succeeds(
      "wav-to-duration scp:wav.scp ark,t:- | cmp - segments/reco2dur\n"
      "wav-to-duration scp:wav.scp ark:- | cmp - '" +
      DataPath("table/float.ark") + "'\n" + R"(
    for whole in true false; do
      wav-to-duration --read-entire-file=$whole ark:segments/wav.ark ark,t:- | cmp - segments/utt2dur
    done)");
}

TEST_F(KaldiTools, SegmentsPickOrMixChannels) {
  Wave stereo{8000, Matrix(2, 8000, 0.25f)};
  std::fill_n(stereo.samples.Row(1), 8000, 0.75f);
  scratch_.Write("call.ark", "call " + WavBytes(stereo));
  scratch_.Write("cuts",
                 "a call 0 .5 A\nb call .5 -1 1\nc call 0 1 2\nd call 1 .5 0\nm call 0 .5\n");
  Fails("extract-segments ark:call.ark cuts ark:out", "cuts:5: .*--mix-channels");
  Fails("extract-segments ark:call.ark /dev/null ark:out", "has no segments");
  Succeeds("extract-segments --mix-channels ark:call.ark cuts ark:out");
  const auto waves = ReadTable<Wave>("ark:" + scratch_.Path("out"));
  ASSERT_EQ(waves.size(), 3U);
  for (const auto &[key, value] : {std::pair("a", 0.25f), {"b", 0.75f}, {"m", 0.5f}})
    EXPECT_EQ(waves.at(key).samples.Values(), std::vector<float>(4000, value));
}

TEST_F(KaldiTools, ShuffledSegmentsAreExactAndRunEachPipeOnce) {
  const std::string mp3 = DataPath("audio/speech.mp3");
  scratch_.Write("mixed.scp",
                 "mp3 " + mp3 + "\npipe echo run >>runs; cat feats/slt-a.wav |\nbad false |\n");
  scratch_.Write("cuts", "a mp3 1 1.2\nb pipe .5 1\nc mp3 0 -1\nd pipe 0 .5\ne bad 0 1\n");
  Fails("extract-segments scp:mixed.scp cuts ark:out", "mixed.scp:3: 'bad'.*status 1");
  Succeeds("rm runs; extract-segments scp,p:mixed.scp cuts ark:out");
  EXPECT_EQ(scratch_.Read("runs"), "run\n");
  const auto waves = ReadTable<Wave>("ark:" + scratch_.Path("out"));
  ASSERT_EQ(waves.size(), 4U);
  const std::vector<float> &whole = waves.at("c").samples.Values();
  EXPECT_EQ(waves.at("a").samples.Values(), std::vector<float>(&whole[16000], &whole[19200]));
  EXPECT_EQ(waves.at("b").samples.Values(),
            AudioFile::Open(DataPath("fbank/slt-a.wav")).Read(8000, 16000).samples.Values());
}

}  // namespace
}  // namespace jebena
