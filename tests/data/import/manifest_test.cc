#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/strings.h"
#include "data/import/read_corpus.h"
#include "support/run_tool.h"
#include "support/saved_text.h"
#include "support/scratch.h"

namespace jebena {
namespace {

using testing::HasSubstr;

const Scratch &ManifestScratch() {
  static const Scratch scratch;
  return scratch;
}

// An "audio|text|speaker|id|segment" line for each entry.
std::string Entries(const std::string &bytes, const std::string &columns = "") {
  ImportOptions options;
  options.columns = columns;
  SourceFile file(ManifestScratch().Rewrite("m", bytes));
  SourceCorpus manifest(file.Path(), "", options);
  ReadEntries(&file, &manifest);
  std::vector<std::string> lines;
  for (const ManifestEntry &entry : manifest.entries)
    lines.push_back(Join({entry.audio, entry.text.value_or("(none)"), entry.speaker, entry.id,
                          entry.segment ? entry.segment->ToText() : ""},
                         "|"));
  return Join(lines, "\n");
}

std::string Refusal(const std::string &bytes, const std::string &columns = "") {
  const std::string message = ErrorFrom([&] { Entries(bytes, columns); });
  const std::string folder = ManifestScratch().Path("");
  return StartsWith(message, folder) ? message.substr(folder.size()) : message;
}

TEST(CsvManifest, FindsTheHeaderAndItsDelimiter) {
  for (const char *table :
       {"path,text\na b.wav,\"x, \"\"y\"\"\"\n",
        "sep=;\nAudio\n;;\n\n File Name ;Notes; TRANSCRIPT\n;;\na b.wav;n;x, \"y\"\n",
        "[2024] List\nsentence|wav_filename\nx, \"y\"|a b.wav\nsentence|wav_filename\n",
        "\tpath\tsentence\n\ta b.wav\t\"x, \"\"y\"\"\"\t\n"})
    EXPECT_EQ(Entries(table), "a b.wav|x, \"y\"|||") << table;
  EXPECT_EQ(Entries("Clip,Gesagt,text,speaker\na,b,c,d\n", "audio=clip,text=GESAGT,speaker="),
            "a|b|||");
  EXPECT_EQ(Entries("path,notes\na,b\n", "text="), "a|(none)|||");
}

TEST(CsvManifest, TakesCommonVoicesUnescapedQuotationMarksAsText) {
  EXPECT_EQ(Entries("client_id\tpath\tsentence\tup_votes\tage\nx\ta\t\"Go,\" he "
                    "said\t2\t\ny\tb\t\"Why\t2\nz\tc\tnot?\"\t2\t\n",
                    ""),
            "a|\"Go,\" he said|x||\nb|\"Why|y||\nc|not?\"|z||");
}

TEST(CsvManifest, KeepsACellOfSeveralLinesOfProse) {
  EXPECT_EQ(Entries("path,text\na.wav,\"Hi\n1,000 men\"\nb,\"Hi\nwell, so\"\n"),
            "a.wav|Hi\n1,000 men|||\nb|Hi\nwell, so|||");
  EXPECT_EQ(Entries("text,path\n\"Hi, you\nthere\",a.wav\n"), "a.wav|Hi, you\nthere|||");
}

TEST(CsvManifest, ReadsTimesAndChannels) {
  EXPECT_EQ(Entries("path;text;Start "
                    "(s);End;Channel\na;;1,500;01:02:03.25;B\na;;1:30;-1;0\na;;;;right\na;;;;\n"),
            "a||||1.5 3723.25 1\na||||90 -1 0\na||||0 -1 1\na||||");
  EXPECT_EQ(Entries("path,text,start_ms,duration_ms\na,,1500,250\n"), "a||||1.5 1.75");
  EXPECT_EQ(Entries("path,text,begin,end\na,,\"0,250\",\"00:00:01,500\"\n"), "a||||0.25 1.5");
}

TEST(CsvManifest, NamesTheLineAndCauseOfWhatIsAmbiguous) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"path,text\na,\"two\nlines\"\nb,one, two\n", "m:4: The row has 3 cells"},
      {"path,text\na,\"open\nb,\"x\"\n", "m:2: A cell opens with a quotation mark"},
      {"path,text\na.wav,\"Hi\nb.wav,fine\nc.wav,so\"\n",
       "m:2: A cell opens with a quotation mark and runs on over 'b.wav,fine'"},
      {"text,path\n\"Hi, you,a.wav\nso\",b.wav\n", "looks like a row"},
      {"path,text\na,\"Hi\nb,so\"\n", "looks like a row"},
      {"path,text\na\n", "m:2: The row ends before its column 'text'"},
      {"path,text\n,x\n", "m:2: No audio file"},
      {"path,text,start\na,,\"1,500\"\n", "may mark thousands"},
      {"path,text,start\na,,1:75\n", "Expected a time"},
      {"path,text,start\na,,nan\n", "Expected a time"},
      {"path,text,start,end\na,,2,1\n", "from 2 to 1 s"},
      {"path,text,channel\na,,both\n", "The channel must be"},
      {"path,text,sentence\na,b,c\n", "m:1: Both 'text' and 'sentence'"},
      {"path,said\na,b\n", "--columns=text="},
      {"clip,text\na,b\n", "--columns=audio="},
      {"a.wav,hello\n", "no header"}};
  for (const auto &[table, message] : cases) EXPECT_THAT(Refusal(table), HasSubstr(message));
  EXPECT_THAT(Refusal("path,text\na,b\n", "speaker=who"), HasSubstr("is the speaker"));
  EXPECT_THAT(Refusal("path,text\na,b\n", "voice"), HasSubstr("FIELD=HEADER"));
}

