#include "base/run_tool.h"
#include "recognizer/align/align_files.h"

constexpr char kUsage[] =
    R"(Finds when each word of a transcript is spoken, in audio of any length. The transcript may be
prose or subtitles. By default it writes CTM lines of "RECORDING CHANNEL START DURATION WORD SCORE".
Usage: asr-align [options] <model> <audio> <text-file> [<output>]
       asr-align [options] <model> <data-dir> [<output>]
 e.g.: asr-align parakeet.safetensors chapter1.mp3 chapter1.txt chapter1.srt
       asr-align exp/final.safetensors data/test exp/test.ctm)";

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, kUsage, [](jebena::CommandLine &command_line) {
    jebena::AlignmentOptions options;
    options.Register(&command_line);
    const std::vector<std::string> arguments = command_line.ParseBetween(2, 4);
    jebena::AlignFiles(arguments[0], {arguments.begin() + 1, arguments.end()}, options);
  });
}
