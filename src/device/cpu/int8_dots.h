#pragma once

#include "device/cpu/cpu_vectors.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

// The one step of an int8 product that differs between processors. Add(x, w, &sums) adds to each
// lane the dot product of the 8 unsigned bytes at x with one output's signed bytes: 4 of them at
// w + 4 lane, and 4 a line further on. A tile of sums is kRows x kVectors registers.

namespace jebena::int8_dots {

constexpr Index kLine = 64;  // 16 outputs x 4 inputs.

JEBENA_INLINE std::int32_t FourBytes(const std::uint8_t *x) {
  std::int32_t bytes = 0;
  LoadVector(x, &bytes);
  return bytes;
}

template <Index kCount>
struct Defaults : Vectors<kCount> {
  static constexpr Index kRows = 4, kVectors = 4;
  static constexpr std::uint32_t kInputOffset =
      0;  // Subtracted from each byte of x; 128 makes it signed.
};

struct Portable : Defaults<4> {
  static constexpr Index kRows = 2;
  using Shorts = std::int16_t __attribute__((vector_size(16)));
  using Halves = std::uint16_t __attribute__((vector_size(16)));

  static void Add(const std::uint8_t *x, const std::int8_t *w, Words *sums) {
    const auto pairs = [](const std::uint8_t *four, const std::int8_t *line) {
      const auto inputs = reinterpret_cast<Halves>(Ints{} + FourBytes(four));
      Halves weights;
      LoadVector(line, &weights);
      const auto high = [](Halves bytes) {
        return reinterpret_cast<Halves>(reinterpret_cast<Shorts>(bytes) >> 8);
      };
      return (inputs & 255) * high(weights << 8) + (inputs >> 8) * high(weights);
    };
    const auto both = reinterpret_cast<Words>(pairs(x, w) + pairs(x + 4, w + kLine));
    *sums += reinterpret_cast<Words>((reinterpret_cast<Ints>(both << 16) >> 16) +
                                     (reinterpret_cast<Ints>(both) >> 16));
  }
};

#ifdef __x86_64__

#define JEBENA_AVX_VNNI JEBENA_AVX2 ",avxvnni"
#define JEBENA_AVX512_VNNI JEBENA_AVX512 ",avx512vnni"

struct Avx2 : Defaults<8> {
  static constexpr Index kVectors = 2;

  __attribute__((target(JEBENA_AVX2))) static void Add(const std::uint8_t *x, const std::int8_t *w,
                                                       Words *sums) {
    const auto *lines = reinterpret_cast<const __m256i *>(w);
    const __m256i both = _mm256_add_epi16(
        _mm256_maddubs_epi16(_mm256_set1_epi32(FourBytes(x)), _mm256_loadu_si256(lines)),
        _mm256_maddubs_epi16(_mm256_set1_epi32(FourBytes(x + 4)), _mm256_loadu_si256(lines + 2)));
    *sums += reinterpret_cast<Words>(_mm256_madd_epi16(both, _mm256_set1_epi16(1)));
  }
};

struct AvxVnni : Defaults<8> {
  static constexpr Index kVectors = 2;

  __attribute__((target(JEBENA_AVX_VNNI))) static void Add(const std::uint8_t *x,
                                                           const std::int8_t *w, Words *sums) {
    const auto *lines = reinterpret_cast<const __m256i *>(w);
    const __m256i half =
        _mm256_dpbusd_avx_epi32(reinterpret_cast<__m256i>(*sums), _mm256_set1_epi32(FourBytes(x)),
                                _mm256_loadu_si256(lines));
    *sums = reinterpret_cast<Words>(_mm256_dpbusd_avx_epi32(
        half, _mm256_set1_epi32(FourBytes(x + 4)), _mm256_loadu_si256(lines + 2)));
  }
};

struct Avx512 : Defaults<16> {
  __attribute__((target(JEBENA_AVX512))) static void Add(const std::uint8_t *x,
                                                         const std::int8_t *w, Words *sums) {
    const __m512i both = _mm512_add_epi16(
        _mm512_maddubs_epi16(_mm512_set1_epi32(FourBytes(x)), _mm512_loadu_si512(w)),
        _mm512_maddubs_epi16(_mm512_set1_epi32(FourBytes(x + 4)), _mm512_loadu_si512(w + kLine)));
    *sums += reinterpret_cast<Words>(_mm512_madd_epi16(both, _mm512_set1_epi16(1)));
  }
};

struct Avx512Vnni : Defaults<16> {
  __attribute__((target(JEBENA_AVX512_VNNI))) static void Add(const std::uint8_t *x,
                                                              const std::int8_t *w, Words *sums) {
    const __m512i half = _mm512_dpbusd_epi32(
        reinterpret_cast<__m512i>(*sums), _mm512_set1_epi32(FourBytes(x)), _mm512_loadu_si512(w));
    *sums = reinterpret_cast<Words>(_mm512_dpbusd_epi32(half, _mm512_set1_epi32(FourBytes(x + 4)),
                                                        _mm512_loadu_si512(w + kLine)));
  }
};

#elif defined(__aarch64__)

#ifdef __ARM_FEATURE_DOTPROD
#define JEBENA_ALLOW_SDOT ""
#else
#define JEBENA_ALLOW_SDOT ".arch armv8.2-a+dotprod\n\t"
#endif

// Armv8.2's dot product. It is assembly, since older compilers declare the intrinsic only if the
// whole file is built for it.
struct ArmDot : Defaults<4> {
  static constexpr std::uint32_t kInputOffset = 128;

  static void Add(const std::uint8_t *x, const std::int8_t *w, Words *sums) {
    Words first, second;
    std::uint64_t inputs = 0;
    LoadVector(w, &first);
    LoadVector(w + kLine, &second);
    LoadVector(x, &inputs);
    asm(JEBENA_ALLOW_SDOT "sdot %0.4s, %1.16b, %3.4b[0]\n\tsdot %0.4s, %2.16b, %3.4b[1]"
        : "+&w"(*sums)
        : "w"(first), "w"(second), "w"(BitCast<double>(inputs)));
  }
};

#endif

}  // namespace jebena::int8_dots
