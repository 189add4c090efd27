#pragma once

#include <functional>
#include <string>

#include "recognizer/engine/inputs.h"
#include "recognizer/engine/session.h"

namespace jebena {

// Both are called on the caller's thread. An input's calls come in order, and unless the inputs are
// streamed, so do the inputs.
struct JobReceiver {
  std::function<void(Session &, Job)> done;
  // The last call for an input. `fault` names it, and is empty if all went well.
  std::function<void(Index input, const std::string &fault)> ended;
};

// For JobReceiver::ended, where one bad input ends the run.
inline void ThrowFault(Index /*input*/, const std::string &fault) {
  if (!fault.empty()) JEBENA_ERROR << fault;
}

// Takes each signal of the inputs through a session of its own. Inputs share batches, and the next
// batch is read while one is computed. The other inputs go on after a fault, unless a call throws.
void RunInputs(const Engine &engine, const Inputs &inputs, const SessionOptions &options,
               const JobReceiver &receiver);

}  // namespace jebena
