#include "distributed/nccl_sums.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <cstdlib>
#include <utility>

#include "base/error.h"
#include "base/strings.h"

namespace jebena {
namespace {

constexpr char kConnecting[] =
    "connecting the GPUs (each rank needs its own, and srun --gpus-per-task needs --gpu-bind=none)";

// Returns what went wrong, or nothing.
std::string LoadFunctions(nccl::Functions *functions) {
  const char *chosen = std::getenv("JEBENA_NCCL");
  void *library = dlopen(chosen != nullptr ? chosen : "libnccl.so.2", RTLD_NOW | RTLD_LOCAL);
  const auto find = [&](const char *name, auto **function) {
    *function = reinterpret_cast<std::remove_pointer_t<decltype(function)>>(dlsym(library, name));
    return *function != nullptr;
  };
  const bool found = library != nullptr && find("ncclGetUniqueId", &functions->get_unique_id) &&
                     find("ncclCommInitRank", &functions->comm_init_rank) &&
                     find("ncclAllReduce", &functions->all_reduce) &&
                     find("ncclCommGetAsyncError", &functions->comm_get_async_error) &&
                     find("ncclCommDestroy", &functions->comm_destroy) &&
                     find("ncclGetErrorString", &functions->get_error_string);
  return found ? "" : dlerror();
}

}  // namespace

std::unique_ptr<Nccl> Nccl::Connect(Device &device, HostCollectives *host) {
  nccl::Functions functions{};
  for (const std::string &failure : host->Gather(LoadFunctions(&functions))) {
    if (failure.empty()) continue;
    if (host->Rank() == 0)
      JEBENA_WARN << "NCCL cannot be loaded (" << failure
                  << "), so gradients are summed through the host, which is slower. Install NCCL "
                     "2, or set JEBENA_NCCL to its library.";
    return nullptr;
  }
  return std::make_unique<Nccl>(functions, device, host);
}

// NCCL takes the GPU that is current on this thread, which opening the device has made it.
Nccl::Nccl(const nccl::Functions &functions, Device &device, HostCollectives *host)
    : functions_(functions), device_(device), host_(*host), stream_(OpenSideStream(device)) {
  nccl::UniqueId id{};
  if (host_.Rank() == 0) Check(functions_.get_unique_id(&id), "starting");
  host_.Gather(std::string(id.bytes, sizeof(id.bytes)))[0].copy(id.bytes, sizeof(id.bytes));
  const Deadline deadline(host_.Timeout(), "NCCL has not connected the GPUs");
  Check(functions_.comm_init_rank(&communicator_, host_.Count(), id, host_.Rank()), kConnecting);
  // NCCL makes its connections, and waits for the other ranks, in its first sum.
  const Tensor zero = Tensor::Zeros(device, {1});
  stream_->Fork();
  Check(functions_.all_reduce(zero.Data(), zero.Data(), 1, nccl::kFloat32, nccl::kSum,
                              communicator_, stream_->Native()),
        kConnecting);
  stream_->Join();
  Await(*device.StartDownload(nullptr, 0));
}

// The device waits for the earlier sum only now, so no more than two buckets are ever packed.
void Nccl::StartSum(const std::vector<Tensor> &bucket) {
  PackedBucket packed(bucket);
  const Tensor values = packed.Values();
  if (values.NumElements() == 0) return;
  FinishSums();
  in_flight_ = std::move(packed);
  stream_->Fork();
  Check(functions_.all_reduce(values.Data(), values.Data(), values.NumElements(), nccl::kFloat32,
                              nccl::kSum, communicator_, stream_->Native()),
        "starting a sum");
}

void Nccl::FinishSums() {
  if (!in_flight_) return;
  stream_->Join();
  in_flight_->Unpack();
  in_flight_.reset();
}

// After a network error the stream may never finish, so it is polled and not waited for.
void Nccl::Await(const Transfer &transfer) {
  while (!transfer.HasArrived()) {
    int error = nccl::kSuccess;
    Check(functions_.comm_get_async_error(communicator_, &error), "a sum");
    Check(error, "a sum");
    std::this_thread::yield();
  }
}

void Nccl::Close() {
  const Deadline deadline(host_.Timeout(), "NCCL has not shut down");
  Check(functions_.comm_destroy(communicator_), "shutting down");
}

void Nccl::Check(int result, const char *action) {
  if (result == nccl::kSuccess) return;
  stream_->Fork();  // Throws if a kernel's fault is the cause, so that its step is saved.
  host_.Abort(fmt::format("NCCL failed in {}: {}. NCCL_DEBUG=WARN makes it say more.", action,
                          functions_.get_error_string(result)));
}

}  // namespace jebena
