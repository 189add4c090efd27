#pragma once

namespace jebena {

// oneDNN's rate on a large square product with NumThreads() threads, in 10^9 operations a second:
// the best of three.
double MeasureLargeGemmRate();
double MeasureLargeInt8GemmRate();

}  // namespace jebena
