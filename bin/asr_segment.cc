#include "base/run_tool.h"
#include "base/shell_command.h"
#include "segment/segment_corpus.h"

constexpr char kUsage[] =
    R"(Cuts long recordings into utterances for training, at pauses. Where a recording has a loose
transcript, it keeps the stretches in which text and speech agree. Where it has none, the model
labels it, and doubtful stretches are left out. The source is a data directory, or anything that
import-data takes. The same command run again resumes.
Usage: asr-segment [options] <model> <source> <data-dir>
 e.g.: asr-segment parakeet.safetensors lectures data/lectures)";

int main(int argc, char *argv[]) {
  jebena::PipeOptions::Global().allow = false;  // The source may be a stranger's.
  return jebena::RunTool(argc, argv, kUsage, [](jebena::CommandLine &command_line) {
    jebena::SegmentOptions options;
    options.Register(&command_line);
    const auto [model_path, source, path] = command_line.Parse<3>();
    jebena::Output report("-");
    jebena::SegmentCorpus(model_path, source, path, options, &report);
  });
}
