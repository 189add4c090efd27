#include <gmock/gmock.h>

#include "support/speech_tools.h"
#include "support/waves.h"

namespace jebena {
namespace {

class ImportWithCheck : public SpeechToolTest {
 protected:
  // Writes NAME.wav, of half a second, and NAME.txt.
  void AddClip(const std::string &name, const std::string &words) const {
    scratch_.Write(name + ".txt", words);
    scratch_.Write(name + ".wav", WavBytes(Tone(440, 8000)));
  }

  // Folders s1, s2, ..., each with two clips.
  void AddSpeakers(const std::string &folder, int count) const {
    for (int s = 1; s <= count; ++s) {
      AddClip(folder + "/s" + std::to_string(s) + "/a", "GO");
      AddClip(folder + "/s" + std::to_string(s) + "/b", "NO GO");
    }
  }

  std::string Speakers(const std::string &arguments) {
    return Succeeds("import-data " + arguments + " out && cut -d ' ' -f 1 out/spk2utt | xargs");
  }
};

TEST_F(ImportWithCheck, LeavesOutAndPrintsFaultyIdsButNotAMajority) {
  for (const char *name : {"in/a", "in/b", "in/c"}) AddClip(name, "GO");
  scratch_.Write("in/b.wav", "no audio");
  EXPECT_THAT(Succeeds("import-data --check --listed-dir=all in out"),
              testing::MatchesRegex("b wav.scp:2: [^\n]*in/b.wav[^\n]*\n"));
  EXPECT_EQ(scratch_.Read("out/utt2dur"), "a 0.5\nc 0.5\n");
  EXPECT_EQ(scratch_.Read("all/text"), "a GO\nb GO\nc GO\n");
  EXPECT_EQ(Succeeds("ls -A out | xargs"),
            "normalization.conf spk2utt text utt2dur utt2spk wav.scp\n");

  Succeeds("cp in/b.wav in/c.wav; ! import-data --check in other && test ! -e other");
  EXPECT_THAT(log_, testing::HasSubstr("Most of in is faulty: 2 ids"));
}

TEST_F(ImportWithCheck, CopiesADataDirectoryInItsEncodingAndWithoutItsFeatures) {
  AddClip("r", "");
  scratch_.Write("in/wav.scp", "r r.wav\n");
  scratch_.Write("in/segments", "u r 0.1 -1\r\n\r\nv r 0 0.25\r\nw r 7 8\r\n");
  scratch_.Write("in/text", "u f\xfcnf\nv\nw x\n");
  scratch_.Write("in/feats.scp", "u gone.ark:3\n");
  const std::string sums = "cksum in/*", before = Succeeds(sums);
  EXPECT_THAT(Succeeds("import-data --check --encoding=windows-1252 in out"),
              testing::StartsWith("w in/segments:4: "));
  EXPECT_EQ(Succeeds("cat out/{wav.scp,text,utt2dur,reco2dur} | sed \"s|$PWD|HERE|\""),
            "r HERE/r.wav\nu fünf\nv\nu 0.4\nv 0.25\nr 0.5\n");
  Succeeds("test ! -e out/feats.scp");
  Fails("import-data --check in in", "Refusing to replace");
  Fails("import-data --check --listed-dir=in in out", "Refusing to replace");
  EXPECT_EQ(Succeeds(sums), before);
}

TEST_F(ImportWithCheck, RunsCommandsOnlyWhenAllowed) {
  AddClip("r", "");
  scratch_.Write("in/wav.scp", "r touch ran; cat r.wav |\n");
  Succeeds("! import-data --check in out && test ! -e ran");
  EXPECT_THAT(log_, testing::HasSubstr("in/wav.scp:1: 'r' is a command"));
  EXPECT_EQ(Succeeds("import-data --check --allow-pipes in out && cat out/utt2dur"), "r 0.5\n");
}

TEST_F(ImportWithCheck, BlamesABadOptionAndNotTheFirstRow) {
  AddClip("in/a", "GO");
  Fails("import-data --language=klingon in out", "ERROR: [^:]*klingon");
  Fails("import-data --speaker-pattern='(a' in out", "is no regular expression");
  Fails("import-data --speaker-pattern=a in out", "has no group");
}

TEST_F(ImportWithCheck, APatternFindsTheSpeakerInEachPath) {
  for (const char *name : {"in/7_ann b_12", "in/1_cy_3"}) AddClip(name, "GO");
  EXPECT_EQ(Speakers("--speaker-pattern='_([a-z ]+)_[0-9]+\\.' in"), "ann_b cy\n");
  Fails("import-data --speaker-pattern='_(cy)_' in out", "finds no speaker in .*7_ann b_12.wav");
}

TEST_F(ImportWithCheck, GuessesSpeakersFromFiveFoldersButNotFromFoldersOfOneWord) {
  AddSpeakers("four", 4);
  AddSpeakers("five/wav", 5);
  for (const std::string word : {"a", "b", "c", "d", "e"})
    for (const char *take : {"/1", "/2"}) AddClip("words/" + word + take, word);
  EXPECT_EQ(Speakers("--guess-speakers five"), "s1 s2 s3 s4 s5\n");
  EXPECT_THAT(Speakers("five"), testing::StartsWith("s1-a s1-b "));
  EXPECT_THAT(Speakers("--guess-speakers four"), testing::StartsWith("s1-a s1-b "));
  EXPECT_THAT(Speakers("--guess-speakers words"), testing::StartsWith("a-1 a-2 "));
}

TEST_F(ImportWithCheck, FoldersWhoseNamesRecurAreSpeakersOnlyUnderTrainAndTest) {
  for (const char *folder : {"days/ann", "days/bob", "parts/train", "parts/TEST-clean"})
    AddSpeakers(folder, 3);
  EXPECT_THAT(Speakers("--guess-speakers days"), testing::StartsWith("ann-s1-a ann-s1-b "));
  EXPECT_EQ(Speakers("--guess-speakers parts"), "s1 s2 s3\n");
}

TEST_F(ImportWithCheck, ATableNamesFilesFromItsOwnFolderWithOrWithoutTheExtension) {
  AddSpeakers("clips", 3);
  scratch_.Write("clips/s1/text", "\ufeffa ONE\r\nb TWO");
  scratch_.Write("clips/text", "s2/a.wav THREE\ns2-b FOUR\n");
  Succeeds("printf 'a.wav FÜNF\\nb\\n' | iconv -f UTF-8 -t UTF-16 >clips/s3/text");
  EXPECT_EQ(Succeeds("import-data --check clips out && cat out/text"),
            "s1-a ONE\ns1-b TWO\ns2-a THREE\ns2-b FOUR\ns3-a FÜNF\ns3-b\n");
}

}  // namespace
}  // namespace jebena
