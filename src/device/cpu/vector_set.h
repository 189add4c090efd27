#pragma once

namespace jebena {

// The instruction sets that every CPU kernel is built for. Only the first exists outside x86-64.
enum class VectorSet { kBaseline, kAvx2, kAvx512 };

// The wider two, for the compiler's `target` attribute.
#define JEBENA_AVX2 "avx2,fma"
#define JEBENA_AVX512 "avx2,fma,avx512f,avx512vl,avx512dq,avx512bw"

VectorSet WidestVectorSet();

// The set that kernels run with: the widest, unless UseVectorSet chose a narrower one.
VectorSet CurrentVectorSet();
void UseVectorSet(VectorSet set);

const char *VectorSetName(VectorSet set);

}  // namespace jebena
