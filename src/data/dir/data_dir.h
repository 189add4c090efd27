#pragma once

#include <optional>
#include <string>

#include "audio/channel_choice.h"
#include "data/dir/utterance_list.h"
#include "feat/feature_config.h"

namespace jebena {

struct DataDirOptions {
  std::string features = "auto";  // auto: stored features if feats.scp exists; or audio; or stored.
  ChannelChoice channel{};        // For utterances whose segment names none.
  double audio_cache_gb = 20;

  void Register(OptionSet *options);
};

enum class Transcripts { kIgnored, kRequired };

// A Kaldi data directory. Its files may be in any order.
struct DataDir {
  std::string path;
  UtteranceList utterances;  // In the order of feats.scp, segments or wav.scp.
  bool stored_features = false, allows_stale_features = false;
  std::optional<FeatureConfig> feature_config;  // From feats.conf.
  Index num_skipped = 0;  // Utterances that one file has and another lacks; warnings name them.
  Index audio_cache_bytes = 0;

  // Throws, naming the file and line, on a duplicate or a malformed line, and if transcripts are
  // required and no utterance has one. With --channel=each, it opens the audio, and an utterance
  // with several channels becomes ID-0, ID-1 and so on.
  static DataDir Read(const std::string &path, Transcripts transcripts,
                      const DataDirOptions &options = {});
};

}  // namespace jebena
