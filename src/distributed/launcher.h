#pragma once

#include "distributed/messenger.h"

namespace jebena {

// Loads MPI and joins the other tasks that mpirun or srun has started; null if there are none. The
// messenger lasts as long as the process. Throws, with the remedy, if they cannot be joined.
Messenger *JoinLaunchedTasks(double timeout);

}  // namespace jebena