TEST(CsvManifest, ReadsBackAnyCellsHoweverTheyAreSaved) {
  const std::vector<std::string> parts = {"a",  "上", "😀",  " ",  ",", ";",
                                          "\t", "|",  "\"", "\n", "'"};
  for (int seed = 0; seed < 500; ++seed) {
    const RandomKey key(seed);
    const char delimiter = ",;\t|"[key.Below(4, 0)];
    std::string table = fmt::format("Path{:c}Text{:c}Notes\n", delimiter, delimiter);
    std::vector<std::string> expected;
    for (int row = 0; row < 3; ++row) {
      std::string text = "x", quoted = "x";
      for (int i = 0; i < 6; ++i) {
        const std::string &part = parts[key.With(row).Below(Size(parts), i)];
        // With tabs or bars, that would look like a lone quotation mark.
        if (part == "\n" && text.find_first_of("\t|") != std::string::npos) continue;
        text += part;
        quoted += part == "\"" ? part + part : part;
      }
      const bool needs_quotes = text.find_first_of({delimiter, '"', '\n'}) != std::string::npos;
      table += fmt::format("{}.wav{:c}", row, delimiter) +
               (needs_quotes ? "\"" + quoted + "\"" : text) + delimiter + "n\n";
      expected.push_back(fmt::format("{}.wav|", row) + std::string(Trim(text)) + "|||");
    }
    EXPECT_EQ(Entries(AsSavedByAnEditor(table, key.With("editor"))), Join(expected, "\n")) << table;
  }
}

constexpr char kNemo[] =
    R"({"audio_filepath": "a.wav", "duration": 3.5, "text": "\u4e0a \"}\\", "words": [{}]}
{"audio_filepath": "b.wav", "offset": 1e1, "duration": 0.5, "speaker": 7}
)";

