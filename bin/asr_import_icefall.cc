#include "base/run_tool.h"
#include "interop/icefall/import_icefall.h"

constexpr char kUsage[] =
    R"(Makes a model file from a checkpoint of icefall's Zipformer, executing nothing in it.
A tokens.txt can stand in for the BPE model, if the result is only to decode.
Usage: asr-import-icefall [options] <checkpoint> <bpe-model> <model>
 e.g.: asr-import-icefall exp/pretrained.pt data/lang_bpe_500/bpe.model model.safetensors
       asr-import-icefall --weights=model_avg --avg=9 exp/epoch-30.pt tokens.txt model.safetensors)";

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, kUsage, [](jebena::CommandLine &command_line) {
    jebena::IcefallImportOptions options;
    options.Register(&command_line);
    const auto [checkpoint, tokenizer, path] = command_line.Parse<3>();

    const jebena::Model model =
        jebena::ImportIcefall(checkpoint, tokenizer, options, jebena::CpuDevice());
    model.Save(path);
    JEBENA_LOG << "Wrote " << path << ", with " << model.network.NumParameters() << " parameters.";
  });
}
