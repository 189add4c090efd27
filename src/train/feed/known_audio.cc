#include "train/feed/known_audio.h"

#include "base/files.h"
#include "base/overwrite.h"
#include "base/strings.h"
#include "data/dir/audio_stamp.h"
#include "train/checkpoint_files.h"

namespace jebena {
namespace {

UtteranceList AudioOf(const DataDir &data) {
  return data.stored_features ? ListAudioOf(data.path, &data.utterances) : data.utterances;
}

// Reading all of a large corpus would delay the first step by many minutes.
Hashing HashingFor(const UtteranceList &audio, double seconds) {
  constexpr double kMaxHashedHours = 200, kMaxHashedUtterances = 100000;
  const bool is_small = seconds <= 3600 * kMaxHashedHours &&
                        static_cast<double>(audio.size()) <= kMaxHashedUtterances;
  return is_small ? Hashing::kAll : Hashing::kToCompare;
}

}  // namespace

void CheckAudioIsUnchanged(const std::string &directory, const DataDir &train, double seconds,
                           bool allows_change) {
  if (!FileExists(train.path + "/wav.scp")) return;
  const std::string path = directory + "/audio.stamps";
  const bool compares = HasCheckpoint(directory) && FileExists(path);
  const UtteranceList audio = AudioOf(train);
  std::vector<AudioStamp> stamps;
  const std::string change = FirstChangeSince(
      compares ? path : "", audio, compares ? Hashing::kToCompare : HashingFor(audio, seconds),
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

void CheckDevAudioIsUnchanged(const std::string &directory, const DataDir &dev, double seconds,
                              bool allows_change) {
  if (!FileExists(dev.path + "/wav.scp")) return;
  const std::string path = directory + "/dev.stamps";
  const bool compares = HasCheckpoint(directory) && FileExists(path);
  const UtteranceList audio = AudioOf(dev);
  std::string gone, added, change;
  std::vector<AudioStamp> earlier;
  {
    const OutputInspection inspection;
    earlier = ReadStamps(compares ? path : dev.path + "/" + kStampTable, audio, &gone);
  }
  const std::vector<AudioStamp> now = StampAudio(audio, earlier, HashingFor(audio, seconds));
  for (Index u = 0; compares && u < Size(now) && change.empty(); ++u) {
    if (added.empty() && !earlier[u].IsKnown() && now[u].IsKnown()) added = audio.Id(u);
    change = DescribeChange(audio, u, earlier[u], now[u]);
  }
  if (!change.empty() && !allows_change)
    JEBENA_ERROR << change << " since the run in " << directory << " was scored on it. Restore "
                 << dev.path << ", or give --allow-changed-audio to go on with the new dev set.";
  if (change.empty() && compares && !(added + gone).empty())
    change = "The utterance " + Quoted(added.empty() ? gone : added) + " has been " +
             (added.empty() ? "removed" : "added");
  if (!change.empty())
    JEBENA_WARN << change << " in " << dev.path << ", so dev results from here on cannot be "
                << "compared with the earlier ones.";
  if (compares && change.empty()) return;
  Output output = Output::ToPath(path);
  WriteStamps(audio, now, &output);
}

}  // namespace jebena