std::string Cut(const std::string &sources, const std::string &channel,
                const std::string &more = "") {
  return R"({"id": "c", "start": 2, "duration": 5, "channel": 0, "type": "MonoCut",
    "supervisions": [{"id": "u", "start": 0.5, "duration": 1, "text": "hi", "speaker": "s", "channel": )" +
         channel + R"(}], "recording": {"id": "r", "duration": 9, "sources": [)" + sources + "]" +
         more + "}}";
}

constexpr char kStereo[] = R"({"type": "file", "channels": [0, 1], "source": "2.wav"})";

TEST(JsonManifest, ReadsNemosLinesOrAList) {
  const std::string expected = "a.wav|上 \"}\\|||\nb.wav|(none)|7||10 10.5";
  for (int seed = 0; seed < 20; ++seed)
    EXPECT_EQ(Entries(AsSavedByAnEditor(kNemo, RandomKey(seed))), expected);
  EXPECT_EQ(Entries("[\n" + Join(Split(Trim(kNemo), '\n'), ",\n") + "\n]"), expected);
  EXPECT_EQ(Entries(R"({"clip": "a", "said": "b"})", "audio=clip,text=said"), "a|b|||");
}

TEST(JsonManifest, FindsTheFileAndChannelOfLhotsesCuts) {
  EXPECT_EQ(Entries(Cut(kStereo, "1")), "2.wav|hi|s|u|2.5 3.5 1");
  EXPECT_EQ(Entries(Cut(kStereo, "[0, 1]", R"(, "transforms": [{"name": "Resample"}])")),
            "2.wav|hi|s|u|2.5 3.5");
  const std::string two_files =
      std::string(kStereo) + R"(, {"type": "file", "channels": [2], "source": "1.wav"})";
  EXPECT_EQ(Entries(Cut(two_files, "2")), "1.wav|hi|s|u|2.5 3.5");
  EXPECT_THAT(Refusal(Cut(two_files, "[1, 2]")), HasSubstr("No one file"));
}

TEST(JsonManifest, LeavesOutLhotsesFieldsButDoesNotRenameThem) {
  EXPECT_EQ(Entries(Cut(kStereo, "1"), "speaker="), "2.wav|hi||u|2.5 3.5 1");
  EXPECT_EQ(Entries(Cut(kStereo, "1"), "text=,id="), "2.wav|(none)|s||2.5 3.5 1");
  EXPECT_THAT(Refusal(Cut(kStereo, "1"), "text=said"), HasSubstr("m:1: This is Lhotse's"));
  EXPECT_EQ(Entries(R"({"path": "a", "recording_id": "r", "start": 1})", "id="), "a|(none)|||1 -1");
}

TEST(JsonManifest, RefusesWhatItCannotReproduce) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {Cut(R"({"type": "command", "channels": [0], "source": "touch x"})", "0"), "type 'command'"},
      {Cut(kStereo, "0", R"(, "transforms": [{"name": "Speed"}])"), "transform 'Speed'"},
      {R"({"id": "m", "type": "MixedCut", "tracks": []})", "before mixing"},
      {R"({"audio_filepath": ["a", "b"]})", "must be a string"},
      {std::string(kNemo) + R"({"audio_filepath": "c)", "m:3: The object"},
      {"[" + std::string(kNemo), "truncated"},
      {"{'audio_filepath': 'a'}", "m:1: The object is not valid JSON"},
      {"{\"a\":" + std::string(100000, '['), "nested more than 64 deep"}};
  for (const auto &[text, message] : cases) EXPECT_THAT(Refusal(text), HasSubstr(message));
}

TEST(JsonManifest, ReadsWeNetsKeysUnlessUsualOnesAreThere) {
  EXPECT_EQ(Entries(R"({"key": "u", "wav": "a.wav", "txt": "你好", "start": 1.5, "end": 2})"),
            "a.wav|你好||u|1.5 2");
  EXPECT_EQ(Entries(R"({"id": "u", "key": "C", "wav": "a", "normalized_text": "x", "text": "y"})"),
            "a|y||u|");
  EXPECT_EQ(Entries(R"({"audio_filepath": "a", "normalized_text": "x"})"), "a|x|||");
  EXPECT_THAT(Refusal("shards/shards_000000000.tar\n"), HasSubstr("lists shards"));
}

