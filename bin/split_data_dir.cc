#include "base/run_tool.h"
#include "base/strings.h"
#include "data/check/check_tables.h"
#include "data/dir/rearrange.h"

namespace jebena {
namespace {

constexpr char kUsage[] =
    R"(Splits a data directory by speaker into parts of about equal length: <out-dir>/1, 2 and so on.
Usage: split-data-dir [options] <data-dir> <num-parts> [<out-dir>]
 e.g.: split-data-dir data/train 8    (into data/train/split8))";

void Run(CommandLine &command_line) {
  bool per_utterance = false;
  command_line.Register("per-utt", &per_utterance, "Let a speaker be in several parts");
  const std::vector<std::string> arguments = command_line.ParseBetween(2, 3);
  const Index num_parts = ParseNumber<Index>(arguments[1]).value_or(0);
  if (num_parts < 1)
    JEBENA_ERROR << "The number of parts must be 1 or more, but is " << Quoted(arguments[1]) << ".";
  const DataTables data = ReadValidTables(arguments[0]);
  const std::string out = Size(arguments) == 3 ? arguments[2]
                                               : data.path + "/split" + NumberToText(num_parts) +
                                                     (per_utterance ? "utt" : "");
  const std::vector<DataTables> parts =
      SplitData(data, num_parts, per_utterance ? Subject::kUtterance : Subject::kSpeaker);
  const auto path_of = [&](Index part) { return out + "/" + NumberToText(part + 1); };
  for (Index i = 0; i < num_parts; ++i) CheckSparesSources(path_of(i), {data.path});
  for (Index i = 0; i < num_parts; ++i) WriteAndLog(parts[i], path_of(i));
}

}  // namespace
}  // namespace jebena

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, jebena::kUsage, jebena::Run);
}
