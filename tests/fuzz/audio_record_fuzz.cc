// What we record of audio, its stamps and the history of splits, and the commands that name it.
#include "base/error.h"
#include "data/dir/audio_stamp.h"
#include "data/dir/location.h"
#include "data/dir/split_history.h"
#include "fuzz/harness.h"

namespace jebena {

std::vector<std::string> Seeds() {
  return {"a 1 2b 3 ffffffffffffffff\nb 1 0 0 0\n", "train 1f 3 0 -1\ndev 2 0 0.5 1.25 1\n",
          "A=1 sox 'my a.wav' b\\ c 2>&1 | \"x y\" --in=d.ark:12 <e"};
}

void Fuzz(const std::string &bytes) {
  for (const std::string &argument : CommandWords::Parse(bytes).arguments) PathInArgument(argument);
  const Scratch dir;
  const std::string path = dir.Write("wav.scp", bytes);
  Accepts([&] { ReadStamps(path, ListAudioOf(dir.Path())); });
  const SplitHistory history = SplitHistory::Read(path);
  MustSucceed([&] {
    history.Write(path);
    JEBENA_CHECK_EQ(SplitHistory::Read(path).dev.All().empty(), history.dev.All().empty());
  });
}

}  // namespace jebena
