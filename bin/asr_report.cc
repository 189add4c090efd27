#include "base/run_tool.h"
#include "report/report.h"

constexpr char kUsage[] =
    R"(Writes one self-contained HTML page about experiments, finished or not: their settings, training
curves, error rates by set and by speaker, worst utterances and commonest confusions.
Given several, it tests each against the first on the sets that they share.
Usage: asr-report [options] <exp-dir> [<html-out>]
   or: asr-report [options] --output=<html-out> <exp-dir>...
 e.g.: asr-report exp  # Writes exp/report.html.
       asr-report --output=comparison.html exp/baseline exp/larger)";

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, kUsage, [](jebena::CommandLine &command_line) {
    jebena::ReportOptions options;
    options.Register(&command_line);
    const std::vector<std::string> arguments = command_line.ParseAtLeast(1);
    jebena::WriteReport(arguments, options);
  });
}
