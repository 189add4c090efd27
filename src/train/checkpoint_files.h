#pragma once

#include <map>
#include <string>
#include <vector>

#include "train/checkpoint.h"

// A run's directory has its latest checkpoint as checkpoint.safetensors, and earlier ones as
// checkpoint-STEP.safetensors. A process may die between any two changes to it.

namespace jebena {

// DIRECTORY/STEM-NUMBER.safetensors
std::string NumberedPath(const std::string &directory, const std::string &stem, Index number);
// The paths of that form that exist, by their numbers.
std::map<Index, std::string> NumberedFiles(const std::string &directory, const std::string &stem);
// Removes all of them but the `count` highest up to `last`.
void KeepNumberedFiles(const std::string &directory, const std::string &stem, Index last,
                       Index count);

// Whether `path` leads to a model or checkpoint that a run in `directory` may replace or remove.
bool IsOutputOfRun(const std::string &path, const std::string &directory);

bool HasCheckpoint(const std::string &directory);

// The latest first.
std::vector<std::string> CheckpointPaths(const std::string &directory);

// Loads the latest checkpoint that is whole, and makes it checkpoint.safetensors. Damaged ones that
// came after it are warned of, and get the suffix .damaged. There must be a checkpoint. Throws,
// changing no file, if all are damaged or they are another run's.
void LoadLatestCheckpoint(const std::string &directory, const std::string &identity,
                          TrainingState *state);

// Adds the state as the latest of `count` checkpoints. The one before it is of `previous_step`, or
// there is none if that is 0. No file is touched until the new one is whole.
void AddCheckpoint(const std::string &directory, const std::string &identity,
                   const TrainingState &state, Index previous_step, Index count);

}  // namespace jebena
