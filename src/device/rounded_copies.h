#pragma once

#include <memory>
#include <vector>

#include "device/device.h"

namespace jebena {

struct FloatSpan {
  const float *values;
  Index count;
};

// Bfloat16 copies of weights, all made in one launch. While they exist, products read them instead
// of rounding a weight for each use, so the weights must not change. Only a GPU in bf16 makes any.
class RoundedCopies {
 public:
  RoundedCopies(Device &device, const std::vector<FloatSpan> &weights);
  ~RoundedCopies();
  RoundedCopies(const RoundedCopies &) = delete;
  RoundedCopies &operator=(const RoundedCopies &) = delete;

  // The copy of one element, which those of the rest of its weight follow. Null if there is none.
  static Bfloat16 *Find(const Device &device, const void *element);

 private:
  Device &device_;
  std::vector<FloatSpan> weights_;
  std::shared_ptr<void> memory_;
};

}  // namespace jebena
