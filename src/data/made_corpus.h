#pragma once

#include <string>
#include <vector>

#include "base/index.h"

// Data directories of new audio, to test a recogniser as it will be used. Each has a WAV file for
// an utterance in its folder wav. The directory must be new or empty.

namespace jebena {

class OptionSet;

struct RunCorpusOptions {
  Index run_length = 4, seed = 0;
  std::vector<float> gap_seconds{0.2f, 2};

  void Register(OptionSet *options);
};

// Deals each speaker's utterances into runs, in a random order, with silence between.
void WriteRunCorpus(const std::string &source, const RunCorpusOptions &options,
                    const std::string &directory);

struct NoiseCorpusOptions {
  Index num_clips = 100, seed = 0;
  int sample_rate = 16000;
  double seconds = 5;

  void Register(OptionSet *options);
};

// Clips as --synthetic-clips gives them, but none that training draws, with empty transcripts.
void WriteNoiseCorpus(const NoiseCorpusOptions &options, const std::string &directory);

}  // namespace jebena
