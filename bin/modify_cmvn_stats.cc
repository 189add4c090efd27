#include "base/run_tool.h"
#include "feat/modify_cmvn.h"

namespace jebena {
namespace {

constexpr char kUsage[] =
    R"(Copies CMVN statistics, changed so that apply-cmvn leaves some columns as they are.
Usage: modify-cmvn-stats [options] [<fake-dims>] <stats-rspecifier> <stats-wspecifier>
 e.g.: modify-cmvn-stats 13:14:15 scp:cmvn.scp ark,scp:fake.ark,fake.scp
       modify-cmvn-stats --convert-to-mean-and-var scp:cmvn.scp ark,t:-)";

void Run(CommandLine &command_line) {
  ModifyCmvnOptions options;
  options.Register(&command_line);
  const std::vector<std::string> arguments = command_line.ParseBetween(2, 3);
  if (Size(arguments) == 3) options.fake_dims = arguments[0];

  ModifyCmvnTable(options, arguments[arguments.size() - 2], arguments.back());
}

}  // namespace
}  // namespace jebena

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, jebena::kUsage, jebena::Run);
}
