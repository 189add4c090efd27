#include "base/run_tool.h"
#include "recognizer/calibrate.h"

constexpr char kUsage[] =
    R"(Decodes a dev set, and writes the option that makes confidences match how often words are right.
Give it the options that you decode with.
Usage: asr-calibrate [options] <model> <data-dir> <config-out>
 e.g.: asr-calibrate --graph=commands parakeet.safetensors data/dev calibration.conf)";

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, kUsage, [](jebena::CommandLine &command_line) {
    jebena::RecognizerOptions options;
    jebena::DataDirOptions data_options;
    options.Register(&command_line);
    data_options.Register(&command_line);
    const auto [model_path, data_path, output_name] = command_line.Parse<3>();
    jebena::Calibrate(model_path, data_path, output_name, options, data_options);
  });
}
