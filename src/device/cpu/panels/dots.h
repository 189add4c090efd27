#pragma once

#include "device/cpu/panels/panel_product.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

// The one step of a product that differs between processors. Add(x, w, &sums) adds to each lane the
// dot product of the kWords words at x with one column's words, which are at w + lane and in the
// lines after it. A tile of sums is kRows x kVectors registers.

namespace jebena::dots {

using Word = std::uint32_t;

JEBENA_INLINE Word LoadWord(const Word *x) {
  Word word = 0;
  LoadVector(x, &word);
  return word;
}

// In int8, x has unsigned bytes and w signed ones. The sums are unsigned, so that no file can make
// them overflow.
template <Index kCount, Index kTileRows, Index kTileVectors, Index kStepWords = 1>
struct Int8 : Vectors<kCount> {
  using Sums = typename Vectors<kCount>::Words;
  static constexpr Index kRows = kTileRows, kVectors = kTileVectors, kWords = kStepWords;
};

template <Index kCount, Index kTileRows, Index kTileVectors>
struct Bf16 : Int8<kCount, kTileRows, kTileVectors> {
  using Sums = typename Vectors<kCount>::Floats;
};

struct PlainInt8 : Int8<4, 2, 4, 2> {
  using Shorts = std::int16_t __attribute__((vector_size(16)));
  using Halves = std::uint16_t __attribute__((vector_size(16)));

  static void Add(const Word *x, const Word *w, Sums *sums) {
    const auto pairs = [](const Word *four, const Word *line) {
      const auto inputs = reinterpret_cast<Halves>(Words{} + LoadWord(four));
      Halves weights;
      LoadVector(line, &weights);
      const auto high = [](Halves bytes) {
        return reinterpret_cast<Halves>(reinterpret_cast<Shorts>(bytes) >> 8);
      };
      return (inputs & 255) * high(weights << 8) + (inputs >> 8) * high(weights);
    };
    const auto both = reinterpret_cast<Words>(pairs(x, w) + pairs(x + 1, w + kLineWords));
    *sums += reinterpret_cast<Words>((reinterpret_cast<Ints>(both << 16) >> 16) +
                                     (reinterpret_cast<Ints>(both) >> 16));
  }
};

// Widens both halves of a word to floats, whose products are then exact.
template <Index kCount, Index kTileRows, Index kTileVectors>
struct PlainBf16 : Bf16<kCount, kTileRows, kTileVectors> {
  using Floats = typename Vectors<kCount>::Floats;
  using Words = typename Vectors<kCount>::Words;

