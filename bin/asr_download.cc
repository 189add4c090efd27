#include "base/output.h"
#include "base/run_tool.h"
#include "interop/download/download_model.h"

namespace jebena {
namespace {

constexpr char kUsage[] =
    R"(Downloads a published model from Hugging Face, checks it, and writes it as one model file.
Run again, it goes on from where it stopped. HF_ENDPOINT names a mirror, and HF_TOKEN a token.
Usage: asr-download [options] <name> <model>
 e.g.: asr-download --precision=int8 parakeet-tdt-0.6b-v3 parakeet.safetensors
       asr-download --list)";

void Run(CommandLine &command_line) {
  DownloadOptions options;
  options.Register(&command_line);
  bool lists = false;
  command_line.Register("list", &lists, "Print the models that can be downloaded");
  const std::vector<std::string> arguments = command_line.ParseBetween(0, 2);

  if (lists) {
    Output output("-");
    output.Write(ListPublishedModels());
    return output.Close();
  }
  if (arguments.size() != 2)
    JEBENA_ERROR << "Give a model's name and the file to write. --list shows the names, and --help "
                    "an example.";
  DownloadModel(FindPublishedModel(arguments[0]), Hub::FromEnvironment(), arguments[1], options);
}

}  // namespace
}  // namespace jebena

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, jebena::kUsage, jebena::Run);
}
