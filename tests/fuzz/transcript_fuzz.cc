// Transcripts in a folder of audio, such as TextGrids and subtitles. The first byte picks the
// file's name. Whatever is imported must be a sound data directory.
#include <array>

#include "base/error.h"
#include "data/check/check_tables.h"
#include "data/import/import_data.h"
#include "fuzz/harness.h"

namespace jebena {

namespace {

struct Sample {
  const char *name, *text;
};

constexpr std::array<Sample, 10> kSamples = {{
    {"a.TextGrid",
     "File type = \"ooTextFile\"\n\"TextGrid\" 0 2 <exists> 3 ! tiers\n"
     "\"IntervalTier\" \"Ann - words\" 0 2 2 0 1 \"a \"\"b\"\"\" 1 2 \"c\nd\"\n"
     "\"IntervalTier\" \"Bob\" 0 2 1 0 1 \"e\"\n\"TextTier\" \"bell\" 0 2 1 1 \"f\"\n"},
    {"a.srt", "1\n00:00:00,000 --> 00:00:01,000\n{\\an8}- <i>a</i>\nb\n\n2\n0:01,5 --> 0:02\nb\n"},
    {"a.en.vtt",
     "WEBVTT\n\nNOTE x\n\nid\n00:00.000 --> 00:01.000 line:0\n<v Ann>a<00:00.500><c> &#x41;&amp;"
     "<ruby>b<rt>c</rt></ruby>\n"},
    {"a.stm", ";; x\na A ann 0 1 <o,f0> { a / @ } (uh) the(2)\n"},
    {"a.txt", "0 16000 A b.\n16000 20000 c\n"},
    {"a.txt", "0.5\t1,5\ta\n\\\t1.0\t2.0\n"},
    {"text", "a.wav b c\n./a\td\n"},
    {"1_2.trans.tsv", "a\t1\tone\n"},
    {"all.trn", "<s> b </s> (a)\n"},
    {"other.json", "{\"a.wav\": \"b c\"}"},
}};

}  // namespace

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds;
  seeds.reserve(kSamples.size());
  for (const Sample &sample : kSamples)
    seeds.push_back(static_cast<char>(seeds.size()) + std::string(sample.text));
  return seeds;
}

void Fuzz(const std::string &bytes) {
  if (bytes.empty()) return;
  static const std::string audio = ReadFixtures({"digits/a.wav"})[0];
  const Scratch dir;
  dir.Write("in/a.wav", audio);
  dir.Write(std::string("in/") + kSamples[(bytes[0] & 0xff) % kSamples.size()].name,
            bytes.substr(1));
  ImportOptions options;
  options.skip_bad_rows = bytes.size() % 2 == 0;
  const DataTables data = ImportData(dir.Path("in"), dir.Path("data"), options);
  MustSucceed([&] {
    data.Write(dir.Path("data"));
    const DataTables written = ReadValidTables(dir.Path("data"));
    for (const auto &[name, table] : data.tables)
      JEBENA_CHECK(written.Find(name)->ToSortedText() == table.ToSortedText()) << name;
  });
}

}  // namespace jebena
