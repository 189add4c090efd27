#include "base/files.h"
#include "base/run_tool.h"
#include "data/dir/audio_stamp.h"
#include "data/dir/data_tables.h"

namespace jebena {
namespace {

constexpr char kUsage[] =
    R"(Writes a stamp of each utterance's segment and audio files, by which a change shows. It runs no
command of wav.scp. As a directory's utt2stamp, it tells the tools when feats.scp is stale.
Usage: stamp-audio [options] <data-dir> <stamps>
 e.g.: stamp-audio data/train data/train/utt2stamp
       stamp-audio --since=old.stamps data/train new.stamps)";

void Run(CommandLine &command_line) {
  std::string since;
  command_line.Register("since", &since,
                        "Earlier stamps; a line on standard output names the first that differs");
  const auto [directory, path] = command_line.Parse<2>();
  const std::string own_path = CheckedDataDirPath(directory) + "/" + kStampTable;

  const UtteranceList utterances = ListAudioOf(directory);
  const std::vector<AudioStamp> known = AreOneFile(path, own_path)
                                            ? std::vector<AudioStamp>(utterances.size())
                                            : ReadStamps(own_path, utterances);
  std::vector<AudioStamp> stamps;
  const std::string change = FirstChangeSince(since, utterances, Hashing::kAll, known, &stamps);
  Output output(path, FileKind::kWords);
  WriteStamps(utterances, stamps, &output);
  if (!change.empty()) Output("-").Write(change + ".\n");
}

}  // namespace
}  // namespace jebena

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, jebena::kUsage, jebena::Run);
}
