#include "base/run_tool.h"
#include "train/replay.h"
#include "train/train_model.h"

constexpr char kUsage[] =
    R"(Trains a recogniser, and writes EXP/final.safetensors. The same command run again resumes.
The defaults shown are icefall's for a medium model; those used follow --size, and the corpus.
With --teacher, the sets need no text, and a <lang-dir> that does not exist is made.
Usage: asr-train [options] <train-dir> <dev-dir> <lang-dir> <exp-dir>
   or: asr-train --replay=<exp-dir>/failed-step-N.safetensors
 e.g.: asr-train --num-epochs=20 data/train data/dev data/lang exp)";

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, kUsage, [](jebena::CommandLine &command_line) {
    jebena::TrainOptions options;
    jebena::RunOptions run;
    run.Register(&command_line);
    options.Register(&command_line);
    const std::vector<std::string> paths = command_line.ParseBetween(0, 4);
    const jebena::GivenOptions given(command_line.GivenAsConfigText());
    if (!options.replay.empty()) return jebena::ReplayStep(options.replay, given);
    command_line.CheckCount(paths, 4, 4);
    jebena::TrainModel({paths[0], paths[1], paths[2], paths[3]}, given, run);
  });
}
