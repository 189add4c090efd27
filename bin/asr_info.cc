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
  std::string lang_dir;
  command_line.Register("write-lang", &lang_dir,
                        "Also write the tokeniser as DIR/bpe.model and DIR/tokens.txt");
  const auto [model_path] = command_line.Parse<1>();

  const Model model = Model::LoadForInference(model_path, {"cpu"});
  if (!lang_dir.empty()) model.tokenizer.WriteLangDir(lang_dir);
  const std::string text = DescribeModel(model, list_tensors);
  Output output("-");
  output.Write(text);
  output.Close();
}

}  // namespace
}  // namespace jebena

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, jebena::kUsage, jebena::Run);
}
