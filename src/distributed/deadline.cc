#include "distributed/deadline.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdio>

#include "base/output.h"
#include "base/shell_command.h"
#include "base/strings.h"

namespace jebena {

void PrepareToExit(const std::string &message) {
  // Not through the log, which all ranks but the first may have muted.
  std::fprintf(stderr, "%s: ERROR: %s\n", program_invocation_short_name, message.c_str());
  KillUtteranceCommands();
  RemoveUnfinishedOutputs();
}

void ExitWithError(const std::string &message) {
  PrepareToExit(message);
  _exit(1);
}

// It waits a second at a time, so that the time for which the whole job is suspended hardly counts.
Deadline::Deadline(double seconds, std::string failure)
    : watcher_([met = met_.get_future(), seconds, failure = std::move(failure)] {
        for (Index waited = 0; waited < seconds; ++waited) {
          const std::chrono::duration<double> slice(std::min(seconds - waited, 1.0));
          if (met.wait_for(slice) == std::future_status::ready) return;
        }
        ExitWithError(TimeoutMessage(seconds, failure));
      }) {}

Deadline::~Deadline() {
  met_.set_value();
  watcher_.join();
}

std::string TimeoutMessage(double seconds, const std::string &failure) {
  return fmt::format("After {:g} seconds, {}, so the job ends. ", seconds, failure) +
         "Run it again to resume. If nothing is amiss but a slow rank, raise --rank-timeout.";
}

}  // namespace jebena
