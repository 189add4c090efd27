#include <mpi.h>

#include <algorithm>
#include <string>
#include <vector>

#include "base/error.h"
#include "distributed/messenger.h"

namespace jebena {
namespace {

constexpr Index kLargestMessage = 1 << 30;  // MPI counts in ints.

void Check(int status) {
  if (status == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING] = "";
  int length = 0;
  MPI_Error_string(status, text, &length);
  JEBENA_ERROR << "MPI failed: " << text << ".";
}

class MpiMessenger : public Messenger {
 public:
  MpiMessenger() {
    int thread_support = 0;
    Check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &thread_support));
    Check(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    Check(MPI_Comm_rank(MPI_COMM_WORLD, &place_.rank));
    Check(MPI_Comm_size(MPI_COMM_WORLD, &place_.count));
    MPI_Comm machine = MPI_COMM_NULL;
    Check(MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, place_.rank, MPI_INFO_NULL,
                              &machine));
    Check(MPI_Comm_rank(machine, &place_.local_rank));
    Check(MPI_Comm_size(machine, &place_.local_count));
    place_.machine = place_.rank;
    Check(MPI_Bcast(&place_.machine, 1, MPI_INT, 0, machine));
    Check(MPI_Comm_free(&machine));
  }

  Place GetPlace() const override { return place_; }

  void StartSend(int to, const void *bytes, Index count) override {
    for (Index done = 0; done < count; done += kLargestMessage)
      Check(MPI_Isend(static_cast<const char *>(bytes) + done,
                      std::min(count - done, kLargestMessage), MPI_BYTE, to, 0, MPI_COMM_WORLD,
                      NewRequest(to)));
  }

  void StartReceive(int from, void *bytes, Index count) override {
    for (Index done = 0; done < count; done += kLargestMessage)
      Check(MPI_Irecv(static_cast<char *>(bytes) + done, std::min(count - done, kLargestMessage),
                      MPI_BYTE, from, 0, MPI_COMM_WORLD, NewRequest(from)));
  }

  int Poll() override {
    for (; !pending_.empty(); pending_.pop_back()) {
      int is_through = 0;
      Check(MPI_Test(&pending_.back().request, &is_through, MPI_STATUS_IGNORE));
      if (is_through == 0) return pending_.back().peer;
    }
    return -1;
  }

  void Leave() override { MPI_Finalize(); }
  void Abort() override { MPI_Abort(MPI_COMM_WORLD, 1); }

 private:
  struct Pending {
    MPI_Request request;
    int peer;
  };

  MPI_Request *NewRequest(int peer) {
    return &pending_.emplace_back(Pending{MPI_REQUEST_NULL, peer}).request;
  }

  Place place_{};
  std::vector<Pending> pending_;
};

}  // namespace
}  // namespace jebena

extern "C" __attribute__((visibility("default"))) jebena::Messenger *JebenaJoinMpi() {
  return new jebena::MpiMessenger();
}
