#pragma once

#include <string>

#include "feat/fbank.h"

namespace jebena {

class CommandLine;
class Device;

// The flags of compute-fbank-feats and compute-mfcc-feats.
struct FbankTableOptions {
  FbankOptions fbank;
  bool mix_channels = false;
  float min_duration = 0;
  std::string vtln_map, utt2spk, speed_map, write_utt2dur;
  std::string output_format = "kaldi";
  int max_feature_vectors = -1;  // Accepted so that Kaldi's configuration files work.

  void Register(OptionSet *options);
};

// Writes the features of each wave in a table. As in Kaldi, an utterance that does not suit the
// options is skipped with a warning. If all are, it throws and writes nothing.
void ComputeFbankTable(const FbankTableOptions &options, const std::string &wav_rspecifier,
                       const std::string &feats_wspecifier, Device &device);

// The whole of either tool, which differ only in their `defaults`.
void RunFbankTool(const FbankOptions &defaults, CommandLine &command_line);

}  // namespace jebena