  JEBENA_INLINE static void Add(const Word *x, const Word *w, Floats *sums) {
    constexpr Word kUpper = 0xffff0000;
    Floats word;  // As floats, or the compiler would take it apart before it is broadcast.
#pragma omp simd
    for (Index lane = 0; lane < kCount; ++lane) word[lane] = BitCast<float>(LoadWord(x));
    const auto inputs = reinterpret_cast<Words>(word);
    Words weights;
    LoadVector(w, &weights);
    *sums += reinterpret_cast<Floats>(inputs & kUpper) * reinterpret_cast<Floats>(weights & kUpper);
    *sums += reinterpret_cast<Floats>(inputs << 16) * reinterpret_cast<Floats>(weights << 16);
  }
};

#ifdef __x86_64__

#define JEBENA_AVX_VNNI JEBENA_AVX2 ",avxvnni"
#define JEBENA_AVX512_VNNI JEBENA_AVX512 ",avx512vnni"
#define JEBENA_AVX512_BF16 JEBENA_AVX512 ",avx512bf16"

// As a float, since on Zen an integer's broadcast takes a vector unit besides the load.
__attribute__((target(JEBENA_AVX2))) inline __m256i Broadcast256(const Word *x) {
  return _mm256_castps_si256(_mm256_broadcast_ss(reinterpret_cast<const float *>(x)));
}
__attribute__((target(JEBENA_AVX2))) inline __m256i Load256(const Word *w) {
  return _mm256_loadu_si256(reinterpret_cast<const __m256i *>(w));
}
__attribute__((target(JEBENA_AVX512))) inline __m512i Broadcast512(const Word *x) {
  return _mm512_set1_epi32(static_cast<int>(LoadWord(x)));
}

struct Avx2 : Int8<8, 4, 2, 2> {
  __attribute__((target(JEBENA_AVX2))) static void Add(const Word *x, const Word *w, Sums *sums) {
    const __m256i both =
        _mm256_add_epi16(_mm256_maddubs_epi16(Broadcast256(x), Load256(w)),
                         _mm256_maddubs_epi16(Broadcast256(x + 1), Load256(w + kLineWords)));
    *sums += reinterpret_cast<Sums>(_mm256_madd_epi16(both, _mm256_set1_epi16(1)));
  }
};

struct AvxVnni : Int8<8, 6, 2> {
  __attribute__((target(JEBENA_AVX_VNNI))) static void Add(const Word *x, const Word *w,
                                                           Sums *sums) {
    *sums = reinterpret_cast<Sums>(
        _mm256_dpbusd_avx_epi32(reinterpret_cast<__m256i>(*sums), Broadcast256(x), Load256(w)));
  }
};

// Tall tiles read the fewest bytes for each product: a row costs 4 bytes a step, and a panel 64.
struct Avx512 : Int8<16, 8, 2, 2> {
  __attribute__((target(JEBENA_AVX512))) static void Add(const Word *x, const Word *w, Sums *sums) {
    const __m512i both = _mm512_add_epi16(
        _mm512_maddubs_epi16(Broadcast512(x), _mm512_loadu_si512(w)),
        _mm512_maddubs_epi16(Broadcast512(x + 1), _mm512_loadu_si512(w + kLineWords)));
    *sums += reinterpret_cast<Sums>(_mm512_madd_epi16(both, _mm512_set1_epi16(1)));
  }
};

struct Avx512Vnni : Int8<16, 12, 2> {
  __attribute__((target(JEBENA_AVX512_VNNI))) static void Add(const Word *x, const Word *w,
                                                              Sums *sums) {
    *sums = reinterpret_cast<Sums>(_mm512_dpbusd_epi32(reinterpret_cast<__m512i>(*sums),
                                                       Broadcast512(x), _mm512_loadu_si512(w)));
  }
};

struct Avx512Bf16 : Bf16<16, 12, 2> {
  __attribute__((target(JEBENA_AVX512_BF16))) static void Add(const Word *x, const Word *w,
                                                              Sums *sums) {
    *sums = _mm512_dpbf16_ps(*sums, reinterpret_cast<__m512bh>(_mm512_loadu_si512(w)),
                             reinterpret_cast<__m512bh>(Broadcast512(x)));
  }
};

#elif defined(__aarch64__)

// These are assembly, since older compilers declare the intrinsics only if the whole file is built
// for them. Each works on a copy of the sums, or GCC would keep them in memory.
#if defined(__ARM_FEATURE_DOTPROD) && defined(__ARM_FEATURE_BF16_VECTOR_ARITHMETIC)
#define JEBENA_ALLOW_DOTS ""
#else
#define JEBENA_ALLOW_DOTS ".arch armv8.2-a+dotprod+bf16\n\t"
#endif

// Both factors are signed.
struct ArmDot : Int8<4, 6, 4> {
  static void Add(const Word *x, const Word *w, Sums *sums) {
    Words weights;
    LoadVector(w, &weights);
    Sums total = *sums;
    asm(JEBENA_ALLOW_DOTS "sdot %0.4s, %1.16b, %2.4b[0]"
        : "+w"(total)
        : "w"(weights), "w"(BitCast<float>(LoadWord(x))));
    *sums = total;
  }
};

struct ArmBf16 : Bf16<4, 6, 4> {
  static void Add(const Word *x, const Word *w, Sums *sums) {
    Words weights;
    LoadVector(w, &weights);
    Sums total = *sums;
    asm(JEBENA_ALLOW_DOTS "bfdot %0.4s, %1.8h, %2.2h[0]"
        : "+w"(total)
        : "w"(weights), "w"(BitCast<float>(LoadWord(x))));
    *sums = total;
  }
};

#endif

}  // namespace jebena::dots
