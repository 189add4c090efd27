#include "base/run_tool.h"
#include "io/copy_features.h"

namespace jebena {
namespace {

constexpr char kUsage[] = R"(Copies features, perhaps to text or compressed form.
Usage: copy-feats [options] <feats-rspecifier> <feats-wspecifier>
   or: copy-feats [options] <matrix-file> <matrix-file>
 e.g.: copy-feats --compress scp:feats.scp ark,scp:small.ark,small.scp
       copy-feats ark:feats.ark ark,t:-)";

void Run(CommandLine &command_line) {
  CopyOptions options;
  options.Register(&command_line);
  const auto [from, to] = command_line.Parse<2>();

  CopyFeatures(options, from, to);
}

}  // namespace
}  // namespace jebena

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, jebena::kUsage, jebena::Run);
}
