// Tables and JSON manifests: whatever is imported must be a sound data directory.
#include <fmt/format.h>

#include "base/error.h"
#include "base/strings.h"
#include "data/check/check_tables.h"
#include "data/import/import_data.h"
#include "fuzz/harness.h"

namespace jebena {

namespace {

constexpr char kTable[] =
    "Title\n\nFile;Start (ms);End;Channel;Speaker;Text\na.wav;1500;00:00:02,5;B;Ann Lee;\"A "
    "\"\"b\"\"\n;c\"\n";
constexpr char kRecording[] =
    R"({"id":"r","duration":9,"sources":[{"type":"file","channels":[0,1],"source":"a.wav"}],)"
    R"("transforms":[{"name":"Resample"}]})";
constexpr char kSupervision[] =
    R"({"id":"u","recording_id":"r","start":1,"duration":2,"channel":[1],"text":"Hi","speaker":"s"})";

}  // namespace

std::vector<std::string> Seeds() {
  return {kTable,
          "client_id\tpath\tsentence\tid\nx\ta\t\"It’s 3.5 [noise], ΟΣ 上，下\tu\n",
          R"({"audio_filepath":"a.wav","offset":1,"duration":2.5,"text":"e\u0301\n"})",
          "a|1 x|one x\nb/a.wav|\"y|\"y\n",
          R"({"u":{"wav":{"file":"{data_root}/a.wav","start":1,"stop":9},"length":1,"wrd":"x"}})",
          R"({"key":"u","wav":"a.wav","text_filepath":"recordings"})",
          kRecording,
          kSupervision,
          fmt::format(R"([{{"id":"c","start":0,"duration":5,"recording":{},"supervisions":[{}]}}])",
                      kRecording, kSupervision)};
}

void Fuzz(const std::string &bytes) {
  const Scratch dir;
  dir.Write("a.wav", "");
  dir.Write("b/a.wav", "");
  ImportOptions options;
  options.audio_dir = dir.Path();
  options.recordings = dir.Write("recordings", kRecording);
  options.skip_bad_rows = true;
  if (bytes.size() % 2 == 0) options.normalizer = {"nfkc", "lower", "remove", "remove"};
  const DataTables data = ImportData(dir.Write("manifest", bytes), dir.Path("data"), options);
  MustSucceed([&] {
    data.Write(dir.Path("data"));
    const DataTables written = ReadValidTables(dir.Path("data"));
    for (const auto &[name, table] : data.tables)
      JEBENA_CHECK(written.Find(name)->ToSortedText() == table.ToSortedText()) << name;
  });
}

}  // namespace jebena
