#include "feat/dither.h"

#include <algorithm>

#include "device/cpu/cpu_vectors.h"
#include "feat/vector_log.h"

namespace jebena {
namespace {

// cos(2 pi turn) for a turn in [0, 1], as the Taylor series of a sine within a right angle of 0.
JEBENA_INLINE float CosineOfTurn(float turn) {
  const float angle = 6.2831853f * (fabsf(turn - 0.5f) - 0.25f), square = angle * angle;
  float series = -1.0f / 39916800;
  series = series * square + 1.0f / 362880;
  series = series * square - 1.0f / 5040;
  series = series * square + 1.0f / 120;
  series = series * square - 1.0f / 6;
  return (series * square + 1) * angle;
}

struct Dither {
  RandomKey key;
  Index first_draw;
  float deviation;
  Index count;
  float *samples;

  // The bits are drawn in a loop of their own, since few processors multiply 64-bit lanes.
  template <Index kLanes>
  void Run() const {
    constexpr Index kBlockSize = 512;
    std::uint64_t bits[kBlockSize];
    const float scale = deviation;
    for (Index first = 0; first < count; first += kBlockSize) {
      const Index size = std::min(kBlockSize, count - first);
      float *block = samples + first;
      for (Index i = 0; i < size; ++i) bits[i] = key.Bits(first_draw + first + i);
#pragma omp simd
      for (Index i = 0; i < size; ++i) {
        const float uniform = static_cast<float>(static_cast<int>(bits[i] >> 40)) * 0x1p-24f;
        const float turn = static_cast<float>(static_cast<int>(bits[i]) & 0xffffff) * 0x1p-24f;
        block[i] += scale * sqrtf(-2 * VectorLog<float>(1 - uniform)) * CosineOfTurn(turn);
      }
    }
  }
};

}  // namespace

void AddDither(RandomKey key, Index first_draw, float deviation, Index count, float *samples) {
  RunVectorized(Dither{key, first_draw, deviation, count, samples});
}

}  // namespace jebena
