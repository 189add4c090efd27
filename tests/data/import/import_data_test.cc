#include <gmock/gmock.h>

#include "support/speech_tools.h"

namespace jebena {
namespace {

class ImportTool : public SpeechToolTest {
 protected:
  // Imports into `out`, and returns its tables, with paths from the scratch directory.
  std::string Import(const std::string &arguments, const std::string &tables) {
    return Succeeds("import-data " + arguments + " out; (cd out; cat " + tables +
                    ") | sed \"s|$(pwd -P)/||\"");
  }
};

TEST_F(ImportTool, ReadsAFolderOfAudioAndTranscripts) {
  for (const char *name :
       {"ann/my 1.WAV", "ann/2.flac", "bob/2.mp3", "bob/mute.wav", "bob/._2.mp3"})
    scratch_.Write(std::string("in/") + name, "");
  scratch_.Write("in/ann/my 1.TXT", "\ufeffOne\r\ntwo\r\n");
  scratch_.Write("in/ann/2.flac.txt", "");
  scratch_.Write("in/bob/2.lab", "Three");
  Succeeds("ln -s .. in/bob/loop");
  EXPECT_EQ(Import("--folders-are-speakers in", "wav.scp text spk2utt"),
            "ann-2 in/ann/2.flac\nann-my_1 in/ann/my 1.WAV\nbob-2 in/bob/2.mp3\n"
            "ann-2\nann-my_1 One two\nbob-2 Three\nann ann-2 ann-my_1\nbob bob-2\n");
  EXPECT_THAT(log_, testing::HasSubstr("in/bob/mute.wav: It has no transcript"));
  EXPECT_EQ(Import("--transcripts=none digits", "utt2spk; test ! -e text"), "a a\nb b\nc c\n");
  Succeeds("import-data digits out; cmp out/text digits/text");
}

TEST_F(ImportTool, RecordsItsNormalisationAndGivesADirectoryThatValidates) {
  Succeeds("mkdir cv; ln -s ../digits cv/clips");
  scratch_.Write("cv/validated.tsv",
                 "client_id\tpath\tsentence\nf00\tb.wav\tSchön, Ärger!\nf00\ta\t你好，世界。\n");
  const std::string expected =
      "a cv/clips/a.wav\nb cv/clips/b.wav\na 你好世界\nb schön ärger\nf00 a b\n";
  EXPECT_EQ(Import("--case=lower --punctuation=remove cv/validated.tsv", "wav.scp text spk2utt"),
            expected);
  Succeeds("validate-data-dir out; mv out first");
  EXPECT_EQ(Import("--config=first/normalization.conf cv/validated.tsv", "wav.scp text spk2utt"),
            expected);
}

TEST_F(ImportTool, CutsNemosOffsetsIntoSegments) {
  scratch_.Write("m.json", R"({"audio_filepath": "a.wav", "duration": 1, "text": "x"}
                              {"audio_filepath": "a.wav", "offset": 1, "duration": 0.25, "text": "y"}
                              {"audio_filepath": "b.wav", "duration": 2.2, "text": "z"})");
  EXPECT_EQ(Import("--audio-dir=digits - <m.json", "segments"),
            "a-00000000-00001000 a 0 1\na-00001000-00001250 a 1 1.25\nb b 0 -1\n");
}

TEST_F(ImportTool, RefusesChannelsThatMayCountFromOne) {
  scratch_.Write("m.csv", "path,text,channel\na,x,1\nb,y,2\n");
  Fails("import-data --audio-dir=digits m.csv out", "m.csv:3: The channels are 1 and 2");
  scratch_.Write("m.csv", "path,text,channel\na,x,B\nb,y,C\n");
  EXPECT_EQ(Import("--audio-dir=digits m.csv", "segments"), "a-1 a 0 -1 1\nb-2 b 0 -1 2\n");
  scratch_.Write("m.csv", "path,text,channel\na,x,1\nb,y,2\nc,z,0\n");
  Succeeds("import-data --audio-dir=digits m.csv all");
}

TEST_F(ImportTool, RefusesAnOpenEndBeforeAnotherStart) {
  scratch_.Write("m.csv", "path,text,start\na,x,0:00\na.wav,y,0:02\n");
  Fails("import-data --audio-dir=digits m.csv out",
        "m.csv:2: The utterance has no end or duration");
  scratch_.Write("m.csv", "id,path,text,channel,start,end\nu,a,,A,0,-1\nv,a,,A,2\nw,a,,B,1,\n");
  EXPECT_EQ(Import("--audio-dir=digits m.csv", "segments"), "u a 0 -1 0\nv a 2 -1 0\nw a 1 -1 1\n");
}

TEST_F(ImportTool, TakesADurationWithNoStartInAnyForm) {
  scratch_.Write("m.csv",
                 "id,path,text,start,duration,channel\nu,a,,,00:00:01\nv,a,,0:02,0:01\n"
                 "w,a,,,1,B\nx,b,,,n/a\n");
  EXPECT_EQ(Import("--audio-dir=digits m.csv", "segments"),
            "u a 0 1\nv a 2 3\nw a 0 1 1\nx b 0 -1\n");
}

TEST_F(ImportTool, TakesNoWholeFileForAMuchShorterDuration) {
  // a.wav lasts 1.67 s, b.wav 1.61 s and c.wav 1.31 s.
  scratch_.Write("m.json", R"({"audio_filepath": "a.wav", "duration": 1, "text": "x"}
                              {"audio_filepath": "b.wav", "duration": 100, "text": "y"}
                              {"audio_filepath": "c.wav", "duration": 1.2, "text": "z"})");
  EXPECT_EQ(Import("--audio-dir=digits m.json", "segments"),
            "a-00000000-00001000 a 0 1\nb b 0 -1\nc c 0 -1\n");
  scratch_.Write("m.csv", "path,text,duration\nb,y,1\na,x,1.2\n");
  Fails("import-data --audio-dir=digits m.csv out",
        "m.csv:3: The row lasts 1.2 s, but its audio 1.67 s");
  for (const std::string manifest : {"m.csv", "m.json"})
    EXPECT_THAT(
        Import("--audio-dir=digits --columns=duration= " + manifest, "text; test ! -e segments"),
        testing::StartsWith("a x\n"));
}

TEST_F(ImportTool, RefusesATranscriptThatACommaMayHaveSplit) {
  scratch_.Write("m.csv", "path,text,speaker\na,hello, world\nb,yes,bob\n");
  Fails("import-data --audio-dir=digits m.csv out", "m.csv:2: The cell ' world' under 'speaker'");
  EXPECT_EQ(Import("--audio-dir=digits --skip-bad-rows m.csv", "text"), "b yes\n");
  scratch_.Write("m.csv", "path,text,speaker\na, hello, ann\nb, yes, bob\n");
  Succeeds("import-data --audio-dir=digits m.csv spaced");
  EXPECT_THAT(log_, testing::Not(testing::HasSubstr("starts with a space")));
}

TEST_F(ImportTool, TakesVideosAndWarnsOfASharedTranscript) {
  for (const char *name : {"b.wav", "b.flac", "b.txt", "v.m4v", "v.txt", "w.3gp", "w.txt"})
    scratch_.Write(std::string("in/") + name, "x");
  EXPECT_EQ(Import("in", "wav.scp | cut -d' ' -f2"), "in/b.flac\nin/b.wav\nin/v.m4v\nin/w.3gp\n");
  EXPECT_THAT(log_, testing::HasSubstr("same transcript file as another, such as in/b.txt"));
}

TEST_F(ImportTool, JoinsLhotsesGzippedSupervisionsWithTheirRecordings) {
  scratch_.Write(
      "l/an4_recordings_all.jsonl",
      R"({"id": "r", "duration": 2.3, "sources": [{"type": "file", "channels": [0], "source": "digits/a.wav"}]})");
  scratch_.Write(
      "l/an4_supervisions_all.jsonl",
      R"({"id": "u", "recording_id": "r", "start": 0.0, "duration": 2.3, "channel": 0, "text": "X", "speaker": "s"})");
  Succeeds("gzip l/*");
  EXPECT_EQ(Import("l/an4_supervisions_all.jsonl.gz", "wav.scp text utt2spk"),
            "u digits/a.wav\nu X\nu s\n");
  Fails("truncate -s -1 l/an4_recordings*; import-data l/an4_supervisions* x",
        "recordings_all.jsonl.gz is truncated");
  Fails("rm l/an4_recordings*; import-data l/an4_supervisions* x", "--recordings");
}

TEST_F(ImportTool, NeverMakesAPathACommandOrAnOffset) {
  for (const std::string name : {"touch ran |", "a.wav:12", "a\nb touch ran | x"}) {
    scratch_.Write(name, "");
    scratch_.Write("m.csv", "path,text\n\"" + name + "\",x\n");
    Fails("import-data m.csv out", "m.csv:2: wav.scp would not take");
  }
  scratch_.Write("-", "");
  scratch_.Write("m.csv", "id,path,text\n\"u\nv touch ran |\",-,\"x\ny\"\n");
  EXPECT_EQ(Import("m.csv", "wav.scp text"), "u_v_touch_ran_| -\nu_v_touch_ran_| x y\n");
  EXPECT_THAT(scratch_.Read("out/wav.scp"), testing::EndsWith("/-\n"));
}

TEST_F(ImportTool, StopsAtABadRowUnlessToldToSkipIt) {
  scratch_.Write("m.csv",
                 "path,text\ndigits/a.wav,x\nno.wav,y\ndigits\\a.wav,z\n./digits/a.wav,x\n");
  Fails("import-data m.csv out; s=$?; test ! -e out && exit $s",
        "m.csv:3: There is no audio file 'no.wav'");
  EXPECT_EQ(Import("--skip-bad-rows m.csv", "text"), "a x\n");
  EXPECT_THAT(log_,
              testing::AllOf(testing::HasSubstr("m.csv:4: The utterance 'a' is also at m.csv:2"),
                             testing::HasSubstr("Skipped 2 bad rows"),
                             testing::HasSubstr("1 exact repeat")));
}

}  // namespace
}  // namespace jebena
