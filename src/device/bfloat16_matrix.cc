#include "device/bfloat16_matrix.h"

#include <algorithm>

#include "base/parallel.h"
#include "device/cpu/panels/pack_bfloat16.h"
#include "device/device.h"

namespace jebena {

Bfloat16Matrix Bfloat16Matrix::Round(const float *weight, Index num_outputs, Index num_inputs) {
  const Index num_panels = DivideRoundingUp(num_outputs, kPanelCols);
  const Index panel_size = Bfloat16WordsPerPanel(num_inputs) * kPanelCols;
  const auto panels = std::static_pointer_cast<std::uint32_t>(
      CpuDevice().Allocate(num_panels * panel_size * sizeof(std::uint32_t)));
  const MatrixRef matrix{const_cast<float *>(weight), ElementType::kFloat32, num_outputs,
                         num_inputs, num_inputs};
  ParallelFor(num_panels, 1 + 4096 / (num_inputs + 1), [&](Index begin, Index end) {
    const Index first = begin * kPanelCols, count = std::min(end * kPanelCols, num_outputs) - first;
    PackBfloat16Panels(matrix.Rows(first, count).Transposed(), panels.get() + begin * panel_size);
  });
  return {num_outputs, num_inputs, panels};
}

std::vector<float> Bfloat16Matrix::Widen() const {
  const Index words_per_panel = Bfloat16WordsPerPanel(num_inputs);
  std::vector<float> weight(num_outputs * num_inputs);
  for (Index output = 0; output < num_outputs; ++output) {
    const std::uint32_t *column =
        panels.get() + output / kPanelCols * words_per_panel * kPanelCols + output % kPanelCols;
    for (Index k = 0; k < num_inputs; ++k)
      weight[output * num_inputs + k] =
          Bfloat16{static_cast<std::uint16_t>(column[k / 2 * kPanelCols] >> (k % 2 * 16))};
  }
  return weight;
}

}  // namespace jebena
