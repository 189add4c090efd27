#include <fmt/format.h>

#include "audio/audio_file.h"
#include "base/progress.h"
#include "base/run_tool.h"
#include "io/table.h"

namespace jebena {
namespace {

constexpr char kUsage[] = R"(Writes the duration of each recording, in seconds.
Usage: wav-to-duration [options] <wav-rspecifier> <durations-wspecifier>
 e.g.: wav-to-duration scp:data/train/wav.scp ark,t:data/train/utt2dur)";

void Run(CommandLine &command_line) {
  bool decodes = false;
  command_line.Register("read-entire-file", &decodes,
                        "Decode all samples, which finds damage within compressed audio");
  const auto [rspecifier, wspecifier] = command_line.Parse<2>();

  TableReader<AudioFile> recordings(rspecifier);
  TableWriter<float> durations(wspecifier);
  Progress progress("Recordings");
  Index count = 0;
  double total = 0;
  for (const auto &[recording, file] : recordings) {
    Index length = decodes ? 0 : file.NumSamples();
    if (decodes) file.ReadBlocks([&](const Wave &block) { length += block.NumSamples(); });
    const double seconds = static_cast<double>(length) / file.SampleRate();
    durations.Write(recording, static_cast<float>(seconds));
    total += seconds;
    ++count;
    progress.Advance();
  }
  if (count == 0) JEBENA_ERROR << rspecifier << " has no recordings.";
  durations.Close();
  JEBENA_LOG << count << " recordings last " << fmt::format("{:.2f}", total) << " s in all.";
}

}  // namespace
}  // namespace jebena

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, jebena::kUsage, jebena::Run);
}
