#include "device/cpu/panels/panel_product.h"

#include <array>

#include "device/cpu/panels/dots.h"
#include "device/cpu/panels/vector_tiles.h"
#include "device/cpu/panels/x86_kernels.h"

#ifdef __x86_64__
#include <cpuid.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

namespace jebena {
namespace {

struct KernelLists {
  std::vector<PanelKernel> int8, bfloat16;
  bool has_bfloat16_instructions = false;
};

using PlainBf16x4 = dots::PlainBf16<4, 2, 4>;

#define JEBENA_DEFINE_KERNEL(name, Dots, ...)                           \
  __attribute__((__VA_ARGS__)) void name(const PanelProduct &product) { \
    VectorTiles<Dots>::Multiply(product);                               \
  }
JEBENA_DEFINE_KERNEL(PlainInt8, dots::PlainInt8, flatten)
JEBENA_DEFINE_KERNEL(PlainBf16, PlainBf16x4, flatten)

#ifdef __x86_64__
using PlainBf16x8 = dots::PlainBf16<8, 4, 2>;
using PlainBf16x16 = dots::PlainBf16<16, 8, 2>;
JEBENA_DEFINE_KERNEL(Avx2Int8, dots::Avx2, flatten, target(JEBENA_AVX2))
JEBENA_DEFINE_KERNEL(AvxVnniInt8, dots::AvxVnni, flatten, target(JEBENA_AVX_VNNI))
JEBENA_DEFINE_KERNEL(Avx512Int8, dots::Avx512, flatten, target(JEBENA_AVX512))
JEBENA_DEFINE_KERNEL(Avx512VnniInt8, dots::Avx512Vnni, flatten, target(JEBENA_AVX512_VNNI))
JEBENA_DEFINE_KERNEL(Avx2PlainBf16, PlainBf16x8, flatten, target(JEBENA_AVX2))
JEBENA_DEFINE_KERNEL(Avx512PlainBf16, PlainBf16x16, flatten, target(JEBENA_AVX512))
JEBENA_DEFINE_KERNEL(Avx512Bf16, dots::Avx512Bf16, flatten, target(JEBENA_AVX512_BF16))

void AddSpecialKernels(VectorSet set, KernelLists *lists) {
  // Older compilers' __builtin_cpu_supports does not know these.
  constexpr unsigned kAvxVnni = 1U << 4, kAvx512Bf16 = 1U << 5;
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  __get_cpuid_count(7, 1, &eax, &ebx, &ecx, &edx);
  if (set >= VectorSet::kAvx512) {
    if (CanUseAmx()) {
      lists->int8.push_back({"AMX", MultiplyInt8WithAmx, /*min_rows=*/5, kLineWords});
      lists->bfloat16.push_back({"AMX", MultiplyBfloat16WithAmx, 0, kLineWords});
    }
    if ((eax & kAvx512Bf16) != 0) lists->bfloat16.push_back({"AVX512-BF16", Avx512Bf16});
    lists->has_bfloat16_instructions = !lists->bfloat16.empty();
    if (__builtin_cpu_supports("avx512vnni"))
      lists->int8.push_back({"AVX512-VNNI", Avx512VnniInt8});
    lists->int8.push_back({"AVX-512", Avx512Int8});
    lists->bfloat16.push_back({"AVX-512", Avx512PlainBf16});
  }
  if (set >= VectorSet::kAvx2) {
    if ((eax & kAvxVnni) != 0) lists->int8.push_back({"AVX-VNNI", AvxVnniInt8});
    PanelKernel short_sums{"AVX2 with short sums", MultiplyWithShortSums, /*min_rows=*/24};
    short_sums.subtracts_zero = true;
    lists->int8.push_back(short_sums);
    lists->int8.push_back({"AVX2", Avx2Int8});
    lists->bfloat16.push_back({"AVX2", Avx2PlainBf16});
  }
}
#elif defined(__aarch64__)
JEBENA_DEFINE_KERNEL(ArmInt8, dots::ArmDot, flatten)
JEBENA_DEFINE_KERNEL(ArmBf16, dots::ArmBf16, flatten)

void AddSpecialKernels(VectorSet /*set*/, KernelLists *lists) {
  constexpr std::uint64_t kHasBf16 = 1 << 14;  // HWCAP2_BF16, which older headers lack.
  PanelKernel sdot{"SDOT", ArmInt8};
  sdot.input_offset = 128;
  if ((getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0) lists->int8.push_back(sdot);
  lists->has_bfloat16_instructions = (getauxval(AT_HWCAP2) & kHasBf16) != 0;
  if (lists->has_bfloat16_instructions) lists->bfloat16.push_back({"BFDOT", ArmBf16});
}
#else
void AddSpecialKernels(VectorSet /*set*/, KernelLists * /*lists*/) {}
#endif
#undef JEBENA_DEFINE_KERNEL

const KernelLists &CurrentKernels() {
  static const auto for_each_set = [] {
    std::array<KernelLists, static_cast<int>(VectorSet::kAvx512) + 1> all;
    for (int set = 0; set <= static_cast<int>(WidestVectorSet()); ++set) {
      AddSpecialKernels(static_cast<VectorSet>(set), &all[set]);
      all[set].int8.push_back({"plain", PlainInt8});
      all[set].bfloat16.push_back({"plain", PlainBf16});
    }
    return all;
  }();
  return for_each_set[static_cast<int>(CurrentVectorSet())];
}

}  // namespace

const std::vector<PanelKernel> &Int8Kernels() { return CurrentKernels().int8; }
const std::vector<PanelKernel> &Bfloat16Kernels() { return CurrentKernels().bfloat16; }
bool HasBfloat16Instructions() { return CurrentKernels().has_bfloat16_instructions; }

}  // namespace jebena
