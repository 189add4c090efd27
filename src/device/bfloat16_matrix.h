#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "base/index.h"

namespace jebena {

// A linear layer's weights [outputs, inputs], rounded to bfloat16 and in the order in which the
// kernels read them. Immutable, on the host, and cheap to copy.
struct Bfloat16Matrix {
  static Bfloat16Matrix Round(const float *weight, Index num_outputs, Index num_inputs);
  std::vector<float> Widen() const;

  Index num_outputs = 0, num_inputs = 0;
  std::shared_ptr<const std::uint32_t> panels{};  // As cpu/panels/panel_product.h describes.
};

}  // namespace jebena
