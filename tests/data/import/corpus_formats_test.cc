#include <gmock/gmock.h>

#include "base/strings.h"
#include "data/import/import_data.h"
#include "support/run_tool.h"
#include "support/saved_text.h"
#include "support/speech_tools.h"
#include "support/waves.h"

namespace jebena {
namespace {

using testing::HasSubstr;

// Corpora are laid out in the folder `in`.
class CorpusFormats : public SpeechToolTest {
 protected:
  // Silence at 8 kHz.
  void AddAudio(const std::string &names, Index seconds = 2, Index num_channels = 1) const {
    for (const std::string &name : SplitWords(names))
      scratch_.Write("in/" + name, WavBytes(Wave{8000, Matrix(num_channels, 8000 * seconds)}));
  }

  void AddText(const std::string &name, const std::string &text) const {
    scratch_.Write("in/" + name, text);
  }

  // These tables, with paths from the scratch directory.
  std::string Import(const std::string &arguments, const std::string &tables = "text") {
    return Succeeds("import-data " + arguments + " out; (cd out; cat " + tables +
                    ") | sed \"s|$(pwd -P)/||\"");
  }

  // A short TextGrid. A tier is its name, and then "START END "LABEL"" for each interval.
  static std::string Grid(const std::vector<std::vector<std::string>> &tiers) {
    std::string text =
        "File type = \"ooTextFile\"\nObject class = \"TextGrid\"\n\n0\n60\n<exists>\n" +
        std::to_string(tiers.size()) + "\n";
    for (const auto &tier : tiers) {
      text += "\"IntervalTier\"\n\"" + tier[0] + "\"\n0\n60\n" + std::to_string(tier.size() - 1) +
              "\n" + Join({tier.begin() + 1, tier.end()}, "\n") + "\n";
    }
    return text;
  }
};

TEST_F(CorpusFormats, LjSpeechByItsFolderOrItsMetadataInAnyCompression) {
  AddAudio("wavs/X-1.wav wavs/X-2.wav");
  AddText("README", "X-1 is the first clip.");
  AddText("metadata.csv", "X-1|1, \"2|one, \"two\nX-2|Dr. No\"|Doctor No\"\n");
  const std::string expected = "X-1 one, \"two\nX-2 Doctor No\"\n";
  EXPECT_EQ(Import("in/metadata.csv"), expected);
  for (const char *program : {"gzip", "bzip2", "xz"}) {
    Succeeds(std::string(program) + " in/metadata.csv");
    EXPECT_EQ(Import("in"), expected);
    Succeeds(std::string(program) + " -d in/metadata.csv.*");
  }
  AddText("transcripts.txt", "X-1 | 1 | one\nX-2|2|\"\"\"two\"\" or so\"\n");
  EXPECT_EQ(Import("in/transcripts.txt"), "X-1 one\nX-2 \"two\" or so\n");
}

TEST_F(CorpusFormats, TimitLosesItsSampleNumbersAndKeepsItsSpeakersApart) {
  for (const std::string name : {"TRAIN/DR1/FAAA0/SA1", "TEST/DR2/MBBB0/SA1"}) {
    AddAudio(name + ".WAV " + name + ".WAV.wav");
    AddText(name + ".TXT", "0 16000 She had 2.\n");
    AddText(name + ".WRD", "100 900 she\n900 15000 had\n");
    AddText(name + ".PHN", "0 100 h#\n100 15000 sh\n");
  }
  AddText("DOC/PROMPTS.TXT", "She had 2. (sa1)\n");
  EXPECT_EQ(Import("in", "text utt2spk"),
            "FAAA0_SA1 She had 2.\nMBBB0_SA1 She had 2.\nFAAA0_SA1 FAAA0\nMBBB0_SA1 MBBB0\n");
  EXPECT_THAT(log_, testing::Not(HasSubstr("WARNING")));
  EXPECT_EQ(Import("--transcripts=.phn in/TEST"), "MBBB0_SA1 h# sh\n");
  Succeeds("rm in/TEST/*/*/*.TXT");
  EXPECT_EQ(Import("in/TEST"), "MBBB0_SA1 she had\n");
}

TEST_F(CorpusFormats, LeadingNumbersAreSamplesOnlyIfTheAudioIsThatLong) {
  AddAudio("a.wav b.wav c.wav");
  AddText("a.txt", "0 16000 words");
  AddText("b.txt", "10 2000 people");
  AddText("c.txt", "0 5 1");
  EXPECT_EQ(Import("in"), "a words\nb 10 2000 people\nc 0 5 1\n");
}

TEST_F(CorpusFormats, VctkTakesOneMicrophoneAndLeavesOutASpeakerWithNoText) {
  for (const char *name : {"p1/p1_001_mic1", "p1/p1_001_mic2", "p2/p2_001_mic2", "p3/p3_001_mic1"})
    AddAudio(std::string("wav48_silence_trimmed/") + name + ".flac");
  AddText("txt/p1/p1_001.txt", "Please call.\n");
  AddText("txt/p2/p2_001.txt", "Ask her.\n");
  AddText("speaker-info.txt", "ID AGE\np1 23\n");
  AddText("wav48_silence_trimmed/log.txt", "trimmed at the ends\n");
  AddText("update.txt", "Some text was lost.\n");
  const std::string tables = "p1_001 Please call.\np2_001 Ask her.\np1_001 p1\np2_001 p2\n";
  EXPECT_EQ(Import("in", "text utt2spk wav.scp"),
            tables + "p1_001 in/wav48_silence_trimmed/p1/p1_001_mic1.flac\n" +
                "p2_001 in/wav48_silence_trimmed/p2/p2_001_mic2.flac\n");
  EXPECT_THAT(log_, HasSubstr("p3_001_mic1.flac: It has no transcript"));
  Succeeds("rm -r in/wav48*");
  AddAudio("wav48/p1/p1_001.wav wav48/p2/p2_001.wav");
  EXPECT_EQ(Import("in", "text utt2spk"), tables);
}

TEST_F(CorpusFormats, LibriTtsGivesItsNormalisedTextFromFilesOrFromItsTable) {
  AddAudio("84/12/84_12_0_1.wav");
  AddText("84/12/84_12_0_1.original.txt", "\"No. 1");
  AddText("84/12/84_12_0_1.normalized.txt", "\"Number one");
  AddText("84/12/84_12.trans.tsv", "84_12_0_1\t\"No. 1\t\"Number one\n");
  AddText("84/12/84_12.book.tsv", "84_12_0_1\t\"No. 1\t\"Number one\ttrue\t0\t1\t9.5\n");
  const std::string expected = "84_12_0_1 \"Number one\n84_12_0_1 84\n";
  EXPECT_EQ(Import("in", "text utt2spk"), expected);
  EXPECT_EQ(Import("in/84/12/84_12.trans.tsv", "text utt2spk"), expected);
  EXPECT_EQ(Import("--transcripts=.original.txt in"), "84_12_0_1 \"No. 1\n");
  Succeeds("rm in/84/12/*.normalized.txt");
  EXPECT_EQ(Import("in", "text utt2spk"), expected);
}

TEST_F(CorpusFormats, ListsOfNamesAndWords) {
  AddAudio("19/198/19-198-0000.flac wav/s1/b.wav wav/s2/c.wav");
  AddText("19/198/19-198.trans.txt", "19-198-0000 ONE TWO\n19-198-0001 GONE\n");
  AddText("transcript/all_transcript.txt", "b 你 好\n");
  AddText("etc/train.transcription", "<s> YES </s> (c)\n");
  EXPECT_EQ(Import("in", "text utt2spk"),
            "19-198-0000 ONE TWO\nb 你 好\nc YES\n19-198-0000 19\nb b\nc c\n");
  EXPECT_THAT(log_, HasSubstr("19-198.trans.txt:2 ('19-198-0001')"));
  AddAudio("19/198/19-198-1.flac");
  Fails("import-data in out", "trans.txt:2 .'19-198-0001'");
}

TEST_F(CorpusFormats, TranscriptsInAParallelTreeNeverGoToAnotherSpeaker) {
  AddAudio("wav/ann/1.wav wav/bob/1.wav wav/bob/2.ulaw");
  AddText("txt/ann/1.txt", "a");
  AddText("txt/bob/1.txt", "b");
  const std::string expected = "ann-1 a\nbob-1 b\n";
  EXPECT_EQ(Import("in"), expected);
  EXPECT_EQ(Import("--audio-dir=in/wav in/txt"), expected);
  AddText("txt/ann/2.txt", "c");
  Fails("import-data in out", "not read from 1 file: in/txt/ann/2.txt");
  Succeeds("mv in/txt/ann/2.txt in/txt/bob");
  EXPECT_EQ(Import("in"), expected + "bob-2 c\n");
}

TEST_F(CorpusFormats, FoldersAreWordsOnlyOnEvidenceOrRequest) {
  AddAudio("cat/0a_nohash_0.wav bed/0a_nohash_0.wav _background_noise_/hum.wav");
  AddText("testing_list.txt", "bed/0a_nohash_0.wav\n");
  EXPECT_EQ(Import("in", "text spk2utt"),
            "bed-0a_nohash_0 bed\ncat-0a_nohash_0 cat\n0a bed-0a_nohash_0 cat-0a_nohash_0\n");
  EXPECT_EQ(Import("--transcripts=none in", "wav.scp | wc -l; test ! -e text"), "3\n");

  Succeeds("rm -r in");
  AddAudio("ann/1.wav lights_on/1.wav");
  Import("in", "wav.scp; test ! -e text");
  EXPECT_THAT(log_, HasSubstr("--transcripts=folders"));
  EXPECT_EQ(Import("--transcripts=folders in"), "ann-1 ann\nlights_on-1 lights on\n");

  Succeeds("rm -r in");
  AddAudio("left/1.wav right/1.wav");
  EXPECT_EQ(Import("in"), "left-1 left\nright-1 right\n");
  AddAudio("left/1.wav right/1.wav", 9);
  Import("in", "wav.scp; test ! -e text");
}

TEST_F(CorpusFormats, SpeechBrainCountsSamplesAtTheRecordingsRate) {
  AddAudio("root/a.wav");
  AddText("m.json", R"({"u": {"wav": {"file": "{data_root}/a.wav", "start": 4000, "stop": 12000},
                              "words": "x"}})");
  EXPECT_EQ(Import("--audio-dir=in/root in/m.json", "segments text"), "u a 0.5 1.5\nu x\n");
  const std::string header = "ID,duration,wav,start,stop,wrd\n";
  AddText("m.csv", header + "u,1.0,$data_root/root/a.wav,4000,12000,x\nv,2,root/a.wav,0,4000,y\n" +
                       "w,1,root/a.wav,1,2,z\nx,2,root/a.wav,0,0,all\n");
  EXPECT_EQ(Import("in/m.csv", "segments"), "u a 0.5 1.5\nv a 0 0.5\nw a 1 2\nx a 0 2\n");
  for (const char *times : {"500,1500", "4.000,12.000"}) {
    AddText("m.csv", header + "u,1.0,root/a.wav," + times + ",x\n");
    Fails("import-data in/m.csv out", "m.csv:2: .*neither seconds nor samples");
  }
}

