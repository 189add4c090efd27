// A stand-in for NCCL on the emulated GPU. It checks how we call NCCL, and nothing of NCCL itself.
// JEBENA_EMULATED_NCCL=hang or =error makes rank 1 do that, once it has connected.
#include <cuda_runtime.h>
#include <mpi.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include "distributed/nccl_api.h"
#include "emulator/machine.h"

namespace jebena::nccl {
namespace {

constexpr int kInvalidArgument = 4, kRemoteError = 6;
constexpr UniqueId kId{"from rank 0"};

struct Communicator {
  int rank = -1, num_sums = 0;
} only_communicator;

bool HasFault(const std::string &fault) {
  const char *chosen = std::getenv("JEBENA_EMULATED_NCCL");
  return only_communicator.rank == 1 && only_communicator.num_sums > 1 && chosen != nullptr &&
         chosen == fault;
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
  ++communicator->num_sums;
  if (HasFault("hang")) sleep(60);
  // The terms are read as early as the stream allows, and the sums are written as late, so a wait
  // that is missing on either side gives wrong values.
  std::vector<float> values(count);
  const std::size_t bytes = count * sizeof(float);
  const bool has_summed =
      cudaMemcpyAsync(values.data(), from, bytes, cudaMemcpyDeviceToHost, stream) == cudaSuccess &&
      MPI_Allreduce(MPI_IN_PLACE, values.data(), count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD) == 0 &&
      emulator::Enqueue(stream, [=] { std::memcpy(to, values.data(), bytes); }) == cudaSuccess;
  return has_summed ? kSuccess : kInvalidArgument;
}

// The emulated GPU works only while the host waits for it.
int ncclCommGetAsyncError(Communicator * /*communicator*/, int *error) {
  emulator::FinishAllWork();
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
