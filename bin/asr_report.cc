#include "base/run_tool.h"
#include "report/report.h"

constexpr char kUsage[] =
    R"(Writes one self-contained HTML page about an experiment, finished or not: its training curves,
and for each decoded set the error rate, the worst utterances and the commonest confusions.
Usage: asr-report [options] <exp-dir> [<html-out>]
 e.g.: asr-report exp  # Writes exp/report.html.)";

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, kUsage, [](jebena::CommandLine &command_line) {
    jebena::ReportOptions options;
    options.Register(&command_line);
    const std::vector<std::string> paths = command_line.ParseBetween(1, 2);
    jebena::WriteReport(paths[0], options, paths.size() == 2 ? paths[1] : "");
  });
}
