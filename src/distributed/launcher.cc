#include "distributed/launcher.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/files.h"
#include "base/strings.h"
#include "distributed/deadline.h"

namespace jebena {
namespace {

// A busy cluster takes a while to start MPI, however quick the steps are.
constexpr double kLeastSecondsToJoin = 60;

struct Launcher {
  const char *name;
  const char *count_variable;
  const char *remedy;
};

// mpirun comes first, since within an allocation it starts its daemons through srun. Slurm sets
// this variable only for srun's tasks, whereas a batch script has SLURM_NTASKS too.
constexpr Launcher kLaunchers[] = {
    {"mpirun", "OMPI_COMM_WORLD_SIZE", "Use the mpirun of the MPI that Jebena was built with."},
    {"srun", "SLURM_STEP_NUM_TASKS", "Use srun --mpi=pmix, or mpirun within the allocation."},
    {"mpiexec", "PMI_SIZE", "Use the mpirun of the MPI that Jebena was built with."}};

int NumTasks(const Launcher &launcher) {
  const char *text = std::getenv(launcher.count_variable);
  return text == nullptr ? 0 : ParseNumber<int>(text).value_or(0);
}

std::string BackEndPath() {
  if (const char *chosen = std::getenv("JEBENA_MPI_BACK_END")) return chosen;
  return BesideLibrary("libjebena_mpi.so");
}

Messenger *Join(const Launcher &launcher, double timeout) {
  const int num_tasks = NumTasks(launcher);
  const std::string started =
      fmt::format("{} has started {} tasks, but ", launcher.name, num_tasks);
  const std::string back_end = BackEndPath();
  if (!FileExists(back_end))
    JEBENA_ERROR << started << "this build has no MPI back end (" << back_end
                 << "). Install Open MPI with its headers and build again, or start one task.";
  if (std::getenv("PMIX_RANK") == nullptr) {
    const char *pmi_rank = std::getenv("PMI_RANK");
    if (pmi_rank == nullptr)
      JEBENA_ERROR << started << "has given MPI no way to join them. " << launcher.remedy;
    // An Open MPI that lacks the older protocol ends the process, so this cannot wait.
    if (std::string(pmi_rank) == "0")
      JEBENA_WARN << started << "without PMIx, so MPI may fail to join them. " << launcher.remedy;
  }

  // Commands in wav.scp are forked, and touch none of MPI's memory.
  setenv("OMPI_MCA_mpi_warn_on_fork", "0", /*replace=*/0);
  // A ring adds in a fixed order, which NCCL's other algorithms do not promise. It is set here,
  // while no other thread reads the environment.
  setenv("NCCL_ALGO", "Ring", /*replace=*/0);

  // Open MPI's plugins look for its symbols in the global scope.
  void *library = dlopen(back_end.c_str(), RTLD_NOW | RTLD_GLOBAL);
  void *join = library != nullptr ? dlsym(library, "JebenaJoinMpi") : nullptr;
  if (join == nullptr)
    JEBENA_ERROR << started << "MPI cannot be loaded: " << dlerror()
                 << ". Install the MPI that Jebena was built with, or load its module.";

  const Deadline deadline(std::max(timeout, kLeastSecondsToJoin), "not all ranks have started");
  Messenger *messenger = reinterpret_cast<Messenger *(*)()>(join)();
  if (messenger->GetPlace().count != num_tasks)
    JEBENA_ERROR << started << "MPI has joined " << messenger->GetPlace().count << ". "
                 << launcher.remedy;
  return messenger;
}

}  // namespace

Messenger *JoinLaunchedTasks(double timeout) {
  for (const Launcher &launcher : kLaunchers) {
    const int num_tasks = NumTasks(launcher);
    if (num_tasks > 0) return num_tasks == 1 ? nullptr : Join(launcher, timeout);
  }
  return nullptr;
}

}  // namespace jebena
