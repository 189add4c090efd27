#include "data/check/stale_features.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "base/files.h"
#include "base/parallel.h"
#include "base/strings.h"
#include "data/dir/audio_stamp.h"
#include "data/dir/location.h"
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
    const std::string path = PathInArgument(word);
    return std::filesystem::is_regular_file(path, error) &&
           std::filesystem::last_write_time(path, error) > stored;
  });
}

std::string SignOfChange(const Utterance &audio, const std::string &features,
                         double frames_per_second) {
  const InputName archive = ParseLocation(features);
  if (archive.kind != InputName::Kind::kFile || audio.location.empty()) return "";
  if (HasNewerAudio(audio, archive.target))
    return "The audio of " + Quoted(audio.id) + " is newer than its stored features.";
  const Segment segment = audio.segment.value_or(Segment());
  if (segment.end < 0 || frames_per_second == 0) return "";
  const double stored = static_cast<double>(ReadMatrixShape(features).num_rows) / frames_per_second;
  const double excess = segment.end - segment.start - stored;
  constexpr double kEdgeSeconds = 0.1;
  if (excess > -kEdgeSeconds && excess < Segment::kMaxOvershootSeconds + kEdgeSeconds) return "";
  return "The segment of " + Quoted(audio.id) +
         fmt::format(" lasts {:.2f} s, but its stored features {:.2f} s.", stored + excess, stored);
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
  std::vector<std::string> reasons(audio.size());
  ParallelFor(Size(audio), 16, [&](Index begin, Index end) {
    for (Index u = begin; u < end; ++u) {
      if (earlier[u].IsKnown()) {
        reasons[u] = DescribeChange(audio, u, earlier[u], now[u]);
        if (!reasons[u].empty()) reasons[u] += " since its features were stored.";
        continue;
      }
      try {
        reasons[u] = SignOfChange(audio[u], std::string(features.Location(u)), frames_per_second);
      } catch (const Error &) {
        // The error is reported when the features are read.
      }
    }
  });
  std::vector<StaleFeatures> stale;
  for (Index u = 0; u < Size(reasons); ++u) {
    if (!reasons[u].empty()) stale.push_back({std::move(reasons[u]), earlier[u].IsKnown()});
  }
  return stale;
}

}  // namespace jebena
