#pragma once

namespace jebena {

// While one exists, SIGTERM, SIGHUP and SIGINT are noted and do not end the process. A second
// SIGINT does, but no second SIGTERM, since Slurm and mpirun may each send one.
class StopSignals {
 public:
  StopSignals();
  ~StopSignals();
  StopSignals(const StopSignals &) = delete;
  StopSignals &operator=(const StopSignals &) = delete;

  static bool HaveArrived();
};

}  // namespace jebena
