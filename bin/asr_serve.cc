#include "base/run_tool.h"
#include "serve/server.h"

constexpr char kUsage[] =
    R"(Serves a model over HTTP: OpenAI's /v1/audio/transcriptions for files, sherpa-onnx's WebSocket
protocol for live audio, and a page for both at /. SIGTERM stops it once its clients are served.
Usage: asr-serve [options] <model>
 e.g.: asr-serve exp/final.safetensors
       curl -F file=@talk.wav http://localhost:8000/v1/audio/transcriptions
       asr-serve --host=0.0.0.0 --api-key-file=key.txt exp/final.safetensors)";

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, kUsage, [](jebena::CommandLine &command_line) {
    jebena::ServeOptions options;
    options.Register(&command_line);
    const auto [model] = command_line.Parse<1>();
    jebena::Serve(model, options);
  });
}
