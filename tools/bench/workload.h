#pragma once

#include <functional>

#include "base/command_line.h"
#include "device/profile.h"
#include "train/steps.h"

namespace jebena {

// The model and the batch of random data that a benchmark runs.
struct Workload {
  std::string encoder = "zipformer", size = "small", objective = "pruned-transducer";
  Index num_utterances = 8, num_frames = 1000, num_tokens = 35, vocab_size = 500, num_channels = 1;
  bool ragged = false;
  int num_steps = 7;
  DeviceOptions device{"cpu", 2};

  // Registers the options, parses the command line, and checks the values.
  void Parse(CommandLine &command_line);
  NetworkConfig Config() const;
  Batch RandomBatch() const { return RandomBatch(Config().InputDim()); }
  Batch RandomBatch(Index feature_dim) const;
};

struct Timing {
  double seconds = 0, fastest = 0, slowest = 0;  // The first is the median.
  std::vector<OpCost> costs;                     // Of all timed runs.
};

// Times run(1), ..., run(num_runs), after run(0) has warmed up. A GPU is profiled in as many
// further runs, since it must then be waited for after every launch.
Timing Time(Device &device, int num_runs, const std::function<void(int)> &run);

// The profile, the time, the throughput and the peak memory.
void PrintTiming(const Timing &timing, const Workload &work, const Network &network);

}  // namespace jebena
