#include "base/shell_command.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstring>
#include <thread>
#include <utility>

#include "base/error.h"
#include "base/option_set.h"
#include "base/spawn.h"
#include "base/strings.h"

namespace jebena {
namespace {

using Seconds = std::chrono::duration<double>;

thread_local std::string_view current_utterance;

// The process groups of utterances' commands, in a form that a signal handler may read.
std::array<std::atomic<int>, 1024> running_groups;

void ReplaceRunningGroup(int old_group, int new_group) {
  for (std::atomic<int> &slot : running_groups) {
    int expected = old_group;
    if (slot.compare_exchange_strong(expected, new_group)) return;
  }
}

}  // namespace

void PipeOptions::Register(OptionSet *options) {
  options->Register("allow-pipes", &allow, "Run the commands that wav.scp and other names give");
  options->Register("pipe-timeout", &timeout,
                    "Seconds that an utterance's command may stay silent; 0 for no limit");
}

PipeOptions &PipeOptions::Global() {
  static PipeOptions options;
  return options;
}

UtteranceScope::UtteranceScope(std::string_view id)
    : outer_id_(std::exchange(current_utterance, id)) {}

UtteranceScope::~UtteranceScope() { current_utterance = outer_id_; }

ShellCommand::ShellCommand(const std::string &command, Pipe pipe, std::string name)
    : name_(std::move(name)) {
  if (!PipeOptions::Global().allow)
    JEBENA_ERROR << "Refusing to run " << Quoted(command) << ", since --allow-pipes is false.";
  const bool is_read = pipe == Pipe::kFromOutput;
  if (is_read) utterance_ = current_utterance;
  std::array<int, 2> ends{};  // For reading, and for writing.
  // With O_CLOEXEC, later commands do not inherit this pipe and hold it open.
  int error = pipe2(ends.data(), O_CLOEXEC) == 0 ? 0 : errno;
  if (error == 0) {
    descriptor_ = ends[is_read ? 0 : 1];
    const int far_end = ends[is_read ? 1 : 0];
    SpawnOptions shell;
    shell.arguments = {"/bin/sh", "-c", command, "sh"};  // The last names it in its messages.
    (is_read ? shell.output : shell.input) = far_end;
    if (!utterance_.empty()) {
      shell.input = SpawnOptions::kEmptyInput;
      shell.has_own_group = true;
    }
    error = Spawn(std::move(shell), &process_);
    close(far_end);
    if (error != 0) close(descriptor_);
  }
  if (error != 0)
    JEBENA_MACHINE_ERROR << "Cannot start " << Quoted(command) << ": " << std::strerror(error)
                         << ".";
  if (!utterance_.empty()) ReplaceRunningGroup(0, process_);
}

ShellCommand::~ShellCommand() {
  if (descriptor_ >= 0) close(descriptor_);
  if (process_ > 0 && !utterance_.empty()) kill(-process_, SIGKILL);
  for (int status = 0; process_ > 0;) HasExited(0, &status);
}

// Calls is_done_within(seconds), which waits for about that long at most, until it gives true.
template <class Step>
void ShellCommand::Watch(const Step &is_done_within) {
  constexpr double kSecondsBeforeWarning = 10;
  const double timeout = PipeOptions::Global().timeout;
  const auto start = std::chrono::steady_clock::now();
  bool has_warned = false;
  // Waits that grow with the time spent notice a quick command's end at once, at little cost.
  for (double waited = 0; !is_done_within(std::clamp(waited / 4, 5e-5, 0.1));) {
    waited = Seconds(std::chrono::steady_clock::now() - start).count();
    if (timeout > 0 && waited >= timeout)
      JEBENA_MACHINE_ERROR << "Cannot use " << name_ << ": the command was silent for " << timeout
                           << " s, and was stopped. If it is only slow, raise --pipe-timeout.";
    if (waited >= kSecondsBeforeWarning && !std::exchange(has_warned, true))
      JEBENA_WARN << "Utterance " << Quoted(utterance_) << ": Still waiting for " << name_ << ".";
  }
}

void ShellCommand::AwaitOutput() {
  if (utterance_.empty()) return;
  Watch([this](double seconds) {
    pollfd request{descriptor_, POLLIN, 0};
    return poll(&request, 1, 1 + static_cast<int>(1000 * seconds)) > 0;
  });
}

bool ShellCommand::HasExited(int wait_options, int *status) {
  const int result = waitpid(process_, status, wait_options);
  if (result == 0 || (result < 0 && errno == EINTR)) return false;
  if (!utterance_.empty()) ReplaceRunningGroup(process_, 0);
  process_ = -1;
  return true;
}

void ShellCommand::Finish() {
  if (descriptor_ < 0) return;
  close(std::exchange(descriptor_, -1));
  int status = 0;
  if (utterance_.empty()) {
    while (process_ > 0) HasExited(0, &status);
  } else {
    Watch([&](double seconds) {
      if (HasExited(WNOHANG, &status)) return true;
      std::this_thread::sleep_for(Seconds(seconds));
      return false;
    });
  }
  if (status == 0) return;
  if (WIFSIGNALED(status))
    JEBENA_MACHINE_ERROR << "Cannot use " << name_ << ": the command was ended by signal "
                         << WTERMSIG(status) << ".";
  const std::string failure = "Cannot use " + name_ + ": the command failed with status " +
                              NumberToText(WEXITSTATUS(status));
  if (WEXITSTATUS(status) == 127) JEBENA_MACHINE_ERROR << failure << ": " << kMissingProgram;
  if (WEXITSTATUS(status) == 126)
    JEBENA_MACHINE_ERROR << failure << ": a program that it runs is not executable.";
  JEBENA_ERROR << failure << ".";
}

void KillUtteranceCommands() {
  for (std::atomic<int> &slot : running_groups) {
    if (const int group = slot.exchange(0)) kill(-group, SIGKILL);
  }
}

}  // namespace jebena
