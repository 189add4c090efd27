#include "base/output.h"
#include "base/run_tool.h"
#include "model/description.h"

namespace jebena {
namespace {

constexpr char kUsage[] = R"(Checks a model file and describes it.
Usage: asr-info [options] <model>
 e.g.: asr-info exp/final.safetensors)";

void Run(CommandLine &command_line) {
  bool list_tensors = false;
  command_line.Register("tensors", &list_tensors, "Also list every parameter with its shape");
  const auto [model_path] = command_line.Parse<1>();

  const std::string text =
      DescribeModel(Model::LoadForInference(model_path, {"cpu"}), list_tensors);
  Output output("-");
  output.Write(text);
  output.Close();
}

}  // namespace
}  // namespace jebena

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, jebena::kUsage, jebena::Run);
}
