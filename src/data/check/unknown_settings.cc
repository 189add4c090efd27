#include "data/check/unknown_settings.h"

#include <algorithm>

#include "base/files.h"
#include "data/check/feature_match.h"
#include "data/dir/audio_stamp.h"
#include "data/recordings.h"
#include "io/table.h"

namespace jebena {

bool HaveOtherSettings(const DataDir &dir, const FeatureConfig &config) {
  constexpr Index kMostTried = 100, kMostCompared = 3;
  if (!FileExists(dir.path + "/wav.scp")) return false;
  const FeatureExtractor extractor(config);
  Recordings recordings(dir.audio_cache_bytes);
  Index num_compared = 0;
  try {
    const UtteranceList audio = ListAudioOf(dir.path, &dir.utterances);
    for (Index u = 0; u < std::min(Size(audio), kMostTried) && num_compared < kMostCompared; ++u) {
      const Utterance utterance = audio[u];
      if (!FileExists(utterance.location)) continue;
      const auto stored = ReadObject<Matrix>(dir.utterances[u].location);
      if (stored.NumCols() != config.Dim()) continue;  // Whoever reads it says so.
      const auto test = [&](const Wave &mono) { return AreFeaturesOf(stored, mono, extractor); };
      if (MatchesAnyChannel(recordings.Read(utterance), test) == true) return false;
      ++num_compared;
    }
  } catch (const Error &) {
    // Stored features need no audio, and their own faults are reported when they are read.
  }
  return num_compared > 0;
}

}  // namespace jebena
