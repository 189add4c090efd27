#pragma once

#include <array>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "base/index.h"

namespace jebena {

inline constexpr std::array<const char *, 7> kLossTerms = {
    "simple_loss", "pruned_loss",      "transducer_loss", "ctc_loss",
    "mmi_loss",    "consistency_loss", "teacher_loss"};

inline constexpr Index kMaxCount = 1'000'000'000'000;  // A larger one is damage.

// A line of metrics.jsonl. A value that is null or absent is NaN, and such a count is 0.
struct StepMetrics {
  Index step = 0, epoch = 0, skipped = 0;
  float loss = 0, learning_rate = 0, audio_seconds = 0, dev_loss = 0, dev_wer = 0, peak_mib = 0;
  std::array<float, kLossTerms.size()> loss_terms{};
  float seconds = 0;            // Since the line before, or since its process began to train.
  bool starts_process = false;  // The first line of all, or the first after resuming.

  bool WasEvaluated() const { return std::isfinite(dev_wer); }
};

// Of final.safetensors, on the dev set. The loss may be NaN.
struct FinalEvaluation {
  Index step = 0;
  float dev_loss = 0, dev_wer = 0;
};

struct History {
  std::vector<StepMetrics> steps;  // In rising order.
  std::optional<FinalEvaluation> final_model;
  Index num_damaged_lines = 0;
};

// Reads metrics.jsonl, to which a trainer may still be writing. A step that comes again replaces
// what was recorded from it on. Damaged lines are left out with a warning, unless there are no
// others, which is an error.
History ReadHistory(const std::string &path);

}  // namespace jebena
