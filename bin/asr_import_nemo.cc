#include "base/run_tool.h"
#include "interop/nemo/import_nemo.h"

constexpr char kUsage[] =
    R"(Makes a model file from one of NVIDIA's Parakeet models, executing nothing in it.
The source is a folder in Transformers' layout, or a .nemo file.
Usage: asr-import-nemo [options] <source> <model>
 e.g.: asr-import-nemo parakeet-tdt-0.6b-v3/ parakeet.safetensors
       asr-import-nemo --precision=int8 parakeet-tdt_ctc-110m.nemo parakeet.safetensors)";

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, kUsage, [](jebena::CommandLine &command_line) {
    jebena::NemoImportOptions options;
    options.Register(&command_line);
    const auto [source, model] = command_line.Parse<2>();
    jebena::ImportNemoToFile(source, model, options);
  });
}