TEST_F(CorpusFormats, NemosTextMayBeInFilesOfItsOwn) {
  AddAudio("a.wav b.wav");
  AddText("words/a.txt", "\ufeffone\r\ntwo\r\n");
  AddText("m.json", R"({"audio_filepath": "a.wav", "text_filepath": "words/a.txt"}
                       {"audio_filepath": "b.wav", "text_filepath": "no.txt", "text": "three"})");
  EXPECT_EQ(Import("in/m.json"), "a one two\nb three\n");
  Fails("rm in/words/a.txt; import-data in/m.json out", "m.json:1: .*no transcript file");
}

constexpr char kLongTextGrid[] = R"(File type = "ooTextFile"
Object class = "TextGrid"

xmin = 0
xmax = 2
tiers? <exists>
size = 3
item []:
    item [1]:
        class = "IntervalTier"
        name = "Mary Ann"
        xmin = 0
        xmax = 2
        intervals: size = 2
        intervals [1]:
            xmin = 0
            xmax = 0.5
            text = ""
        intervals [2]:
            xmin = 0.5
            xmax = 2
            text = "Say ""7""!
Schön"
    item [2]:
        class = "IntervalTier"
        name = "John"
        xmin = 0
        xmax = 2
        intervals: size = 1 ! Not 2.
        intervals [1]:
            xmin=5e-1
            xmax=2
            text="yes"
    item [3]:
        class = "TextTier"
        name = "bell"
        xmin = 0
        xmax = 2
        points: size = 1
        points [1]:
            number = 1
            mark = "ding"
)";

