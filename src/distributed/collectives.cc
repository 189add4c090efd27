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
constexpr std::chrono::microseconds kNap(50);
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

struct Exchange::Greeting {
  char occasion[32];
  Index count;

  static Greeting At(const char *occasion, Index count) {
    Greeting greeting{"", count};
    std::snprintf(greeting.occasion, sizeof(greeting.occasion), "%s", occasion);
    return greeting;
  }
  bool IsAt(const char *other) const {
    return std::strncmp(occasion, other, sizeof(occasion)) == 0;
  }
};

Exchange::Exchange(Messenger *messenger, double timeout)
    : messenger_(*messenger), place_(messenger->GetPlace()), timeout_(timeout) {}

template <class Start>
int Exchange::TryWithEachPeer(double seconds, const Start &start) {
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
        std::this_thread::sleep_for(kNap);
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
void Exchange::WithEachPeer(const Start &start, double patience) {
  const double seconds = patience * timeout_;
  const int silent = TryWithEachPeer(seconds, start);
  if (silent >= 0)
    Abort(
        TimeoutMessage(seconds, fmt::format("rank {} has not answered at {}", silent, occasion_)));
}

void Exchange::StartGreeting(int peer, std::vector<Greeting> *greetings) {
  messenger_.StartReceive(peer, &(*greetings)[peer], sizeof(Greeting));
  messenger_.StartSend(peer, &(*greetings)[Rank()], sizeof(Greeting));
}

std::vector<Index> Exchange::Greet(const char *occasion, Index count, double patience) {
  occasion_ = occasion;
  std::vector<Greeting> greetings(Count(), Greeting::At(occasion, count));
  WithEachPeer([&](int peer) { StartGreeting(peer, &greetings); }, patience);
  std::vector<Index> counts(Count());
  for (int rank = 0; rank < Count(); ++rank) {
    // That rank has said why.
    if (greetings[rank].IsAt(kFailure)) AbortJob(&messenger_);
    if (!greetings[rank].IsAt(occasion))
      Abort(fmt::format("Rank {} is at {}, but rank {} at {}. ", Rank(), occasion, rank,
                        greetings[rank].occasion) +
            "All ranks need the same options, data and version.");
    counts[rank] = greetings[rank].count;
  }
  return counts;
}

void Exchange::Meet(const char *occasion, Index count, double patience) {
  const std::vector<Index> counts = Greet(occasion, count, patience);
  for (int rank = 0; rank < Count(); ++rank) {
    if (counts[rank] != count)
      Abort(fmt::format("At {}, rank {} has {} values, but rank {} has {}. ", occasion, Rank(),
                        count, rank, counts[rank]) +
            "All ranks need the same options, data and version.");
  }
}

// Each rank collects the terms of one slice, adds them, and sends the result to all. So it sends
// 2 (N - 1) / N times the values, as in a ring.
template <class Number>
void Exchange::Sum(Number *values, Index count) {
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

template void Exchange::Sum(float *, Index);
template void Exchange::Sum(double *, Index);

std::vector<std::string> Exchange::Gather(const std::string &bytes) {
  const std::vector<Index> sizes = Greet("a gathering", Size(bytes));
  std::vector<std::string> all(Count());
  all[Rank()] = bytes;
  WithEachPeer([&](int peer) {
    all[peer].resize(sizes[peer]);
    messenger_.StartReceive(peer, all[peer].data(), sizes[peer]);
    messenger_.StartSend(peer, bytes.data(), Size(bytes));
  });
  return all;
}

void Exchange::Leave() {
  const Deadline deadline(timeout_ + kSecondsToAbort, "MPI has not shut down");
  messenger_.Leave();
}

void Exchange::Abort(const std::string &message) {
  PrepareToExit(message);
  AbortJob(&messenger_);
}

// Where all ranks fail together they leave in good order, which spares the user MPI's messages.
void Exchange::Fail() {
  std::vector<Greeting> greetings(Count(), Greeting::At(kFailure, 0));
  const bool have_all_failed =
      TryWithEachPeer(kSecondsToFail, [&](int peer) { StartGreeting(peer, &greetings); }) < 0 &&
      std::all_of(greetings.begin(), greetings.end(),
                  [](const Greeting &greeting) { return greeting.IsAt(kFailure); });
  if (!have_all_failed) AbortJob(&messenger_);
  Leave();
}

void Exchange::FailAtExit(std::unique_ptr<Exchange> exchange) {
  static const std::unique_ptr<Exchange> failed = std::move(exchange);
  std::atexit([] { failed->Fail(); });
}

}  // namespace jebena
