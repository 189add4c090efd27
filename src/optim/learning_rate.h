#pragma once

#include "base/index.h"

namespace jebena {

class OptionSet;

enum class RateSchedule { kEden, kNoam };

struct LearningRateOptions {
  double base_lr = 0.045;
  double lr_batches = 7500, lr_epochs = 3.5;
  Index warmup_steps = 500;
  double warmup_start = 0.1;
  double decay_from = 1, decay_to = 0.02;
  RateSchedule schedule = RateSchedule::kEden;

  void Register(OptionSet *options);
  // Throws if a value is out of range. LearningRate calls it.
  void Validate() const;
};

// The Eden schedule (Yao et al., "Zipformer", ICLR 2024) or Noam (Vaswani et al., 2017), whose peak
// is base_lr at the end of the warm-up; times a linear decay at the end.
// `step` is 1 for the first update. `progress` is the fraction of training done, from 0 to 1.
double LearningRate(const LearningRateOptions &options, Index step, Index completed_epochs,
                    double progress);

}  // namespace jebena
