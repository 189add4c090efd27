#pragma once

#include <gmock/gmock.h>

#include <string>

#include "base/files.h"
#include "support/paths.h"
#include "support/run_tool.h"

namespace jebena {

// Keeps Open MPI to shared memory and the loopback interface, and from probing for other hardware.
inline constexpr char kLocalMpi[] =
    "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_pml=ob1 "
    "OMPI_MCA_btl=self,vader OMPI_MCA_osc=sm OMPI_MCA_oob_tcp_if_include=lo "
    "HWLOC_COMPONENTS=-gl,-opencl ";

// To precede a command. A job that hangs gets the status 124.
inline std::string Mpirun(int count) {
  return std::string(kLocalMpi) + "timeout -k 5 120 mpirun --oversubscribe --bind-to none -n " +
         std::to_string(count) + " ";
}

inline bool HasMpi() {
  return FileExists(ToolPath("../lib/libjebena_mpi.so")) &&
         RunCommand("command -v mpirun").status == 0;
}

#define SKIP_WITHOUT_MPI() \
  if (!HasMpi()) GTEST_SKIP() << "This build has no MPI."

}  // namespace jebena
