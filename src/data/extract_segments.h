#pragma once

#include <string>

namespace jebena {

class OptionSet;

struct ExtractOptions {
  // Floats, as in Kaldi, so that the same segments pass at the limits.
  float min_length = 0.1f, max_overshoot = 0.5f;
  bool mix_channels = false;
  double audio_cache_gb = 20;

  void Register(OptionSet *options);
};

// Writes the audio of each line of the file `segments`, cut from a table of recordings. As in
// Kaldi, a bad line is skipped with a warning.
void ExtractSegments(const ExtractOptions &options, const std::string &rspecifier,
                     const std::string &segments, const std::string &wspecifier);

}  // namespace jebena
