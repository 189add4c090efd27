#pragma once

#include <memory>
#include <string>
#include <vector>

#include "distributed/deadline.h"
#include "distributed/messenger.h"

namespace jebena {

// Collectives in host memory. They are made of messages between pairs of ranks rather than of MPI's
// own, so that the order of a sum is ours, and a wait that runs out can name the rank that is late.
// Every failure ends the job.
class HostCollectives {
 public:
  HostCollectives(Messenger *messenger, double timeout);

  int Rank() const { return place_.rank; }
  int Count() const { return place_.count; }
  std::string MachineName() const { return std::to_string(place_.machine) + ":"; }
  double Timeout() const { return timeout_; }

  // A barrier, at which all ranks must have the same operation and count. `timeout_factor`
  // multiplies the time-out.
  void Barrier(const char *operation, Index count = 0, double timeout_factor = 1);
  // In place, of floats or doubles, as ((rank 0 + rank 1) + rank 2) + ... A Barrier must come
  // first.
  template <class Number>
  void Sum(Number *values, Index count);
  std::vector<std::string> Gather(const std::string &bytes);

  void Leave();
  [[noreturn]] void Abort(const std::string &message);
  // Ends the job as the process exits, by when its error has been printed.
  static void FailAtExit(std::unique_ptr<HostCollectives> host);

 private:
  struct Handshake;

  // Calls start(peer) for every other rank, and waits for the messages that it starts. Returns a
  // rank that has not answered within `seconds`, or -1.
  template <class Start>
  int TryWithEachPeer(double seconds, const Start &start);
  template <class Start>
  void WithEachPeer(const Start &start, double timeout_factor = 1);
  void StartHandshake(int peer, std::vector<Handshake> *handshakes);
  // Every rank's count, after checking that the operations agree.
  std::vector<Index> ShakeHands(const char *operation, Index count, double timeout_factor = 1);
  void Fail();

  Messenger &messenger_;
  Messenger::Place place_;
  double timeout_;
  const char *operation_ = "";
  std::vector<char> terms_;
};

}  // namespace jebena
