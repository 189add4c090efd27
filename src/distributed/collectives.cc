#include "distributed/collectives.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "base/error.h"
#include "base/strings.h"

namespace jebena {
namespace {

using Clock = std::chrono::steady_clock;

// A short wait spins, for speed. A longer one sleeps, and leaves the processor to loading batches.
constexpr double kSecondsOfSpinning = 1e-3;
constexpr std::chrono::microseconds kSleep(50);
constexpr double kSecondsToAbort = 10;

// For the other ranks to print their errors, if all have failed.
constexpr double kSecondsToFail = 5;
constexpr char kFailure[] = "a failure";

[[noreturn]] void AbortJob(Messenger *messenger) {
  const Deadline deadline(kSecondsToAbort, "MPI has not ended the other ranks");
  messenger->Abort();
  _exit(1);
}

}  // namespace

struct HostCollectives::Handshake {
  char operation[32];
  Index count;

  static Handshake At(const char *operation, Index count) {
    Handshake handshake{"", count};
    std::snprintf(handshake.operation, sizeof(handshake.operation), "%s", operation);
    return handshake;
  }
  bool IsAt(const char *other) const {
    return std::strncmp(operation, other, sizeof(operation)) == 0;
  }
};

HostCollectives::HostCollectives(Messenger *messenger, double timeout)
    : messenger_(*messenger), place_(messenger->GetPlace()), timeout_(timeout) {}

template <class Start>
int HostCollectives::TryWithEachPeer(double seconds, const Start &start) {
  try {
    // Each rank begins with its successor, so that they do not all send to one at a time.
    for (int turn = 1; turn < Count(); ++turn) start((Rank() + turn) % Count());
    double waited = 0;
    for (Clock::time_point before = Clock::now();;) {
      const int peer = messenger_.Poll();
      if (peer < 0 || waited > seconds) return peer;
      if (waited < kSecondsOfSpinning) {
        std::this_thread::yield();
      } else {
        std::this_thread::sleep_for(kSleep);
      }
      const Clock::time_point now = Clock::now();
      // A longer gap means that we were suspended too, as by `scontrol suspend`.
      waited += std::min(std::chrono::duration<double>(now - before).count(), 1.0);
      before = now;
    }
  } catch (const Error &error) {
    Abort(std::string(error.what()) + " A rank may be lost. Run the job again to resume.");
  }
}

template <class Start>
void HostCollectives::WithEachPeer(const Start &start, double timeout_factor) {
  const double seconds = timeout_factor * timeout_;
  const int late_rank = TryWithEachPeer(seconds, start);
  if (late_rank >= 0)
    Abort(TimeoutMessage(seconds,
                         fmt::format("rank {} has not answered at {}", late_rank, operation_)));
}

void HostCollectives::StartHandshake(int peer, std::vector<Handshake> *handshakes) {
  messenger_.StartReceive(peer, &(*handshakes)[peer], sizeof(Handshake));
  messenger_.StartSend(peer, &(*handshakes)[Rank()], sizeof(Handshake));
}

std::vector<Index> HostCollectives::ShakeHands(const char *operation, Index count,
                                               double timeout_factor) {
  operation_ = operation;
  std::vector<Handshake> handshakes(Count(), Handshake::At(operation, count));
  WithEachPeer([&](int peer) { StartHandshake(peer, &handshakes); }, timeout_factor);
  std::vector<Index> counts(Count());
  for (int rank = 0; rank < Count(); ++rank) {
    // That rank has already printed its error.
    if (handshakes[rank].IsAt(kFailure)) AbortJob(&messenger_);
    if (!handshakes[rank].IsAt(operation))
      Abort(fmt::format("Rank {} is at {}, but rank {} at {}. ", Rank(), operation, rank,
                        handshakes[rank].operation) +
            "All ranks need the same options, data and version.");
    counts[rank] = handshakes[rank].count;
  }
  return counts;
}

void HostCollectives::Barrier(const char *operation, Index count, double timeout_factor) {
  const std::vector<Index> counts = ShakeHands(operation, count, timeout_factor);
  for (int rank = 0; rank < Count(); ++rank) {
    if (counts[rank] != count)
      Abort(fmt::format("At {}, rank {} has {} values, but rank {} has {}. ", operation, Rank(),
                        count, rank, counts[rank]) +
            "All ranks need the same options, data and version.");
  }
}

// Each rank collects the terms of one slice, adds them, and sends the result to all. So it sends
// 2 (N - 1) / N times the values, as in a ring.
template <class Number>
void HostCollectives::Sum(Number *values, Index count) {
  const auto slice = [&](int rank) { return values + count * rank / Count(); };
  const auto bytes = [&](int rank) { return (slice(rank + 1) - slice(rank)) * sizeof(Number); };
  Number *own = slice(Rank());
  const Index length = slice(Rank() + 1) - own;
  terms_.resize(std::max(terms_.size(), Count() * bytes(Rank())));
  const auto term = [&](int rank) {
    return rank == Rank() ? own : reinterpret_cast<Number *>(terms_.data()) + rank * length;
  };
  WithEachPeer([&](int peer) {
    messenger_.StartReceive(peer, term(peer), bytes(Rank()));
    messenger_.StartSend(peer, slice(peer), bytes(peer));
  });
  for (int rank = 1; rank < Count(); ++rank) {
    const Number *so_far = term(0), *next = term(rank);
    Number *sum = rank + 1 == Count() ? own : term(0);
#pragma omp simd
    for (Index i = 0; i < length; ++i) sum[i] = so_far[i] + next[i];
  }
  WithEachPeer([&](int peer) {
    messenger_.StartReceive(peer, slice(peer), bytes(peer));
    messenger_.StartSend(peer, own, bytes(Rank()));
  });
}

template void HostCollectives::Sum(float *, Index);
template void HostCollectives::Sum(double *, Index);

std::vector<std::string> HostCollectives::Gather(const std::string &bytes) {
  const std::vector<Index> sizes = ShakeHands("a gathering", Size(bytes));
  std::vector<std::string> all(Count());
  all[Rank()] = bytes;
  WithEachPeer([&](int peer) {
    all[peer].resize(sizes[peer]);
    messenger_.StartReceive(peer, all[peer].data(), sizes[peer]);
    messenger_.StartSend(peer, bytes.data(), Size(bytes));
  });
  return all;
}

void HostCollectives::Leave() {
  const Deadline deadline(timeout_ + kSecondsToAbort, "MPI has not shut down");
  messenger_.Leave();
}

void HostCollectives::Abort(const std::string &message) {
  PrepareToExit(message);
  AbortJob(&messenger_);
}

// Where all ranks fail together they leave in good order, which spares the user MPI's messages.
void HostCollectives::Fail() {
  std::vector<Handshake> handshakes(Count(), Handshake::At(kFailure, 0));
  const bool have_all_failed =
      TryWithEachPeer(kSecondsToFail, [&](int peer) { StartHandshake(peer, &handshakes); }) < 0 &&
      std::all_of(handshakes.begin(), handshakes.end(),
                  [](const Handshake &handshake) { return handshake.IsAt(kFailure); });
  if (!have_all_failed) AbortJob(&messenger_);
  Leave();
}

void HostCollectives::FailAtExit(std::unique_ptr<HostCollectives> host) {
  static const std::unique_ptr<HostCollectives> failed = std::move(host);
  std::atexit([] { failed->Fail(); });
}

}  // namespace jebena
