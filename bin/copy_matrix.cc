#include "base/run_tool.h"
#include "io/copy_matrices.h"

namespace jebena {
namespace {

constexpr char kUsage[] = R"(Copies matrices, such as statistics, and may change each value.
Usage: copy-matrix [options] <matrix-rspecifier> <matrix-wspecifier>
   or: copy-matrix [options] <matrix-file> <matrix-file>
 e.g.: copy-matrix ark:cmvn.txt ark,scp:cmvn.ark,cmvn.scp
       copy-matrix --binary=false global.mat -)";

void Run(CommandLine &command_line) {
  CopyMatrixOptions options;
  options.Register(&command_line);
  const auto [from, to] = command_line.Parse<2>();

  CopyMatrices(options, from, to);
}

}  // namespace
}  // namespace jebena

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, jebena::kUsage, jebena::Run);
}
