#pragma once

#include <cstddef>

// What we use of NCCL 2, declared here so that the build needs none of it. Where nccl.h is
// installed, tests/gpu/nccl_api_check.cc compiles only if the two agree.

namespace jebena::nccl {

constexpr int kSuccess = 0, kFloat32 = 7, kSum = 0;

struct UniqueId {
  char bytes[128];
};

template <class Result, class Id, class Communicator, class Type, class Operation, class Stream>
struct FunctionsOf {
  Result (*get_unique_id)(Id *id);
  Result (*comm_init_rank)(Communicator *communicator, int count, Id id, int rank);
  Result (*all_reduce)(const void *from, void *to, std::size_t count, Type type,
                       Operation operation, Communicator communicator, Stream stream);
  Result (*comm_get_async_error)(Communicator communicator, Result *error);
  Result (*comm_destroy)(Communicator communicator);
  const char *(*get_error_string)(Result result);
};

using Functions = FunctionsOf<int, UniqueId, void *, int, int, void *>;

}  // namespace jebena::nccl
