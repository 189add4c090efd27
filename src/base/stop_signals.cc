#include "base/stop_signals.h"

#include <atomic>
#include <csignal>

#include "base/signals.h"

namespace jebena {
namespace {

std::atomic<bool> stop_has_arrived{false};
struct sigaction outer_interrupt, outer_termination, outer_hangup;

void NoteStop(int signal) {
  stop_has_arrived = true;
  if (signal == SIGINT) sigaction(SIGINT, &outer_interrupt, nullptr);
}

}  // namespace

StopSignals::StopSignals() {
  CatchUnlessIgnored(SIGINT, NoteStop, &outer_interrupt);
  CatchUnlessIgnored(SIGTERM, NoteStop, &outer_termination);
  CatchUnlessIgnored(SIGHUP, NoteStop, &outer_hangup);
}

StopSignals::~StopSignals() {
  sigaction(SIGINT, &outer_interrupt, nullptr);
  sigaction(SIGTERM, &outer_termination, nullptr);
  sigaction(SIGHUP, &outer_hangup, nullptr);
  stop_has_arrived = false;
}

bool StopSignals::HaveArrived() { return stop_has_arrived; }

}  // namespace jebena
