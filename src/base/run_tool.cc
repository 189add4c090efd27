#include "base/run_tool.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <new>
#include <utility>

#include "base/mapped_file.h"
#include "base/out_of_memory.h"
#include "base/output.h"
#include "base/overwrite.h"
#include "base/shell_command.h"
#include "base/strings.h"

namespace jebena {
namespace {

thread_local std::string failed_utterance, failed_input;

// The first files to be opened would take the numbers of closed standard descriptors, and get the
// log or the results. These stand-ins are open the wrong way round, so using them still fails.
void ReserveStandardDescriptors() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(descriptor, F_GETFD) < 0)
      open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

bool HasLostItsReader(int descriptor) {
  pollfd request{descriptor, POLLOUT, 0};
  return poll(&request, 1, 0) > 0 && (request.revents & (POLLERR | POLLHUP)) != 0;
}

// `tool | head` is a success, unless it costs the user a file or the log. Any other broken pipe is
// left to fail its write, which reports it.
void OnBrokenPipe(int /*signal*/) {
  const bool lost_log = HasLostItsReader(STDERR_FILENO);
  if (!lost_log && !HasLostItsReader(STDOUT_FILENO)) return;
  KillUtteranceCommands();
  const bool lost_files = RemoveUnfinishedOutputs();
  _exit(lost_log || lost_files ? 1 : 0);
}

void OnTermination(int signal) {
  KillUtteranceCommands();
  RemoveUnfinishedOutputs();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

// Handlers rather than SIG_IGN, which the commands that we start would inherit.
void HandleSignals() {
  std::signal(SIGPIPE, OnBrokenPipe);
  std::signal(SIGXFSZ, [](int /*signal*/) {});  // The write then fails, and says why.
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(signal, OnTermination) == SIG_IGN) std::signal(signal, SIG_IGN);  // nohup
  }
}

const char *RemedyForMemory(const CommandLine &command_line) {
  // The first option that the tool has is the one most likely to help.
  constexpr std::array<std::pair<const char *, const char *>, 7> kRemedies{
      {{"max-memory", "Lower --max-memory or --batch-seconds."},
       {"piece-seconds",
        "Lower --batch-seconds, --piece-seconds or --num-threads, or use a smaller model or "
        "graph."},
       {"batch-seconds", "Lower --batch-seconds, or cut long recordings with a segments file."},
       {"order", "Lower --order, or use a part of the text."},
       {"lm", "Use a smaller --lm, which ngram-train --prune makes."},
       {"audio-cache-gb", "Lower --audio-cache-gb."},
       {"num-threads", "Lower --num-threads, or cut long recordings with extract-segments."}}};
  for (const auto &[option, remedy] : kRemedies)
    if (command_line.Has(option)) return remedy;
  return "Split the input, or raise the limit on memory.";
}

// Names the input as closely as it is known.
std::string OutOfMemoryMessage(const CommandLine &command_line) {
  std::string message = "Out of memory";
  if (!failed_input.empty()) {
    message += " while reading " + failed_input;
  } else if (!command_line.Positional().empty()) {
    message += " while working on " + Join(command_line.Positional(), ", ");
  }
  return message + ". " + RemedyForMemory(command_line);
}

void Report(std::string message) {
  MuteLog(false);
  try {
    CheckMappedInputs();
  } catch (const Error &cause) {
    message = cause.what();  // Whatever else went wrong may be only its effect.
  }
  if (!failed_utterance.empty() && message.find(Quoted(failed_utterance)) == std::string::npos)
    message += " (At utterance " + Quoted(failed_utterance) + ".)";
  JEBENA_LOG << "ERROR: " << message;
}

}  // namespace

void NoteFailedUtterance(const std::string &key) { failed_utterance = key; }

void NoteFailedInput(const std::string &name) { failed_input = name; }

int RunTool(int argc, const char *const *argv, const char *usage,
            const std::function<void(CommandLine &)> &body) {
  const std::string program = argc > 0 ? argv[0] : "jebena";
  SetLogPrefix(program.substr(program.rfind('/') + 1));
  ReserveStandardDescriptors();
  HandleSignals();
  StartNotingInputs();
  StartWatchingMappedInputs();
  CommandLine command_line(argc, argv, usage);
  try {
    body(command_line);
    CheckMappedInputs();
    // std::cout writes through stdout, so this covers both.
    if (std::fflush(stdout) != 0)
      JEBENA_ERROR << "Cannot write standard output: " << std::strerror(errno) << ".";
    if (std::ferror(stdout) != 0)
      JEBENA_ERROR << "Cannot write standard output. The disk may be full.";
    return 0;
  } catch (const CommandLine::Answered &) {
    return 0;
  } catch (const AlreadyReported &) {
    return 1;
  } catch (const std::bad_alloc &) {
    Report(OutOfMemoryMessage(command_line));
  } catch (const OutOfMemory &error) {
    Report(std::string(error.what()) + " " + RemedyForMemory(command_line));
  } catch (const std::exception &error) {
    Report(error.what());
  }
  return 1;
}

}  // namespace jebena
