#include "train/feed/known_audio.h"

#include "base/files.h"
#include "data/dir/audio_stamp.h"
#include "train/checkpoint_files.h"

namespace jebena {

void CheckAudioIsUnchanged(const std::string &directory, const DataDir &train, double seconds,
                           bool allows_change) {
  if (!FileExists(train.path + "/wav.scp")) return;
  const std::string path = directory + "/audio.stamps";
  const bool compares = HasCheckpoint(directory) && FileExists(path);
  const UtteranceList audio =
      train.stored_features ? ListAudioOf(train.path, &train.utterances) : train.utterances;
  // Reading all of a large corpus would delay the first step by many minutes.
  constexpr double kMaxHashedHours = 200, kMaxHashedUtterances = 100000;
  const bool hashes = !compares && seconds <= 3600 * kMaxHashedHours &&
                      static_cast<double>(audio.size()) <= kMaxHashedUtterances;
  std::vector<AudioStamp> stamps;
  const std::string change =
      FirstChangeSince(compares ? path : "", audio, hashes ? Hashing::kAll : Hashing::kToCompare,
                       ReadStamps(train.path + "/" + kStampTable, audio), &stamps);
  if (!compares) {
    Output output = Output::ToPath(path);
    WriteStamps(audio, stamps, &output);
  } else if (!change.empty() && allows_change) {
    JEBENA_WARN << change << " since the run in " << directory << " began.";
  } else if (!change.empty()) {
    JEBENA_ERROR << change << " since the run in " << directory << " began, so that is another "
                 << "run. Restore " << train.path << ", or train in another directory. If the "
                 << "sound is the same, --allow-changed-audio resumes.";
  }
}

}  // namespace jebena
