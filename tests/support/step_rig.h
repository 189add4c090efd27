#pragma once

#include "optim/scaled_adam.h"
#include "train/steps.h"

namespace jebena {

// A small Zipformer with every kind of module, and options under which regularisers act often.
struct StepRig {
  explicit StepRig(Device &device, const std::string &given = "");

  // Expects a finite gradient.
  Losses Step(const Batch &batch, Index step);
  std::vector<float> Parameters() const;

  TrainOptions options;
  Network network;
  ScaledAdam optimizer;
};

// Each utterance is given as its frames and its transcript.
Batch NoiseBatch(const std::vector<std::pair<Index, std::vector<Index>>> &utterances,
                 Index num_bins = 20);

}  // namespace jebena
