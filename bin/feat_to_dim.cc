#include "base/run_tool.h"
#include "io/table.h"

namespace jebena {
namespace {

constexpr char kUsage[] =
    R"(Writes each utterance's number of columns to a table, or the first one's to a file.
Usage: feat-to-dim [options] <feats-rspecifier> <dims-wspecifier>
   or: feat-to-dim [options] <feats-rspecifier> <dim-file>
 e.g.: feat-to-dim scp:data/train/feats.scp -)";

void Run(CommandLine &command_line) {
  const auto [rspecifier, destination] = command_line.Parse<2>();

  TableReader<MatrixShape> shapes(rspecifier);
  if (IsSpecifier(destination)) {
    TableWriter<int> dims(destination);
    for (const auto &[utterance, shape] : shapes)
      dims.Write(utterance, static_cast<int>(shape.num_cols));
    return dims.Close();
  }
  TableReader<MatrixShape>::Entry first;
  if (!shapes.Next(&first)) JEBENA_ERROR << rspecifier << " has no utterances.";
  Output output(destination, FileKind::kNumbers);
  output.Write(NumberToText(first.second.num_cols) + "\n");
  output.Close();
}

}  // namespace
}  // namespace jebena

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, jebena::kUsage, jebena::Run);
}
