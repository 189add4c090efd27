#pragma once

#include <vector>

#include "device/readback.h"
#include "tensor/tensor.h"

namespace jebena {

// Sums over the utterances that have their MinEncoderFrames. A term that is not in use is 0.
struct Losses {
  double total = 0;  // The weighted sum that is minimised.
  double simple = 0, pruned = 0, transducer = 0, ctc = 0, mmi = 0, consistency = 0, teacher = 0;
  Index frames = 0;  // Of the encoder's output.

  Losses &operator+=(const Losses &other);
  double PerFrame(double loss) const { return frames > 0 ? loss / static_cast<double>(frames) : 0; }
};

// A batch's Losses, while the device may still be computing them.
class PendingLosses {
 public:
  PendingLosses() = default;
  // Only the feasible utterances count. They have `frames` frames in all.
  PendingLosses(std::vector<bool> is_feasible, Index frames)
      : is_feasible_(std::move(is_feasible)), frames_(frames) {}

  // Adds weight x `losses`, float32 [utterances], to the total and to what the tape differentiates.
  void Add(double Losses::*term, float weight, const Tensor &losses);

  // Puts a NaN in `gradient` if a loss on the tape is not finite, so that the optimiser leaves the
  // step out without the host having to wait. It frees all that this holds on the device.
  void PropagateNonFinite(const Gradient &gradient);

  Losses Await() const;

 private:
  struct Term {
    double Losses::*sum;
    float weight;
    Readback<float> values;
  };

  std::vector<bool> is_feasible_;
  Index frames_ = 0;
  std::vector<Term> terms_;
  Tensor nan_flag_;  // float32 [1]: 0, or NaN.
};

}  // namespace jebena
