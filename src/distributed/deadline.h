#pragma once

#include <future>
#include <string>
#include <thread>

namespace jebena {

// Logs the message as an error, and removes unfinished files and commands, as the process ends.
void PrepareToExit(const std::string &message);
[[noreturn]] void ExitWithError(const std::string &message);

// Bounds calls that cannot be polled: ends the process, unless it is destroyed within the time-out.
class Deadline {
 public:
  // `failure` completes "After N seconds, ...".
  Deadline(double seconds, std::string failure);
  ~Deadline();
  Deadline(const Deadline &) = delete;
  Deadline &operator=(const Deadline &) = delete;

 private:
  std::promise<void> met_;
  std::thread watcher_;
};

// The whole message for a wait that has run out.
std::string TimeoutMessage(double seconds, const std::string &failure);

}  // namespace jebena
