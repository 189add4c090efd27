#include "data/check/stale_features.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <deque>
#include <optional>
#include <utility>

#include "base/counted.h"
#include "base/duration_text.h"
#include "base/files.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "base/shell_command.h"
#include "base/strings.h"
#include "data/check/feature_match.h"
#include "data/dir/audio_stamp.h"
#include "data/dir/location.h"
#include "data/feature_source.h"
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
  if (!FileExists(directory + "/frame_shift")) return 100;
  const double shift = ParseNumber<double>(Trim(ReadFile(directory + "/frame_shift"))).value_or(0);
  return shift > 0 ? 1 / shift : 0;
}

// Both are 0 for a file that is not there.
struct FileTimes {
  using Time = std::pair<std::time_t, Index>;  // Seconds and nanoseconds.
  Time written{};
  Time placed{};  // A file that was moved or unpacked here keeps the first time, but not this.

  static FileTimes Of(const std::string &path) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0) return {};
    return {{status.st_mtim.tv_sec, status.st_mtim.tv_nsec},
            {status.st_ctim.tv_sec, status.st_ctim.tv_nsec}};
  }
};

// The latest of the location's file, or of those that its command names.
FileTimes TimesOfAudio(const InputName &name) {
  if (name.kind != InputName::Kind::kCommand) return FileTimes::Of(name.target);
  FileTimes latest;
  for (const std::string &word : CommandWords::Parse(name.target).arguments) {
    for (const std::string &path : ExpandPath(PathInArgument(word))) {
      const FileTimes times = FileTimes::Of(path);
      latest = {std::max(latest.written, times.written), std::max(latest.placed, times.placed)};
    }
  }
  return latest;
}

// Judges the features that have no stamp. Thread-safe.
class UnstampedFeatures {
 public:
  // In a large corpus, only audio that was written later is looked at.
  UnstampedFeatures(const std::string &directory, std::optional<FeatureConfig> config,
                    bool is_large)
      : is_large_(is_large),
        frames_per_second_(StoredFramesPerSecond(directory)),
        tables_written_(std::max(FileTimes::Of(directory + "/wav.scp").written,
                                 FileTimes::Of(directory + "/segments").written)) {
    if (FileExists(directory + "/feats.conf"))
      config = FeatureConfig::Read(directory + "/feats.conf");
    if (config) frames_per_second_ = extractor_.emplace(*config).Config().FramesPerSecond();
  }

  double SecondsCompared() const { return static_cast<double>(milliseconds_compared_) / 1000; }

  // Loudness does not show a short edit. Without settings, audio that is newer than its features
  // is therefore trusted only if most of the audio is, as in a copy.
  bool DistrustsNewerAudio() const { return !extractor_ && num_newer_ < num_older_; }

  StaleFeatures Judge(const Utterance &audio, const std::string &features, bool *has_newer_audio) {
    const InputName archive = ParseLocation(features);
    if (archive.kind != InputName::Kind::kFile || audio.location.empty()) return {};
    const InputName name = InputName::Parse(audio.location);
    const FileTimes::Time stored = FileTimes::Of(archive.target).written;
    const FileTimes times = TimesOfAudio(name);
    const bool is_newer = times.written > stored;
    *has_newer_audio = is_newer;
    if (times.written != FileTimes::Time{}) ++(is_newer ? num_newer_ : num_older_);
    if (is_large_ && !is_newer) return {};
    const Index num_frames = ReadMatrixShape(features).num_rows;
    StaleFeatures of_segment;
    if (audio.segment && audio.segment->end >= 0)
      of_segment = CompareLengths(audio, audio.segment->end - audio.segment->start, num_frames);
    if (of_segment.is_certain) return of_segment;
    // Commands may be slow, or need programs that only the features' maker had.
    const bool may_be_other =
        name.kind == InputName::Kind::kFile && std::max(times.placed, tables_written_) > stored;
    if (!is_newer && !may_be_other) return of_segment;
    try {
      return Compare(audio, ReadObject<Matrix>(features));
    } catch (const Error &error) {
      if (!is_newer) return of_segment;
      return {"The audio of " + Quoted(audio.id) +
                  " is newer than its stored features, and cannot be compared. " + error.what(),
              /*is_certain=*/false};
    }
  }

 private:
  // Without a feats.conf, the features may have another frame rate.
  StaleFeatures CompareLengths(const Utterance &audio, double seconds, Index num_frames) const {
    if (frames_per_second_ == 0) return {};
    const double stored = static_cast<double>(num_frames) / frames_per_second_;
    constexpr double kEdgeSeconds = 0.1;
    const bool has_end = audio.segment && audio.segment->end >= 0;
    const double overshoot = has_end ? Segment::kMaxOvershootSeconds : 0;
    if (seconds > stored - kEdgeSeconds && seconds < stored + overshoot + kEdgeSeconds) return {};
    return {fmt::format("The {} of {} lasts {:.2f} s, but its stored features {:.2f} s.",
                        has_end ? "segment" : "audio", Quoted(audio.id), seconds, stored),
            /*is_certain=*/extractor_.has_value()};
  }