TEST_F(CorpusFormats, ATextGridHasATierForEachSpeaker) {
  AddAudio("a.wav");
  for (int seed = 0; seed < 5; ++seed) {
    AddText("a.TextGrid", AsSavedByAnEditor(kLongTextGrid, RandomKey(seed)));
    EXPECT_EQ(Import(seed == 0 ? "in/a.TextGrid" : "in", "text spk2utt"),
              "a-00000500-00002000 yes\na-00000500-00002000-Mary_Ann Say \"7\"! Schön\n"
              "John a-00000500-00002000\nMary_Ann a-00000500-00002000-Mary_Ann\n");
  }
  EXPECT_EQ(Import("--tiers=john in", "text segments"),
            "a-00000500-00002000 yes\na-00000500-00002000 a 0.5 2\n");
  AddText("a.TextGrid", std::string(kLongTextGrid).substr(0, 500));
  Fails("import-data in out", "in/a.TextGrid: The TextGrid is cut off");
}

TEST_F(CorpusFormats, AnAlignersWordsAreJoinedUpToAPauseOrATurn) {
  AddAudio("a.wav");
  AddText("a.TextGrid", Grid({{"ann - words", "0 1 \"a\"", "1 1.5 \"sp\"", "1.5 2 \"b\"",
                               "3 4 \"c\"", "7 17 \"d\"", "18 20 \"e\"", "20 30 \"f\""},
                              {"ann - phones", "0 1 \"AH\""},
                              {"bob - words", "2 3 \"x\""}}));
  EXPECT_EQ(
      Import("in", "text | cut -d' ' -f2- | paste -sd,; cut -d' ' -f3- segments | paste -sd,"),
      "a b,x,c,d,e f\n0 2,2 3,3 4,7 17,18 30\n");
  AddText("a.TextGrid", Grid({{"phones", "0 1 \"AH\"", "1 2 \"B\""},
                              {"words", "0 1 \"a\"", "1 2 \"b\""},
                              {"sentence", "0 2 \"A, b.\""}}));
  EXPECT_EQ(Import("in"), "a-00000000-00002000 A, b.\n");
  EXPECT_EQ(Import("--tiers=phones in"), "a-00000000-00002000 AH B\n");
}

