#include "base/run_tool.h"
#include "interop/onnx/export_onnx.h"

constexpr char kUsage[] =
    R"(Writes a model as the ONNX files that sherpa-onnx loads; a causal model, for streaming.
A transducer gives encoder.onnx, decoder.onnx, joiner.onnx and tokens.txt; CTC, model.onnx and tokens.txt.
Usage: asr-export-onnx [options] <model> <dir>
 e.g.: asr-export-onnx exp/final.safetensors onnx
       asr-export-onnx --head=ctc --chunk-seconds=0.64 exp/causal/final.safetensors onnx)";

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, kUsage, [](jebena::CommandLine &command_line) {
    jebena::OnnxExportOptions options;
    options.Register(&command_line);
    const auto [model_path, dir] = command_line.Parse<2>();
    jebena::ExportOnnx(model_path, dir, options);
  });
}