TEST(JsonManifest, NamesAKeyThatMayHoldUnreadTranscripts) {
  for (const char *rest : {R"("pred_text": "yes")", R"("said": "go on")", R"("said": "你好")",
                           R"("segments": [{"text": "x"}])"}) {
    const std::string line = R"({"audio_filepath": "a", )" + std::string(rest) + "}";
    EXPECT_THAT(Refusal(line), HasSubstr("m:1: No key is known to be the transcript's")) << rest;
    EXPECT_EQ(Entries(line, "text="), "a|(none)|||");
  }
  EXPECT_EQ(Entries(R"({"audio_filepath": "a", "label": "dog", "rttm": "my files/a b"})"),
            "a|(none)|||");
}

constexpr char kSpeechBrain[] = R"({
  "u\u00e9": {
    "wav": "{data_root}/a.wav", "length": 2.6, "spk_id": "s", "words": "a }"
  },
  "v": {"wav": {"file": "b.wav", "start": 8000, "stop": 16000}, "wrd": "b"}
})";

TEST(JsonManifest, ReadsSpeechBrainsObjectOfUtterances) {
  for (int seed = 0; seed < 20; ++seed) {
    EXPECT_EQ(Entries(AsSavedByAnEditor(kSpeechBrain, RandomKey(seed))),
              "{data_root}/a.wav|a }|s|ué|\nb.wav|b||v|8000 16000");
  }
  EXPECT_THAT(Refusal(R"({"u": {"wav": "a"},)"), HasSubstr("truncated"));
  EXPECT_THAT(Refusal(R"({"u": {"wav": {"files": ["a", "b"]}}})"), HasSubstr("must be one file"));
  EXPECT_EQ(Entries(R"({"about": {"path": "x"}, "wav": "a", "text": "b"})"), "a|b|||");
}

TEST(LjSpeech, TakesTheNormalisedTextAndTellsItFromASpeaker) {
  EXPECT_EQ(Entries("a|1, \"2|one, \"two\nb|\"Stop\"|\"Stop\"\nc|as is|\n"),
            "a|one, \"two|||\nb|\"Stop\"|||\nc|as is|||");
  EXPECT_EQ(Entries("a|1|one\nb|1|one\nc|2|two\n"), "a|one|||\nb|one|||\nc|two|||");
  EXPECT_EQ(Entries("wavs/a b.wav|x y\n"), "wavs/a b.wav|x y|||");
  EXPECT_EQ(Entries("a|x y|0\nb|z|1\n"), "a|x y|0||\nb|z|1||");
  EXPECT_EQ(Entries("a|x y|ann\nb|z|ann\n"), "a|x y|ann||\nb|z|ann||");
  EXPECT_EQ(Entries("a|ann|x y\nb|ann|z\n"), "a|x y|ann||\nb|z|ann||");
  EXPECT_EQ(Entries("a|1 x|one x|2.5\n"), "a|one x|||");
  EXPECT_THAT(Refusal("a|ann|EN|x y\n"), HasSubstr("m:1: Expected NAME|text"));
  EXPECT_THAT(Refusal("a|x\nb|y | z\n"), HasSubstr("m:2: Expected NAME|text"));
}

TEST(Manifests, WhenGarbledAreReadOrRefusedByName) {
  const std::vector<std::string> manifests = {kNemo, Cut(kStereo, "[1]"), kSpeechBrain,
                                              "a|1|one\nb|2|two\n",
                                              "path,text,start,end\na,\"b\nc\",1,0:02\n"};
  for (int seed = 0; seed < 1500; ++seed) {
    const std::string bytes = Garbled(manifests[seed % 5], RandomKey(seed));
    EXPECT_THAT(Refusal(bytes), testing::ContainsRegex("^(\\(no error\\)|m[: ])")) << bytes;
  }
}

}  // namespace
}  // namespace jebena
