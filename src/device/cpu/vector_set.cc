#include "device/cpu/vector_set.h"

#include <atomic>

#include "base/error.h"

namespace jebena {
namespace {

std::atomic<VectorSet> &ChosenSet() {
  static std::atomic<VectorSet> chosen{WidestVectorSet()};
  return chosen;
}

}  // namespace

VectorSet WidestVectorSet() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    const bool has_avx512 =
        __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
    return has_avx512 ? VectorSet::kAvx512 : VectorSet::kAvx2;
  }
#endif
  return VectorSet::kBaseline;
}

VectorSet CurrentVectorSet() { return ChosenSet(); }

void UseVectorSet(VectorSet set) {
  JEBENA_CHECK(set <= WidestVectorSet()) << "This processor lacks " << VectorSetName(set) << ".";
  ChosenSet() = set;
}

const char *VectorSetName(VectorSet set) {
  if (set == VectorSet::kAvx512) return "AVX-512";
  return set == VectorSet::kAvx2 ? "AVX2" : "baseline";
}

}  // namespace jebena
