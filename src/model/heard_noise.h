#pragma once

#include <string>

#include "model/model.h"

namespace jebena {

// The line of Model::training_summary for a model that was trained on clips of noise alone.
inline constexpr char kHeardNoiseLine[] = "trained on noise: yes\n";

inline bool HasHeardNoise(const Model &model) {
  return model.training_summary.find(kHeardNoiseLine) != std::string::npos;
}

}  // namespace jebena