TEST_F(CorpusFormats, TiersThatMayNotBeSpeechAreAskedAbout) {
  AddAudio("a.wav");
  for (const std::string &grid :
       {Grid({{"phones", "0 1 \"AH\""}}), Grid({{"text", "0 1 \"a\""}, {"mood", "0 2 \"sad\""}}),
        Grid({{"de", "0 1 \"ja\"", "1 2 \"nein\""}, {"en", "0 1 \"yes\"", "1 2 \"no\""}})}) {
    AddText("a.TextGrid", grid);
    Fails("import-data in out", "a.TextGrid: .*tiers with text are '.*--tiers=");
  }
}

TEST_F(CorpusFormats, SubtitlesLoseTheirMarkupAndKeepTheirNumbers) {
  AddAudio("a.wav b.mp4");
  const std::string srt =
      "1\n00:00:00,000 --> 00:00:01,200 X1:0\n{\\an8}- <i>One</i> <unk>\n- R&D, 1 < 2\n\n"
      "2\n00:00:01,200 --> 00:00:01,500\n42\n3\n01:00:00,000 --> 01:00:01,000\n你好\n世界\n";
  AddText("b.en.vtt",
          "WEBVTT\nKind: captions\n\nSTYLE\n::cue { color: red }\n\nintro\n"
          "00:01.000 --> 00:02.000 align:start\n<v.loud Ann Lee>A &amp; "
          "<c.x>caf&#xe9;&rsquo;&eacute;</c></v>\n\n"
          "NOTE no\nspeech\n\n00:02.000 --> 00:03.000\n<ruby>上<rt>うえ</rt></ruby>\n");
  for (int seed = 0; seed < 5; ++seed) {
    AddText("a.srt", AsSavedByAnEditor(srt, RandomKey(seed)));
    EXPECT_EQ(Import("in", "text; grep Ann utt2spk"),
              "a-00000000-00001200 One <unk> R&D, 1 < 2\na-00001200-00001500 42\n"
              "a-03600000-03601000 你好世界\nb-00001000-00002000 A & café’é\n"
              "b-00002000-00003000 上\nb-00001000-00002000 Ann_Lee\n");
  }
  AddText("a.srt", srt + "\n4\n01:00:02,000 -> 01:00:03,000\nx\n");
  Fails("import-data in out", "in/a.srt:15: Expected 'START --> END'");
}

