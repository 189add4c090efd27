#include "data/dir/speaker_stats.h"

#include <cmath>

#include "io/table.h"

namespace jebena {

std::vector<float> ReadStoredMean(const std::string &location, Index dim) {
  const auto stats = ReadObject<DoubleMatrix>(location);
  if (stats.NumRows() < 1 || stats.NumRows() > 2 || stats.NumCols() != dim + 1)
    JEBENA_ERROR << "The statistics at " << location << " are " << stats.NumRows() << " x "
                 << stats.NumCols() << ", but features of " << dim << " columns need 2 x "
                 << dim + 1 << ".";
  const double count = stats(0, dim);
  std::vector<float> mean;
  for (Index col = 0; col < dim && count != 0; ++col) {
    if (!(count > 0 && std::abs(stats(0, col) / count) < 1e9))
      JEBENA_ERROR << "The statistics at " << location << " give no usable mean: a sum is "
                   << stats(0, col) << ", and the count " << count << ".";
    mean.push_back(static_cast<float>(stats(0, col) / count));
  }
  return mean;
}

}  // namespace jebena
