#include "device/linear_product.h"

namespace jebena {

std::vector<float> PackedWeight::Unpack() const {
  if (const auto *int8 = std::get_if<Int8Matrix>(&matrix)) return int8->Dequantize();
  return std::get<Bfloat16Matrix>(matrix).Widen();
}

}  // namespace jebena
