#include <gmock/gmock.h>

#include <map>

#include "base/files.h"
#include "base/strings.h"
#include "data/check/check_tables.h"
#include "data/check/validate.h"
#include "data/dir/data_dir.h"
#include "support/run_tool.h"
#include "support/saved_text.h"
#include "support/speech_tools.h"
#include "support/waves.h"

namespace jebena {
namespace {

using testing::AllOf;
using testing::HasSubstr;

const std::map<std::string, std::string> kCalls = {
    {"wav.scp", "r r.wav\ns s.wav\n"},
    {"segments", "a r 0 4\nb r 4 5\nc s 0 2\nd s 2 3\ne s 3 5\n"},
    {"text", "a one\nb two\nc\nd four\ne five\n"},
    {"utt2spk", "a ann\nb bob\nc bob\nd cy\ne cy\n"},
    {"spk2utt", "ann a\nbob b c\ncy d e\n"},
    {"spk2gender", "ann f\nbob m\ncy m\n"},
    {"reco2file_and_channel", "r call A\ns call B\n"}};

class DataTools : public SpeechToolTest {
 protected:
  DataTools() {
    for (const auto &[name, text] : kCalls) scratch_.Write("calls/" + name, text);
    for (const char *name : {"r.wav", "s.wav"})
      scratch_.Write(name, WavBytes(Tone(440, 40000, 8000)));
  }

