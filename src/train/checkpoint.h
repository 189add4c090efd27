#pragma once

#include <optional>
#include <string>

#include "io/safetensors.h"
#include "model/network.h"
#include "optim/model_average.h"
#include "optim/optimizer_options.h"

namespace jebena {

// Within a run's directory.
inline constexpr char kCheckpointName[] = "/checkpoint.safetensors";
inline constexpr char kFinalModelName[] = "/final.safetensors";

// How far a run has come. Batches and masks are functions of this and the seed.
struct Position {
  Index step = 0;   // Steps done.
  Index epoch = 0;  // Epochs done.
  Index batch = 0;  // Batches of the next epoch's plan done.
};

// The memory budget of a step, derived from --max-memory. A checkpoint holds it, so that a resumed
// run splits its batches alike.
struct StepBudget {
  Index max_memory = 0;  // As given; 0 for auto.
  bool is_gpu = false;
  Index bytes = 0;  // Of the slab, for a step, beyond the parameters and the optimiser's state.
};

// The value of --precision that it was trained with. Where it states none, that is float32.
std::string PrecisionOfCheckpoint(const SafetensorsReader &file);

// All that changes during training. A checkpoint holds it, so a resumed run continues bit for bit.
struct TrainingState {
  TrainingState(const Network &network, const OptimizerOptions &options);

  // `identity` has a "name=value" line for everything that must not change when the run resumes.
  // The file appears whole or not at all.
  void Save(const std::string &path, const std::string &identity) const;
  // Throws, listing the differences, if the checkpoint is of another identity.
  void Load(const SafetensorsReader &file, const std::string &identity);
  void Load(const std::string &path, const std::string &identity) {
    Load(SafetensorsReader(path), identity);
  }
  // Takes just the network's tensors, whatever the checkpoint's identity.
  void LoadNetwork(const std::string &path) const;

  ParameterStore store;  // Shares the network's tensors.
  std::unique_ptr<Optimizer> optimizer;
  ModelAverage average;
  Position position;
  std::optional<StepBudget> budget;
};

// Of the "name=value" lines that identify a run.
std::map<std::string, std::string> ValuesByName(const std::string &lines);

}  // namespace jebena
