#pragma once

#include <string>

#include "train/given_options.h"

// A run's options are made in two steps: a preset that suits the corpus, the size and the encoder,
// and over it whatever the user has set. init/fine_tuning_options.h has the preset for --init.

namespace jebena {

// The mel bins for which the presets' masks and warps are meant.
constexpr Index kPresetBins = 80;

// On a CPU, the sizes beyond compact would take days.
std::string SizeForCorpus(double seconds, bool is_gpu);

// For training from scratch on `seconds` of audio. The result is checked. `automatic_size` stands
// for --size=auto; by default it is that for a GPU. `num_bins` counts the static features.
TrainOptions OptionsForCorpus(double seconds, const GivenOptions &given,
                              std::string automatic_size = "", Index num_bins = kPresetBins);

// The defaults for a network of this size, with the encoder and causality of `kind`. They follow
// the user's --optimizer and --batch-seconds, on which the learning rate depends.
TrainOptions Preset(const std::string &size, const Architecture &kind, double seconds,
                    const GivenOptions &given);

// Overrides the preset, but for its size, checks the result, and derives what was left automatic.
TrainOptions ResolveOptions(const TrainOptions &preset, double seconds, const GivenOptions &given);

}  // namespace jebena
