#include "device/cpu/int8_linear.h"

#include <algorithm>

#include "base/error.h"
#include "device/cpu/int8_dots.h"
#include "device/cpu/thread_scratch.h"

#ifdef __x86_64__
#include <cpuid.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

// With x(k) = step (q(k) - zero) and w(k) = scale v(k),
//   y = step scale (sum q(k) v(k) - zero sum v(k)) + bias.

namespace jebena {
namespace {

constexpr Index kRoundedBlockBytes = 96 * 1024;  // Of rounded inputs.

struct RowRange {
  float step;
  std::uint32_t zero;
};

JEBENA_INLINE RowRange RoundInputs(const float *x, Index count, std::uint32_t offset,
                                   std::uint8_t *rounded) {
  // As integers, positive floats are the largest signed ones and negative floats the largest
  // unsigned ones. Unlike a comparison of floats, this passes a NaN on.
  std::int32_t highest = 0;
  std::uint32_t lowest = BitCast<std::uint32_t>(-0.0f);
#pragma omp simd reduction(max : highest, lowest)
  for (Index k = 0; k < count; ++k) {
    const auto as_signed = BitCast<std::int32_t>(x[k]);
    const auto as_unsigned = BitCast<std::uint32_t>(x[k]);
    highest = as_signed > highest ? as_signed : highest;
    lowest = as_unsigned > lowest ? as_unsigned : lowest;
  }
  // One level is spare, since 0 must fall on a level.
  const float step = (BitCast<float>(highest) - BitCast<float>(lowest)) / 254 + 1e-30f;
  const float factor = 1 / step;
  const std::uint32_t zero = NearestInteger(-BitCast<float>(lowest) * factor + 0.5f) - offset;
#pragma omp simd
  for (Index k = 0; k < count; ++k)
    rounded[k] = static_cast<std::uint8_t>(NearestInteger(x[k] * factor) + zero);
  return {step, zero};
}

template <class Dots>
class Int8Block {
 public:
  JEBENA_INLINE Int8Block(const LinearProblem &problem, const Int8Matrix &weight,
                          const LinearBlock &block)
      : problem_(problem), weight_(weight), block_(block), width_(weight.PaddedInputs()) {
    ranges_ = static_cast<RowRange *>(ThreadScratch(block.num_rows * (sizeof(RowRange) + width_)));
    inputs_ = reinterpret_cast<std::uint8_t *>(ranges_ + block.num_rows);
    // The padding is left as it is, since its weights are 0.
    for (Index row = 0; row < block.num_rows; ++row)
      ranges_[row] = RoundInputs(problem.x + (block.first_row + row) * problem.num_inputs,
                                 problem.num_inputs, Dots::kInputOffset, inputs_ + row * width_);
  }

  JEBENA_INLINE void Compute() const {
    constexpr Index kWide = Dots::kVectors * kLanes;
    Index first = block_.first_output;
    for (; first + kWide <= RoundUp(block_.end_output, kPanel); first += kWide)
      ComputeStrip<Dots::kVectors>(first);
    if constexpr (kWide > kPanel) {
      for (; first < block_.end_output; first += kPanel) ComputeStrip<kPanel / kLanes>(first);
    }
  }

 private:
  static constexpr Index kLanes = Dots::kLanes, kPanel = Int8Matrix::kPanel;
  using Floats = typename Dots::Floats;
  using Words = typename Dots::Words;  // Unsigned, so that no file can make a sum overflow.

  template <Index kVectors>
  JEBENA_INLINE void ComputeStrip(Index first) const {
    Index row = 0;
    for (; row + Dots::kRows <= block_.num_rows; row += Dots::kRows)
      ComputeTile<Dots::kRows, kVectors>(row, first);
    for (; row < block_.num_rows; ++row) ComputeTile<1, kVectors>(row, first);
  }

