#pragma once

#include <functional>
#include <vector>

#include "tensor/tensor.h"

namespace jebena {

// Hands over one step's gradients in buckets, each as soon as the backward pass has completed it,
// so that the ranks can sum it meanwhile. The buckets are runs of the parameters, and go last first
// on every rank, whichever layers its step skips.
class GradientBuckets {
 public:
  // May change the gradients in place, until Finish. If it throws, it is given them again.
  using Send = std::function<void(const std::vector<Tensor> &gradients)>;

  GradientBuckets(const std::vector<Tensor> &parameters, Index bucket_bytes, Send send);

  // Calls `pass`, the last forward and backward pass of the step, within which a Tape is made.
  // After an exception the step may be run anew; then the buckets that have gone keep their values.
  void SendDuring(const std::function<void()> &pass);
  // Sends the rest, which includes the first parameter's, and gives the parameters their gradients.
  void Finish();

 private:
  void SendNext();

  std::vector<Gradient> gradients_;
  std::vector<Index> starts_;  // Of the buckets that have not gone, and the end of the last.
  Send send_;
  std::vector<Tensor> sent_;    // By parameter.
  Index first_of_earlier_try_;  // Parameters from here on were sent before the latest pass.
};

}  // namespace jebena
