#pragma once

#include "model/network.h"
#include "train/given_options.h"

// The defaults for fine-tuning a model of Parakeet's size, which follow the machine.

namespace jebena {

struct Machine {
  bool is_gpu = false;
  Index memory = 0;  // The bytes that training may take on its device.

  // `max_memory` is 0 for all that the device has.
  static Machine Of(Device &device, Index max_memory);
};

// A Conformer that is too large to be trained whole on an ordinary machine.
bool IsLargeModel(const Network &network);

// Changes the preset for fine-tuning on `seconds` of audio. What defines the run does not depend on
// the machine's memory or threads, so that it can resume on a smaller one.
void AdaptToLargeModel(const Network &network, bool has_new_tokens, double seconds,
                       const Machine &machine, const GivenOptions &given, TrainOptions *preset);

}  // namespace jebena