  template <Index kRows, Index kVectors>
  JEBENA_INLINE void ComputeTile(Index row, Index first) const {
    const Index width = width_;
    const std::uint8_t *x = inputs_ + row * width;
    const std::int8_t *w = weight_.values + first * width;
    Words sums[kRows][kVectors] = {};
    for (Index k = 0; k < width; k += Int8Matrix::kGroup) {
#pragma GCC unroll 4
      for (Index output = 0; output < kVectors * kLanes; output += kPanel) {  // The next strip.
        const Index ahead = (kVectors * kLanes + output) * width + k * kPanel;
        Prefetch(w, ahead);
        Prefetch(w, ahead + int8_dots::kLine);
      }
#pragma GCC unroll 4
      for (Index r = 0; r < kRows; ++r) {
#pragma GCC unroll 4
        for (Index v = 0; v < kVectors; ++v) {
          const Index within = v * kLanes % kPanel;
          Dots::Add(x + r * width + k, w + (v * kLanes - within) * width + k * kPanel + within * 4,
                    &sums[r][v]);
        }
      }
    }
#pragma GCC unroll 4
    for (Index v = 0; v < kVectors; ++v) {
      const Index output = first + v * kLanes, count = block_.end_output - output;
      if (count <= 0) break;
      Floats scales, bias{};
      Words weight_sums;
      LoadVector(weight_.scales + output, &scales);
      LoadVector(weight_.sums + output, &weight_sums);
      if (problem_.bias != nullptr) CopyLanes(problem_.bias + output, count, &bias);
#pragma GCC unroll 4
      for (Index r = 0; r < kRows; ++r) {
        const RowRange range = ranges_[row + r];
        const auto exact =
            reinterpret_cast<typename Dots::Ints>(sums[r][v] - weight_sums * range.zero);
        const Floats y = __builtin_convertvector(exact, Floats) * (scales * range.step) + bias;
        CopyLanes(&y, count,
                  problem_.y + (block_.first_row + row + r) * problem_.num_outputs + output);
      }
    }
  }

  JEBENA_INLINE static void CopyLanes(const void *from, Index count, void *to) {
    if (count >= kLanes) {
      std::memcpy(to, from, sizeof(Floats));
    } else {
      std::memcpy(to, from, count * sizeof(float));
    }
  }

  const LinearProblem problem_;
  const Int8Matrix &weight_;
  const LinearBlock block_;
  const Index width_;
  RowRange *ranges_;
  std::uint8_t *inputs_;  // [rows, width]
};

using BlockFunction = void (*)(const LinearProblem &, const Int8Matrix &, const LinearBlock &);

#define JEBENA_DEFINE_BLOCK_FUNCTION(Dots, ...)                                           \
  __attribute__((__VA_ARGS__)) void ComputeWith##Dots(                                    \
      const LinearProblem &problem, const Int8Matrix &weight, const LinearBlock &block) { \
    Int8Block<int8_dots::Dots>(problem, weight, block).Compute();                         \
  }
JEBENA_DEFINE_BLOCK_FUNCTION(Portable, flatten)

#ifdef __x86_64__
JEBENA_DEFINE_BLOCK_FUNCTION(Avx2, flatten, target(JEBENA_AVX2))
JEBENA_DEFINE_BLOCK_FUNCTION(AvxVnni, flatten, target(JEBENA_AVX_VNNI))
JEBENA_DEFINE_BLOCK_FUNCTION(Avx512, flatten, target(JEBENA_AVX512))
JEBENA_DEFINE_BLOCK_FUNCTION(Avx512Vnni, flatten, target(JEBENA_AVX512_VNNI))

// Older compilers' __builtin_cpu_supports does not know it.
bool HasAvxVnni() {
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  return __get_cpuid_count(7, 1, &eax, &ebx, &ecx, &edx) != 0 && (eax & (1U << 4)) != 0;
}

BlockFunction ChooseBlockFunction() {
  static const bool has_avx_vnni = HasAvxVnni();
  if (CurrentVectorSet() == VectorSet::kAvx512)
    return __builtin_cpu_supports("avx512vnni") ? ComputeWithAvx512Vnni : ComputeWithAvx512;
  if (CurrentVectorSet() == VectorSet::kAvx2)
    return has_avx_vnni ? ComputeWithAvxVnni : ComputeWithAvx2;
  return ComputeWithPortable;
}
#elif defined(__aarch64__)
JEBENA_DEFINE_BLOCK_FUNCTION(ArmDot, flatten)

BlockFunction ChooseBlockFunction() {
  return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0 ? ComputeWithArmDot : ComputeWithPortable;
}
#else
BlockFunction ChooseBlockFunction() { return ComputeWithPortable; }
#endif
#undef JEBENA_DEFINE_BLOCK_FUNCTION

}  // namespace

void LinearOnCpu(const LinearProblem &problem, const Int8Matrix &weight) {
  JEBENA_CHECK(problem.num_inputs == weight.num_inputs &&
               problem.num_outputs == weight.num_outputs);
  const BlockFunction compute = ChooseBlockFunction();
  const Index max_rows = std::clamp<Index>(kRoundedBlockBytes / (problem.num_inputs + 1), 64, 128);
  ForEachBlock(problem, max_rows, Int8Matrix::kPanel,
               [&](const LinearBlock &block) { compute(problem, weight, block); });
}

}  // namespace jebena
