#include <fmt/format.h>

#include <set>

#include "base/output.h"
#include "base/run_tool.h"
#include "base/strings.h"
#include "data/audio_listing.h"

namespace jebena {
namespace {

constexpr char kUsage[] =
    R"(Writes a wav.scp, with numbers for ids, of the recordings in a folder, a list or a data
directory. It opens none of them.
Usage: list-audio [options] <audio> <wav-scp-out>
 e.g.: list-audio street-noise data/street/wav.scp)";

void Run(CommandLine &command_line) {
  const auto [source, name] = command_line.Parse<2>();

  std::set<std::string> locations;
  for (const Utterance &utterance : ListAudio(source)) locations.insert(utterance.location);
  Output output(name, FileKind::kAudioList);
  Index number = 0;
  for (const std::string &location : locations) {
    if (location.find_first_of("\r\n") != std::string::npos)
      JEBENA_ERROR << "A list cannot hold " << Quoted(location) << ", which has a line break.";
    output.Write(fmt::format("{:06} {}\n", ++number, location));
  }
  output.Close();
}

}  // namespace
}  // namespace jebena

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, jebena::kUsage, jebena::Run);
}