TEST_F(CorpusFormats, ANameBeforeACueIsItsSpeakerButASentenceKeepsItsColon) {
  AddAudio("a.wav");
  const auto import = [&](const std::vector<std::string> &cues) {
    std::string vtt = "WEBVTT\n";
    for (Index i = 0; i < Size(cues); ++i)
      vtt += "\n" + std::to_string(i + 1) + "\n00:00:0" + std::to_string(i) + ".000 --> 00:00:0" +
             std::to_string(i + 1) + ".000\n" + cues[i] + "\n";
    AddText("a.vtt", vtt);
    return Import("in", "text utt2spk | cut -d' ' -f2- | sed 's/^a-0.*/-/' | paste -sd'|'");
  };
  EXPECT_EQ(import({"Ann Lee: Note: at 10:30", "bob's iPhone: yes", "Ann Lee: Go."}),
            "Note: at 10:30|yes|Go.|Ann_Lee|bob's_iPhone|Ann_Lee\n");
  EXPECT_EQ(import({"Ann: a", "I said: b", "Bob: c", "d", "Ann: e"}),
            "a|I said: b|c|d|e|Ann|-|Bob|-|Ann\n");
  EXPECT_EQ(import({"ANN:\u00a0Go on", "and on"}), "Go on|and on|ANN|-\n");
  EXPECT_EQ(import({"Warning: hot", "and more"}), "Warning: hot|and more|-|-\n");
  EXPECT_EQ(import({"In the\nUSA: a lot", "OK: go"}), "In the USA: a lot|OK: go|-|-\n");
  EXPECT_EQ(import({"In the\nUSA: A lot", "OK: I go"}), "In the USA: A lot|OK: I go|-|-\n");
  EXPECT_EQ(import({"Yes.\nANN: I go", "on"}), "Yes. I go|on|ANN|-\n");
  EXPECT_EQ(import({"He said: go"}), "He said: go|-\n");
}

TEST_F(CorpusFormats, ScrollingCaptionsGiveEachLineOnceButARefrainStays) {
  AddAudio("a.wav");
  AddText("a.vtt",
          "WEBVTT\n\n00:00.000 --> 00:01.000\n \ngo<00:00.500><c> on</c>\n\n"
          "00:01.000 --> 00:01.010\ngo on\n \n\n00:01.010 --> 00:02.000\ngo on\nnow\n");
  EXPECT_EQ(Import("in"), "a-00000000-00001000 go on\na-00001010-00002000 now\n");
  AddText("a.vtt", "WEBVTT\n\n00:00.000 --> 00:01.000\ngo\n\n00:01.000 --> 00:02.000\ngo\n");
  EXPECT_EQ(Import("in"), "a-00000000-00001000 go\na-00001000-00002000 go\n");
}

TEST_F(CorpusFormats, StmGivesSidesAndSpeakersAndSkipsWhatIsNotScored) {
  AddAudio("sph/talk.sph");
  AddAudio("sph/call.sph", 2, 2);
  AddText("stm/all.stm",
          ";; A comment\ntalk 1 ann 0 1 <o,f0,female> the(2) (uh) { yes / yeah } <unk>\n"
          "talk 1 inter_segment_gap 1 2 <o,,unknown> ignore_time_segment_in_scoring\n"
          "call 1 bob 0 1 <unk> a\ncall B eve 0.5 1 b\n");
  const std::string expected =
      "call 0 1 0\ncall 0.5 1 1\ntalk 0 1\n<unk> a\nb\nthe uh yes <unk>\nbob\neve\nann\n";
  const std::string tables = "segments text utt2spk | cut -d' ' -f2-";
  EXPECT_EQ(Import("in", tables), expected);
  EXPECT_EQ(Import("--audio-dir=in/sph in/stm/all.stm", tables), expected);
  Fails("import-data in/stm/all.stm out", "all.stm:2 .'talk'.*--audio-dir");
}

TEST_F(CorpusFormats, AGarbledTranscriptIsReadOrRefusedByName) {
  AddAudio("a.wav");
  const std::vector<std::pair<std::string, std::string>> files = {
      {"in/a.TextGrid", kLongTextGrid},
      {"in/a.vtt", "WEBVTT\n\nid\n00:00.000 --> 00:01.000\n<v A>{\\a}b &#65;<rt>c</rt>\n"},
      {"in/a.stm", "a 1 ann 0 1 <o> { a / b } (c) d(2)\n"}};
  testing::internal::CaptureStderr();
  for (int seed = 0; seed < 900; ++seed) {
    const auto &[name, text] = files[seed % 3];
    const std::string path = scratch_.Rewrite(name, Garbled(text, RandomKey(seed)));
    EXPECT_THAT(ErrorFrom([&] { ImportData(path, "", {}); }),
                testing::AnyOf("(no error)", HasSubstr(path)));
  }
  testing::internal::GetCapturedStderr();
}

