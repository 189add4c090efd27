#pragma once

#include "interop/nemo/parakeet_source.h"
#include "model/network.h"

namespace jebena {

// The source's weights under our names and in our order, as constants on the CPU, with blank as
// token 0. Throws if one is missing, misshapen or not finite, or if one is left over.
Network ConvertParakeet(const ParakeetSource &source, bool int8);

}  // namespace jebena
