#pragma once

#include <string>

#include "base/index.h"

// Memory as the operating system and the driver count it, in bytes.

namespace jebena {

// Left outside a GPU's slab, for cuBLAS, the kernels' code and the uploads.
constexpr Index kGpuHeadroom = 768 << 20;
// A GPU's slab takes the card's memory in pieces of this size.
constexpr Index kGpuPieceSize = 64 << 20;

// What this process can still take: the least that the machine, its control group and those above
// that have left. The file cache counts as free. `root` is a prefix for the paths /proc and /sys.
Index FreeHostMemory(const std::string &root = "");

// This process's resident set, now and at its largest.
Index ResidentMemory();
Index PeakResidentMemory();

}  // namespace jebena
