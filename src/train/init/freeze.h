#pragma once

#include <optional>
#include <string>

#include "model/network.h"
#include "train/train_options.h"

namespace jebena {

// The parameters that fine-tuning leaves as they are, by --freeze, --train-layers, --lora-rank and
// --freeze-batch-norm. They are constants, so they have no gradient, no state in the optimiser and
// no place in a checkpoint.
//
// --freeze lists parts with commas between. A part is a parameter's name, or its beginning up to a
// dot, and may hold the shell's wildcards.
class FrozenParts {
 public:
  explicit FrozenParts(const TrainOptions &options);

  bool Covers(const std::string &parameter) const;
  // The layers of a Conformer that follow its front end before anything is trained; none if that is
  // not frozen itself. These run as in decoding (Encoder::FrozenLayers).
  std::optional<Index> NumFirstLayers() const { return num_first_layers_; }
  bool IsInFirstLayers(const std::string &parameter) const;

  // `source` with those parameters as constants, and with adapters. Its `constant` may offer them.
  ParameterSource Apply(const ParameterSource &source) const;
  // Of a network made so. Throws if --freeze names a part that it lacks, or if nothing is trained.
  void Check(const Network &network) const;

 private:
  bool IsNamed(const std::string &name) const;
  // Batch norm's do under --freeze alone, so a frozen encoder adapts to the new audio.
  bool StatisticsFollowTheData() const;
  // Whether it is frozen and gets no adapter either.
  bool IsLeftAlone(const std::string &name) const;

  std::string freeze_;
  Index lora_rank_, seed_;
  bool freezes_batch_norm_;
  std::optional<Index> first_trained_layer_;  // By --train-layers.
  std::optional<Index> num_first_layers_;
};

// If any parameter is frozen, logs how many are trained, and how.
void LogWhatTrains(const Network &network, const TrainOptions &options);

}  // namespace jebena
