// Data directories: whatever fix-data-dir accepts must then be valid and readable.
#include <algorithm>

#include "base/error.h"
#include "base/strings.h"
#include "data/check/check_tables.h"
#include "data/check/validate.h"
#include "data/dir/data_dir.h"
#include "data/dir/rearrange.h"
#include "fuzz/harness.h"

namespace jebena {

// Files are separated by form feeds, and come in the order of TableKind::All().
std::vector<std::string> Seeds() {
  return {"a a.wav\nb b.wav\f\f\fa one\nb\n\fa x\nb y\n\fa 1.5\nb 2\n",
          "r r.wav\ns s.wav\fa r 0 1 A\nb s 0.5 -1\nb s 1 2\fa f:1\nb f:2\fa 上 [x]\nb\fa x\nb "
          "y\f\fa 3\nb 4"
          "\f\f\f\f\fr 3\ns 4\fr f A\fx a\ny b\fx f\ny m\f\fx c:1\ny c:2"};
}

void Fuzz(const std::string &bytes) {
  const Scratch dir;
  const std::vector<std::string> files = Split(bytes, '\f');
  for (Index i = 0; i < std::min(Size(files), Size(TableKind::All())); ++i) {
    if (!files[i].empty()) dir.Write(TableKind::All()[i].name, files[i]);
  }
  Accepts([&] { DataDir::Read(dir.Path(), Transcripts::kRequired); });
  const CheckOptions options{"tables"};
  Output report("/dev/null");
  Accepts([&] { ValidateDataDir(dir.Path(), options, 1, &report); });
  FixDataDir(dir.Path(), options, &report);
  MustSucceed([&] {
    ValidateDataDir(dir.Path(), options, 1, &report);
    const DataTables data = ReadValidTables(dir.Path());
    const Index count = data.Count(Subject::kUtterance);
    JEBENA_CHECK_EQ(Size(DataDir::Read(dir.Path(), Transcripts::kIgnored).utterances), count);
    const auto parts = SplitData(data, data.Count(Subject::kSpeaker), Subject::kSpeaker);
    JEBENA_CHECK_EQ(CombineData(parts).Count(Subject::kUtterance), count);
  });
}

}  // namespace jebena
