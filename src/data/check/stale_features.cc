#include "data/check/stale_features.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "base/files.h"
#include "base/parallel.h"
#include "base/strings.h"
#include "data/dir/audio_stamp.h"
#include "data/dir/location.h"
#include "data/recordings.h"
#include "feat/feature_config.h"
#include "io/table.h"
#include "io/text_lines.h"

namespace jebena {
namespace {

UtteranceList ListFeatures(const std::string &directory) {
  UtteranceColumns columns;
  Input input = Input::FromPath(directory + "/feats.scp");
  LineReader reader(&input);
  for (TextLine line; ReadTextLine(&reader, &line); ++columns.count) {
    columns.ids.Set(columns.count, line.key);
    columns.locations.Set(columns.count, line.value);
  }
  return UtteranceList(std::move(columns));
}

// 0 if it is not known.
double StoredFramesPerSecond(const std::string &directory) {
  if (FileExists(directory + "/feats.conf"))
    return FeatureConfig::Read(directory + "/feats.conf").FramesPerSecond();
  if (!FileExists(directory + "/frame_shift")) return 100;
  const double shift = ParseNumber<double>(Trim(ReadFile(directory + "/frame_shift"))).value_or(0);
  return shift > 0 ? 1 / shift : 0;
}

bool HasNewerAudio(const Utterance &audio, const std::string &archive) {
  const InputName name = InputName::Parse(audio.location);
  std::vector<std::string> words = {name.target};
  if (name.kind == InputName::Kind::kCommand) words = CommandWords::Parse(name.target).arguments;
  std::error_code error;
  const auto stored = std::filesystem::last_write_time(archive, error);
  return !error && std::any_of(words.begin(), words.end(), [&](const std::string &word) {
    const std::vector<std::string> paths = ExpandPath(PathInArgument(word));
    return std::any_of(paths.begin(), paths.end(), [&](const std::string &path) {
      return std::filesystem::last_write_time(path, error) > stored;
    });
  });
}

// For features with no stamp. If we made them, their length must be that of their audio.
StaleFeatures SignOfChange(const Utterance &audio, const std::string &features,
                           double frames_per_second, bool are_ours) {
  const InputName archive = ParseLocation(features);
  if (archive.kind != InputName::Kind::kFile || audio.location.empty()) return {};
  const bool is_newer = HasNewerAudio(audio, archive.target);
  const Segment segment = audio.segment.value_or(Segment());
  double seconds = segment.end - segment.start;
  if (segment.end < 0 && is_newer && !EndsWith(audio.location, "|"))
    seconds = OpenRecording(audio.location).Seconds() - segment.start;
  if (seconds > 0 && frames_per_second > 0) {
    const double stored =
        static_cast<double>(ReadMatrixShape(features).num_rows) / frames_per_second;
    constexpr double kEdgeSeconds = 0.1;
    const double overshoot = segment.end < 0 ? 0 : Segment::kMaxOvershootSeconds;
    if (seconds <= stored - kEdgeSeconds || seconds >= stored + overshoot + kEdgeSeconds)
      return {fmt::format("The {} of {} lasts {:.2f} s, but its stored features {:.2f} s.",
                          segment.end < 0 ? "audio" : "segment", Quoted(audio.id), seconds, stored),
              /*is_certain=*/are_ours};
  }
  if (!is_newer) return {};
  return {"The audio of " + Quoted(audio.id) + " is newer than its stored features.", false};
}

}  // namespace

std::vector<StaleFeatures> FindStaleFeatures(const std::string &directory) {
  if (!FileExists(directory + "/wav.scp")) return {};
  const UtteranceList features = ListFeatures(directory), audio = ListAudioOf(directory, &features);
  const std::vector<AudioStamp> earlier = ReadStamps(directory + "/" + kStampTable, audio);
  const std::vector<AudioStamp> now = StampAudio(audio, earlier, Hashing::kToCompare);
  // Opening every matrix of a large corpus would delay its training.
  constexpr Index kMaxMeasured = 100000;
  const double frames_per_second =
      Size(audio) <= kMaxMeasured ? StoredFramesPerSecond(directory) : 0;
  const bool are_ours = FileExists(directory + "/feats.conf");
  std::vector<StaleFeatures> stale(audio.size());
  ParallelFor(Size(audio), 16, [&](Index begin, Index end) {
    for (Index u = begin; u < end; ++u) {
      if (earlier[u].IsKnown()) {
        const std::string change = DescribeChange(audio, u, earlier[u], now[u]);
        if (!change.empty()) stale[u] = {change + " since its features were stored.", true};
        continue;
      }
      try {
        stale[u] =
            SignOfChange(audio[u], std::string(features.Location(u)), frames_per_second, are_ours);
      } catch (const Error &) {
        // The error is reported when the features are read.
      }
    }
  });
  stale.erase(std::remove_if(stale.begin(), stale.end(),
                             [](const StaleFeatures &one) { return one.reason.empty(); }),
              stale.end());
  return stale;
}

}  // namespace jebena