  // With one fault of most kinds.
  void WriteFaultyDir() {
    scratch_.Write("wide.wav", WavBytes(Tone(440, 16000)));
    scratch_.Write("bad/wav.scp",
                   "r r.wav\nw wide.wav\ngone no.wav\npipe cat no.wav |\nidle s.wav\n");
    scratch_.Write("bad/segments",
                   "ok r 0 5.2\ntwice r 0 1\nmute r 0 1\nlate w 0 2\nright w 0 1 1\nwordy w 0 0.1\n"
                   "lost gone 0 1\npiped pipe 0 1\norphan none 0 1\nodd r 1,5 2\nalso w 0 -1\n");
    scratch_.Write(
        "bad/text",
        "ok 上 下\r\ntwice a\ntwice b\nlate\nright\nwordy far too many words\nlost\npiped\n"
        "orphan\nodd\nunheard\nalso  yes\nalso yes\n");
  }
};

TEST_F(DataTools, ValidateSumsUpASoundDirectory) {
  EXPECT_EQ(Succeeds("validate-data-dir calls"),
            "utterances:   5\nspeakers:     3\nrecordings:   2\ntranscripts:  5, of which 1 empty\n"
            "hours:        0.003\ndurations:    shortest 1.00 s, median 2.00 s, longest 4.00 s\n"
            "sample rates: 8000 Hz (2 recordings)\n");
  EXPECT_THAT(Succeeds("rm r.wav; validate-data-dir --check=tables calls"),
              HasSubstr("hours:        0.003"));
}

TEST_F(DataTools, ValidateReportsAllFaultsAtOnce) {
  WriteFaultyDir();
  const CommandResult result = RunCommand("validate-data-dir --allow-pipes bad", scratch_.Path());
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("bad has 11 errors"));
  for (const char *finding :
       {"error: duplicate id: bad/text:3: The id 'twice'", "error: duplicate line: bad/text:13",
        "error: missing id: bad/segments:3: 'mute' has no line in bad/text",
        "error: missing id: bad/text:11: 'unheard' has no line in bad/segments",
        "error: missing id: bad/segments:9: 'none' has no line in bad/wav.scp",
        "error: malformed line: bad/segments:10", "error: unreadable audio: bad/wav.scp:3: 'gone'",
        "error: unreadable audio: bad/wav.scp:4: 'pipe'",
        "segments:4: 'late': Its segment runs from 0 to 2 s",
        "segments:5: 'right': Its channel is 1",
        "error: transcript too long: bad/text:6: 'wordy' has 15",
        "warning: unused line: bad/wav.scp:5", "warning: mixed sample rates", "utterances:   11"})
    EXPECT_THAT(result.out, HasSubstr(finding));
}

TEST_F(DataTools, ValidateChecksFeaturesAndCanDecodeAllAudio) {
  scratch_.Write("f/feats.scp", "a a.mat\nb b.mat\nc c.mat\nd d.mat\n");
  scratch_.Write("f/cmvn.scp", "a a.mat\nb a.mat\nc a.mat\nd a.mat\n");
  scratch_.Write("a.mat", "[ 1 2 ]");
  scratch_.Write("b.mat", "[ 1 2 3 ]");
  scratch_.Write("d.mat", "[ 1 nan ]");
  EXPECT_THAT(
      Succeeds("! validate-data-dir --check=contents f"),
      AllOf(HasSubstr("'b': The features have 3 columns"), HasSubstr("'c': Cannot read c.mat"),
            HasSubstr("'d': The features of d.mat are not finite"), HasSubstr("need 2 x 3")));
  EXPECT_THAT(
      Succeeds(
          "head -c 9000 digits/../audio/speech.flac >cut.flac; mkdir c\n"
          "echo a cut.flac >c/wav.scp; echo a 9 >c/utt2dur; validate-data-dir --check=contents c"),
      AllOf(HasSubstr("warning: cut-off audio"), HasSubstr("warning: stale duration")));
}

TEST_F(DataTools, FixDropsWhatIsAtFaultListsItAndKeepsABackup) {
  WriteFaultyDir();
  const std::string text = scratch_.Read("bad/text");
  EXPECT_EQ(Succeeds("mv bad/text linked; ln -s ../linked bad/text; "
                     "fix-data-dir --allow-pipes bad | cut -d' ' -f1 | xargs"),
            "late lost mute odd orphan piped right twice wordy unheard idle\n");
  EXPECT_EQ(Succeeds("cd bad; cat wav.scp segments text utt2spk"),
            "r r.wav\nw wide.wav\nalso w 0 -1\nok r 0 5.2\nalso yes\nok 上 下\nalso also\nok ok\n");
  EXPECT_EQ(scratch_.Read("bad/.backup/text"), text);
  EXPECT_EQ(scratch_.Read("linked"), text);
  EXPECT_THAT(scratch_.Read("bad/.backup/dropped"),
              HasSubstr("lost bad/wav.scp:3: 'gone': Cannot read no.wav"));
  EXPECT_EQ(Succeeds("validate-data-dir bad >/dev/null; fix-data-dir bad; ls -d bad/.b*"),
            "bad/.backup\n");
  EXPECT_EQ(Succeeds("echo x >>bad/text; fix-data-dir bad >/dev/null; ls -d bad/.b*"),
            "bad/.backup\nbad/.backup.2\n");
}

TEST_F(DataTools, FixChangesNothingThatNeedsAHand) {
  Succeeds("cp -r calls before; mv r.wav s.wav data");
  Fails("fix-data-dir --missing-folders-are-gone calls",
        "No utterance of calls would be left.*Cannot read r.wav");
  Succeeds("diff -r before calls; printf 'a caf\\351\\n' >>calls/text");
  Fails("fix-data-dir calls", "text:6.*not UTF-8.*nothing was changed");
  Succeeds("echo 'a touch ran |' >data/wav.scp");
  Fails("fix-data-dir data", "'a' is a command");
  Succeeds("test ! -e ran -a ! -e calls/.backup -a ! -e data/.backup");
}

TEST_F(DataTools, FixKeepsUtterancesThatLackOnlyADetailOrAProgram) {
  Succeeds("echo a 4 >calls/utt2dur; echo ann f >calls/spk2gender");
  EXPECT_EQ(Succeeds("fix-data-dir calls; wc -l <calls/text"), "5\n");
  EXPECT_THAT(Succeeds("validate-data-dir calls"), HasSubstr("warning: incomplete table"));
  Succeeds("sed -i 's/^s .*/s no-such-decoder s.wav |/' calls/wav.scp");
  Fails("fix-data-dir --allow-pipes calls", "not installed.*calls was not changed");
}

TEST_F(DataTools, NoCommandRunsUnaskedAndTheFirstIsShownWhole) {
  const std::string command = "cat r.wav" + std::string(200, ' ') + "; touch ran |";
  scratch_.Write("calls/wav.scp", "r " + command + "\ns s.wav\n");
  EXPECT_THAT(Succeeds("! validate-data-dir calls"), HasSubstr("'r' is a command: " + command));
  Fails("fix-data-dir calls", "; touch ran");
  EXPECT_EQ(Succeeds("fix-data-dir --check=tables calls; wc -l <calls/text"), "5\n");
  for (const char *table : {"feats.scp", "cmvn.scp"}) {
    scratch_.Write("f/feats.scp", "a a.mat\nb a.mat\n");
    scratch_.Write(std::string("f/") + table, "a touch ran |[0:1]\nb a.mat\n");
    Fails("echo '[ 1 ]' >a.mat; fix-data-dir f", std::string(table) + ":1: 'a' is a command");
  }
  Succeeds("test ! -e ran && validate-data-dir --allow-pipes calls && test -e ran");
}

TEST_F(DataTools, AFaultOfTheMachineStopsFixAndValidate) {
  Succeeds("mkdir empty; touch empty/.not-mounted; ln -s gone/s.wav link.wav");
  for (const auto &[location, pattern] :
       {std::pair{"gone/s.wav", "folder gone does not exist.*mounted"},
        {"empty/s.wav", "folder empty is empty"},
        {"link.wav", "folder gone does not exist"},
        {"gone/all.ark:12", "folder gone does not exist"},
        {"all.ark:12", "whole archive is gone"},
        {"cat 'gone/my s.wav' 2>/dev/null |", "folder gone does not exist"},
        {"no-such-decoder s.wav 2>&- | cat |", "no-such-decoder is not installed"}}) {
    scratch_.Write("calls/wav.scp", std::string("r r.wav\ns ") + location + "\n");
    Fails("fix-data-dir --allow-pipes calls", std::string(pattern) + ".*calls was not changed");
    Fails("validate-data-dir --allow-pipes calls", "no fault of the data");
  }
  scratch_.Write("calls/wav.scp", "r false r.wav |\ns false r.wav |\n");
  Fails("fix-data-dir --allow-pipes calls", "all 2 commands that run 'false'");
  EXPECT_EQ(scratch_.Read("calls/text"), kCalls.at("text"));
  scratch_.Write("calls/wav.scp", "r r.wav\ns gone/s.wav\n");
  EXPECT_EQ(Succeeds("fix-data-dir --missing-folders-are-gone calls | cut -c1 | xargs"), "c d e\n");
  Fails("rm calls/segments; ln -s ../gone/segments calls; fix-data-dir calls", "calls/segments");
}

TEST_F(DataTools, FixDropsNoLineThatMayOnlyBeCheckedFromTheWrongFolder) {
  Succeeds("mkdir -p d elsewhere/digits; touch elsewhere/digits/other.wav");
  for (const std::string location : {"r.wav", "./r.wav", "digits/a.wav", "cat r.wav |"}) {
    const std::string table = "a " + scratch_.Path("s.wav") + "\nb " + location + "\n";
    scratch_.Write("d/wav.scp", table);
    Fails("cd elsewhere; fix-data-dir --allow-pipes ../d", "'b'.*start at the current folder");
    EXPECT_EQ(scratch_.Read("d/wav.scp"), table);
  }
  EXPECT_THAT(Succeeds("cd elsewhere; fix-data-dir --allow-pipes --missing-folders-are-gone ../d"),
              testing::StartsWith("b "));
}

TEST_F(DataTools, FixDropsAFailedCommandOnlyIfItsProgramWorksOrItsFileIsGone) {
  scratch_.Write("d/wav.scp", "a r.wav\nb head --no-such-option r.wav |\n");
  Fails("fix-data-dir --allow-pipes d", "No other line shows that 'head' works");
  Succeeds("echo 'c head -c 99999 r.wav |' >>d/wav.scp; echo 'd cat gone.wav |' >>d/wav.scp");
  EXPECT_EQ(Succeeds("fix-data-dir --allow-pipes d | cut -c1"), "b\nd\n");
}

TEST_F(DataTools, SubsetDoesNotRewriteItsOwnList) {
  scratch_.Write("part/text", "a corrected\n");
  for (const char *list : {"part/text", "'cut -c1 part/text |'"}) {
    for (const char *outputs : {" calls part", " calls other part"})
      Fails(std::string("subset-data-dir --utt-list=") + list + outputs, "replace part/text");
  }
  EXPECT_EQ(Succeeds("cat part/*; test ! -e other"), "a corrected\n");
}

TEST_F(DataTools, RewrittenTablesAndTheirBackupsKeepTheirPermissions) {
  EXPECT_EQ(Succeeds("echo x >>calls/text; chmod 600 calls/text; chmod 440 calls/wav.scp\n"
                     "fix-data-dir calls >/dev/null\n"
                     "stat -c %a calls/{,.backup/}{text,wav.scp} calls/.backup/dropped | xargs"),
            "600 440 600 440 600\n");
}

TEST_F(DataTools, NoneReplacesItsSourceUnasked) {
  Succeeds("cp -r calls before; mkdir out links; ln -s ../calls out/2; cp -s $PWD/calls/* links");
  for (const char *command :
       {"subset-data-dir --num-speakers=1 calls new calls/", "combine-data-dirs calls ./calls",
        "subset-data-dir --num-speakers=1 links calls", "split-data-dir calls 2 out"})
    Fails(command, "which this command reads");
  Succeeds("diff -r before calls && test ! -e new -a ! -e out/1");
  EXPECT_EQ(
      Succeeds("echo ann | subset-data-dir --overwrite --spk-list=- calls calls; cat calls/text"),
      "a one\n");
}

TEST(FixDataDir, MakesWhateverItAcceptsValidAndLosesNoLineUnlisted) {
  int num_fixed = 0;
  testing::internal::CaptureStderr();
  for (int seed = 0; seed < 40; ++seed) {
    const Scratch scratch;
    for (const auto &[name, text] : kCalls) {
      const RandomKey key = RandomKey(seed).With(name);
      scratch.Rewrite(name, key.Below(3, 9) == 0 ? Garbled(text, key) : text);
    }
    Output listing = Output::ToPath(scratch.Path("listing"));
    if (ErrorFrom([&] { FixDataDir(scratch.Path(), {"tables"}, &listing); }) != "(no error)")
      continue;
    ++num_fixed;
    listing.Close();
    const DataTables fixed = ReadValidTables(scratch.Path());
    EXPECT_EQ(DataDir::Read(scratch.Path(), Transcripts::kRequired).num_skipped, 0) << seed;
    if (!FileExists(scratch.Path(".backup"))) continue;
    const KeyedFile dropped = KeyedFile::Read(scratch.Path("listing"));
    const KeyedFile before = KeyedFile::Read(scratch.Path(".backup/text"));
    for (const KeyedFile::Line &line : before.Lines())
      EXPECT_TRUE(fixed.ValueOf("text", line.Key()) == line.Value() || dropped.Find(line.Key()))
          << seed;
  }
  testing::internal::GetCapturedStderr();
  EXPECT_GT(num_fixed, 20);
}

TEST_F(DataTools, SubsetKeepsTheRecordingsAndSpeakersThatItNeeds) {
  EXPECT_EQ(Succeeds("echo cy | subset-data-dir --spk-list=- calls x rest\n"
                     "cat x/{wav.scp,text,spk2gender,reco2file_and_channel} rest/spk2utt"),
            "s s.wav\nd four\ne five\ncy m\ns call B\nann a\nbob b c\n");
  EXPECT_EQ(
      Succeeds("subset-data-dir --utt-list=rest/text --num-speakers=2 calls x; cat x/spk2utt"),
      "ann a\nbob b c\n");
  EXPECT_EQ(Succeeds("for n in 2 3; do subset-data-dir --num-utterances=$n calls n$n; done\n"
                     "cat n2/text n3/text | sort | uniq -c | awk '{ print $1 }' | sort | xargs"),
            "1 2 2\n");
  Fails("subset-data-dir --num-speakers=4 calls y", "4 speakers of calls from only 3");
  Fails("subset-data-dir --num-speakers=1 calls y ./y/", "cannot both");
  Fails("echo a >>calls/text; subset-data-dir --num-speakers=1 calls y", "text:6.*fix-data-dir");
}

TEST_F(DataTools, SplitBalancesWholeSpeakersAndCombineUndoesIt) {
  EXPECT_EQ(Succeeds("split-data-dir calls 2; cat calls/split2/1/spk2utt"), "ann a\n");
  Succeeds("combine-data-dirs calls/split2/{2,1} again; diff -x split2 calls again");
  EXPECT_EQ(Succeeds("split-data-dir --per-utt calls 5 five; cat five/5/text"), "d four\n");
  Fails("split-data-dir calls 4", "it has 3 speakers");
}

TEST_F(DataTools, CombineCompletesOrLeavesOutWhatOnlySomeHave) {
  scratch_.Write("memo/wav.scp", "m r.wav\n");
  scratch_.Write("memo/feats.scp", "m m.mat\n");
  Fails("combine-data-dirs calls memo all", "memo has no text");
  scratch_.Write("memo/text", "m six\n");
  scratch_.Write("all/feats.scp", "stale m.mat\n");
  EXPECT_EQ(Succeeds("combine-data-dirs calls memo all; grep -h ^m all/*; cat all/.backup/*"),
            "m m 0 -1\nm m\nm six\nm m\nm r.wav\nstale m.mat\n");
  EXPECT_THAT(log_, AllOf(HasSubstr("Leaving out feats.scp"), HasSubstr("Leaving out spk2gender")));
  Succeeds("validate-data-dir all");
  Fails("combine-data-dirs calls data all", "The id 'a' has another line in calls");
}

TEST_F(DataTools, ADecoderNamesTheUtteranceOfAPipeThatFailsHangsOrIsRefused) {
  scratch_.Write("p/wav.scp", "slow sleep 1000 |\n");
  Fails("asr-decode --pipe-timeout=0.05 model p out", "Utterance slow.*silent");
  Fails("asr-decode --allow-pipes=false model p out", "Utterance slow.*Refusing");
  scratch_.Write("p/wav.scp", "broken cat digits/a.wav; exit 7 |\n");
  Fails("asr-decode model p out", "Utterance broken.*status 7");
}

}  // namespace
}  // namespace jebena
