#pragma once

#include "device/cpu/panels/panel_product.h"

// The kernels that are not VectorTiles.

namespace jebena {

// For AVX2 without VNNI. It subtracts the rows' zeros.
void MultiplyWithShortSums(const PanelProduct &product);

// Whether the processor has AMX, and Linux lets this process use it.
bool CanUseAmx();
// These need panels of whole chunks.
void MultiplyInt8WithAmx(const PanelProduct &product);
void MultiplyBfloat16WithAmx(const PanelProduct &product);

}  // namespace jebena
