#include "distributed/nccl_sums.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <cstdlib>

#include "base/error.h"
#include "base/strings.h"

namespace jebena {
namespace {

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
    : functions_(functions), device_(device), host_(*host) {
  nccl::UniqueId id{};
  if (host_.Rank() == 0) Check(functions_.get_unique_id(&id), "starting");
  host_.Gather(std::string(id.bytes, sizeof(id.bytes)))[0].copy(id.bytes, sizeof(id.bytes));
  const Deadline deadline(host_.Timeout(), "NCCL has not connected the GPUs");
  Check(functions_.comm_init_rank(&communicator_, host_.Count(), id, host_.Rank()),
        "connecting the GPUs, of which each rank needs its own");
}

void Nccl::StartSum(float *values, Index count) {
  Check(functions_.all_reduce(values, values, count, nccl::kFloat32, nccl::kSum, communicator_,
                              device_.NativeStream()),
        "starting a sum");
}

// After a network error the stream may never finish, so it is polled and not waited for.
void Nccl::Await() {
  const std::unique_ptr<Transfer> end = device_.StartDownload(nullptr, 0);
  while (!end->HasArrived()) {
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
  host_.Abort(fmt::format("NCCL failed in {}: {}. NCCL_DEBUG=WARN makes it say more.", action,
                          functions_.get_error_string(result)));
}

}  // namespace jebena