  // Nothing if there is no telling.
  std::optional<bool> Matches(const Matrix &stored, const Wave &mono, bool has_length) const {
    if (extractor_) return has_length && AreFeaturesOf(stored, mono, *extractor_);
    const double own_rate = static_cast<double>(stored.NumRows()) / mono.Seconds();
    if (has_length && frames_per_second_ > 0) {
      // A short segment's allowance for its end may hide another frame rate.
      const std::optional<bool> follows = FollowsLoudnessOf(stored, frames_per_second_, mono);
      if (follows != false) return follows;
    }
    // A rate this close is the same one, with audio that was cut or lengthened.
    constexpr double kLeastRatio = 1.15, kMaxRate = 1000;
    if (!(own_rate > 0 && own_rate < kMaxRate) || (own_rate < kLeastRatio * frames_per_second_ &&
                                                   frames_per_second_ < kLeastRatio * own_rate))
      return false;
    return FollowsLoudnessOf(stored, own_rate, mono);
  }

  StaleFeatures Compare(const Utterance &audio, const Matrix &stored) {
    // Whoever reads the features reports these faults.
    if (extractor_ && stored.NumCols() != extractor_->Config().Dim()) return {};
    CheckFinite(stored, audio.id);
    const Wave wave = recordings_.Read(audio);
    milliseconds_compared_ += std::llround(1000 * wave.Seconds());
    StaleFeatures of_length = CompareLengths(audio, wave.Seconds(), stored.NumRows());
    const bool has_length = of_length.reason.empty();
    const std::optional<bool> matches = MatchesAnyChannel(
        wave, [&](const Wave &mono) { return Matches(stored, mono, has_length); });
    if (!matches) return of_length;
    if (*matches) return {};
    if (!has_length) return {of_length.reason, /*is_certain=*/true};
    return {"The audio of " + Quoted(audio.id) + ", " + Quoted(audio.location) +
                ", does not match its stored features.",
            /*is_certain=*/true};
  }

  static constexpr Index kCacheBytes = Index{2} << 30;

  bool is_large_;
  double frames_per_second_;
  FileTimes::Time tables_written_;
  std::optional<FeatureExtractor> extractor_;  // If the settings are known.
  Recordings recordings_{kCacheBytes};
  std::atomic<Index> milliseconds_compared_{0}, num_newer_{0}, num_older_{0};
};

}  // namespace

std::vector<StaleFeatures> FindStaleFeatures(const std::string &directory,
                                             const std::optional<FeatureConfig> &presumed) {
  if (!FileExists(directory + "/wav.scp")) return {};
  const UtteranceList features = ListFeatures(directory), audio = ListAudioOf(directory, &features);
  const std::vector<AudioStamp> earlier = ReadStamps(directory + "/" + kStampTable, audio);
  const std::vector<AudioStamp> now = StampAudio(audio, earlier, Hashing::kToCompare);
  // Opening every matrix of a large corpus would delay its training.
  constexpr Index kMaxMeasured = 100000;
  UnstampedFeatures unstamped(directory, presumed, /*is_large=*/Size(audio) > kMaxMeasured);
  std::vector<StaleFeatures> stale(audio.size());
  std::deque<bool> has_newer_audio(audio.size());  // Threads cannot share a vector<bool>.
  Progress progress("Comparing features with their audio", Size(audio));
  ParallelFor(Size(audio), 16, [&](Index begin, Index end) {
    for (Index u = begin; u < end; ++u, progress.Advance()) {
      if (earlier[u].IsKnown()) {
        const std::string change = DescribeChange(audio, u, earlier[u], now[u]);
        if (!change.empty()) stale[u] = {change + " since its features were stored.", true};
        continue;
      }
      const UtteranceScope scope(audio.Id(u));
      try {
        stale[u] =
            unstamped.Judge(audio[u], std::string(features.Location(u)), &has_newer_audio[u]);
      } catch (const Error &) {
        // The error is reported when the features are read.
      }
    }
  });
  for (Index u = 0; u < Size(audio) && unstamped.DistrustsNewerAudio(); ++u) {
    if (has_newer_audio[u] && !stale[u].is_certain)
      stale[u] = {"The audio of " + Quoted(audio.Id(u)) +
                      " was written after its stored features, unlike most of the audio.",
                  /*is_certain=*/true};
  }
  stale.erase(std::remove_if(stale.begin(), stale.end(),
                             [](const StaleFeatures &one) { return one.reason.empty(); }),
              stale.end());
  constexpr double kLongSeconds = 3600;
  if (stale.empty() && unstamped.SecondsCompared() > kLongSeconds)
    JEBENA_LOG << "Compared " << DurationText(unstamped.SecondsCompared())
               << " of audio with its stored features. To spare that next time, run: stamp-audio "
               << directory << " " << directory << "/" << kStampTable;
  return stale;
}

void CheckFeaturesAreFresh(const DataDir &dir, const std::optional<FeatureConfig> &presumed) {
  std::vector<StaleFeatures> stale;
  try {
    stale = FindStaleFeatures(dir.path, presumed);
  } catch (const Error &error) {
    if (FileExists(dir.path + "/" + kStampTable) && !dir.allows_stale_features) throw;
    JEBENA_WARN << "Cannot tell whether the features of " << dir.path << " are stale. "
                << error.what();
  }
  if (stale.empty()) return;
  const auto certain = std::find_if(stale.begin(), stale.end(),
                                    [](const StaleFeatures &one) { return one.is_certain; });
  const bool is_certain = certain != stale.end();
  const std::string message = (is_certain ? *certain : stale[0]).reason + " " + dir.path +
                              (is_certain ? " has" : " may have") + " stale features for " +
                              Counted(Size(stale), "utterance") + "." + kStaleFeaturesAdvice;
  if (is_certain && !dir.allows_stale_features) JEBENA_ERROR << message;
  JEBENA_WARN << message;
}

}  // namespace jebena