TEST_F(CorpusFormats, TimesInATxtFileAreNoWords) {
  AddAudio("a.wav b.wav c.wav");
  AddText("c.txt", "[00:00:00.000 --> 00:00:01.000]  three\n");
  AddText("a.txt", "0.500000\t1.000000\tone\n\\\t100.0\t200.0\n");
  AddText("b.txt", "1\n00:00:01,000 --> 00:00:02,000\ntwo\n");
  EXPECT_EQ(Import("in"),
            "a-00000500-00001000 one\nb-00001000-00002000 two\nc-00000000-00001000 three\n");
}

TEST_F(CorpusFormats, TwoTranscriptsOfARecordingMustAgree) {
  AddAudio("a.wav");
  AddText("a.txt", "One, two.");
  AddText("a.srt", "1\n00:00:00,000 --> 00:00:01,000\none two\n");
  EXPECT_EQ(Import("in"), "a One, two.\n");
  AddText("a.txt", "Three");
  Fails("import-data in out", "in/a.srt: in/a.txt gives other words.*--transcripts=");
  EXPECT_EQ(Import("--transcripts=.srt in"), "a-00000000-00001000 one two\n");
  Succeeds("rm in/a.srt; echo a Four >in/text");
  EXPECT_EQ(Import("in"), "a Four\n");
  EXPECT_THAT(log_, HasSubstr("different words in in/a.txt"));
}

TEST_F(CorpusFormats, UnreadTranscriptsAreAnErrorThatNamesThem) {
  AddAudio("a.wav b.wav");
  AddText("README.txt", "a.wav is a dog barking");
  AddText("meta.csv", "filename,category\na.wav,dog\n");
  AddText("a.json", R"({"rate": 8000})");
  EXPECT_EQ(Import("in", "utt2spk; test ! -e text"), "a a\nb b\n");
  const std::vector<std::pair<std::string, std::string>> files = {
      {"b.eaf", "<ANNOTATION_DOCUMENT/>"},
      {"b.json", R"({"text": "x"})"},
      {"b.docx", "PK"},
      {"b.said", "one two"},
      {"notes.csv", "b.wav,one two\n"},
      {"c.txt", "x"},
      {"c.srt", "1\n00:00:00,000 --> 00:00:01,000\nx\n"},
      {"all.csv", "b.wav,one two\n"},
      {"all.data", "( b \"one two\" )\n"},
      {"transcripts.xlsx", "PK"}};
  for (const auto &[name, text] : files) {
    AddText(name, text);
    Fails("import-data in out", "not read from 1 file: in/" + name);
    Succeeds("import-data --transcripts=none in out; rm in/" + name);
  }
  AddText("a.txt", "x");
  AddText("b.txt", "y");
  AddText("c.txt", "z");
  Fails("import-data in out", "not read from 1 file: in/c.txt");
  EXPECT_EQ(Import("--skip-bad-rows in"), "a x\nb y\n");
}

TEST_F(CorpusFormats, SeveralManifestsInAFolderAreNotMerged) {
  AddAudio("clips/a.wav clips/b.wav");
  AddText("train.tsv", "path\tsentence\na.wav\tx\n");
  EXPECT_EQ(Import("in"), "a x\n");
  AddText("data.list", R"({"key": "u", "wav": "b.wav", "txt": "y"})");
  Fails("import-data in out", "several manifests.*in/data.list, in/train.tsv");
  AddText("validated.tsv", "path\tsentence\na.wav\tx\nb.wav\tz\n");
  EXPECT_EQ(Import("in"), "a x\nb z\n");
}

TEST_F(CorpusFormats, ImportingAgainWorksAndNeverReplacesTheSource) {
  AddAudio("a.wav");
  for (const std::string destination : {"in/data", "in"}) {
    for (const std::string words : {"one two", "three"}) {
      AddText("a.txt", words);
      EXPECT_EQ(Succeeds("import-data in " + destination + "; cat " + destination + "/text"),
                "a " + words + "\n");
    }
  }
  Fails("rm -r in/a.txt in/data; import-data in in", "data directory already");
  Succeeds("rm in/wav.scp in/normalization.conf");
  AddText("text", "a.wav Typed\n");
  Fails("import-data in in", "in/text is part of the source");
  Fails("import-data in/text in/", "in/text is part of the source");
  EXPECT_EQ(scratch_.Read("in/text"), "a.wav Typed\n");
}

}  // namespace
}  // namespace jebena
