#include "base/error.h"

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <mutex>
#include <utility>

#include "base/log_sink.h"
#include "base/run_tool.h"

namespace jebena {
namespace {

std::atomic<bool> log_is_muted{false};

std::recursive_mutex sink_mutex;  // A sink may itself use the library.

LogSink &CurrentSink() {
  static LogSink sink;
  return sink;
}

std::string &LogPrefix() {
  static std::string prefix = "jebena";
  return prefix;
}

}  // namespace

void SetLogPrefix(const std::string &prefix) { LogPrefix() = prefix; }

void RedirectLog(LogSink sink) {
  const std::lock_guard lock(sink_mutex);
  CurrentSink() = std::move(sink);
}

void MuteLog(bool muted) { log_is_muted = muted; }

void Rethrow(const Error &cause, const std::string &message) {
  if (dynamic_cast<const MachineError *>(&cause) != nullptr) throw MachineError(message);
  throw Error(message);
}

void ThrowSystemError(int code, const std::string &action) {
  const std::string message = action + ": " + std::strerror(code) + ".";
  for (const int fault_of_path : {ENOENT, ENOTDIR, EISDIR, ENAMETOOLONG, ELOOP, ESPIPE, EINVAL})
    if (code == fault_of_path) throw Error(message);
  throw MachineError(message);
}

namespace internal {

Message::Message() = default;
Message::~Message() = default;
std::string Message::Text() const { return stream_.str(); }

void ThrowError::operator&(const Message &message) const { throw Error(message.Text()); }

void ThrowMachineError::operator&(const Message &message) const {
  throw MachineError(message.Text());
}

void ThrowBug::operator&(const Message &message) const {
  const char *slash = std::strrchr(file, '/');
  throw Bug("Internal check failed at " + std::string(slash ? slash + 1 : file) + ":" +
            std::to_string(line) + ": " + condition + ". " + message.Text());
}

void WriteLog::operator&(const Message &message) const {
  if (log_is_muted) return;
  const std::lock_guard lock(sink_mutex);
  if (CurrentSink()) return CurrentSink()(*label != '\0', message.Text());
  const std::string line = LogPrefix() + ": " + label + message.Text() + "\n";
  std::fputs(line.c_str(), stderr);
}

}  // namespace internal
}  // namespace jebena
