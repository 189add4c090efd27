#pragma once

#include <functional>
#include <string>

#include "base/command_line.h"
#include "base/error.h"

namespace jebena {

// A body that has reported its own errors and carried on throws this last, to exit with status 1
// and no further message.
struct AlreadyReported {};

// Runs a tool's body and returns its exit status: 0, or 1 after one message. A tool whose reader
// has gone ends quietly, and unfinished output files are removed on SIGINT, SIGTERM and SIGHUP.
int RunTool(int argc, const char *const *argv, const char *usage,
            const std::function<void(CommandLine &)> &body);

// Called while an exception unwinds, so that RunTool's message names the utterance being worked on.
void NoteFailedUtterance(const std::string &key);

// Likewise for the file being read, which is named if memory has run out.
void NoteFailedInput(const std::string &name);

// Drops the log and warnings from now on, or no longer. RunTool still reports an error.
void MuteLog(bool muted);

}  // namespace jebena
