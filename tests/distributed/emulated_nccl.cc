// A stand-in for NCCL on the emulated GPU. It checks how we call NCCL, and nothing of NCCL itself.
// JEBENA_EMULATED_NCCL=hang or =error makes rank 1 do that.
#include <cuda_runtime.h>
#include <mpi.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>

#include "distributed/nccl_api.h"

namespace jebena::nccl {
namespace {

constexpr int kInvalidArgument = 4, kRemoteError = 6;
constexpr UniqueId kId{"from rank 0"};

struct Communicator {
  int rank = -1, num_sums = 0;
  cudaStream_t stream = nullptr;
} only_communicator;

bool HasFault(const std::string &fault) {
  const char *chosen = std::getenv("JEBENA_EMULATED_NCCL");
  return only_communicator.rank == 1 && chosen != nullptr && chosen == fault;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's names.
extern "C" {

int ncclGetUniqueId(UniqueId *id) {
  *id = kId;
  return kSuccess;
}

int ncclCommInitRank(Communicator **communicator, int count, UniqueId id, int rank) {
  int mpi_count = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &mpi_count);
  MPI_Comm_rank(MPI_COMM_WORLD, &only_communicator.rank);
  *communicator = &only_communicator;
  const bool agrees =
      count == mpi_count && rank == only_communicator.rank && std::string(id.bytes) == kId.bytes;
  return agrees ? kSuccess : kInvalidArgument;
}

int ncclAllReduce(const void *from, void *to, std::size_t count, int type, int operation,
                  Communicator *communicator, cudaStream_t stream) {
  if (type != kFloat32 || operation != kSum || stream == nullptr) return kInvalidArgument;
  if (HasFault("hang")) sleep(60);
  communicator->stream = stream;
  ++communicator->num_sums;
  const std::size_t bytes = count * sizeof(float);
  float *values = nullptr;
  const bool has_summed =
      cudaMallocHost(&values, bytes) == cudaSuccess &&
      cudaMemcpyAsync(values, from, bytes, cudaMemcpyDeviceToHost, stream) == cudaSuccess &&
      cudaStreamSynchronize(stream) == cudaSuccess &&
      MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD) == 0 &&
      cudaMemcpyAsync(to, values, bytes, cudaMemcpyHostToDevice, stream) == cudaSuccess &&
      cudaStreamSynchronize(stream) == cudaSuccess;
  cudaFreeHost(values);
  return has_summed ? kSuccess : kInvalidArgument;
}

// The emulated GPU works only while the host waits for it.
int ncclCommGetAsyncError(Communicator *communicator, int *error) {
  cudaStreamSynchronize(communicator->stream);
  *error = HasFault("error") ? kRemoteError : kSuccess;
  return kSuccess;
}

int ncclCommDestroy(Communicator *communicator) {
  std::fprintf(stderr, "NCCL made %d sums.\n", communicator->num_sums);
  return kSuccess;
}

const char *ncclGetErrorString(int result) {
  return result == kRemoteError ? "remote process exited" : "invalid argument";
}
}
// NOLINTEND(readability-identifier-naming)

}  // namespace jebena::nccl
