#pragma once

#include "base/index.h"

namespace jebena {

// What we use of MPI. It is implemented in libjebena_mpi.so, which only a job of several tasks
// loads. Failures throw an Error.
class Messenger {
 public:
  struct Place {
    int rank, count;
    int local_rank, local_count;  // Among the ranks that share this one's memory.
    int machine;                  // The lowest of those ranks.
  };

  virtual ~Messenger() = default;
  virtual Place GetPlace() const = 0;

  // Messages between two ranks arrive in order. Their bytes must stay until they are through.
  virtual void StartSend(int to, const void *bytes, Index count) = 0;
  virtual void StartReceive(int from, void *bytes, Index count) = 0;
  // Moves the messages along without waiting. Returns a rank with which one is still under way, or
  // -1 once all are through.
  virtual int Poll() = 0;

  // Blocks until all ranks have called it.
  virtual void Leave() = 0;
  // Has the launcher kill every rank.
  virtual void Abort() = 0;
};

}  // namespace jebena
