// Compiles only if our declarations of NCCL agree with NVIDIA's. It is never linked.
#include <nccl.h>

#include "distributed/nccl_api.h"

namespace jebena::nccl {

static_assert(kSuccess == ncclSuccess && kFloat32 == ncclFloat32 && kSum == ncclSum);
static_assert(sizeof(UniqueId) == sizeof(ncclUniqueId));
static_assert(alignof(UniqueId) == alignof(ncclUniqueId));
static_assert(sizeof(ncclResult_t) == sizeof(int) && sizeof(ncclDataType_t) == sizeof(int) &&
              sizeof(ncclRedOp_t) == sizeof(int));
static_assert(sizeof(ncclComm_t) == sizeof(void *) && sizeof(cudaStream_t) == sizeof(void *));

[[maybe_unused]] constexpr FunctionsOf<ncclResult_t, ncclUniqueId, ncclComm_t, ncclDataType_t,
                                       ncclRedOp_t, cudaStream_t>
    kFunctions{ncclGetUniqueId,       ncclCommInitRank, ncclAllReduce,
               ncclCommGetAsyncError, ncclCommDestroy,  ncclGetErrorString};

}  // namespace jebena::nccl
