#pragma once

#include <mutex>
#include <string>
#include <vector>

namespace jebena {

// The warnings of one request. They quote its hotwords and describe its audio, so they go to its
// client and not to the log. Thread-safe.
class Warnings {
 public:
  // While one exists, this thread's warnings are added to `warnings`.
  class Scope {
   public:
    explicit Scope(Warnings *warnings);
    ~Scope();
    Scope(const Scope &) = delete;
    Scope &operator=(const Scope &) = delete;

   private:
    Warnings *outer_;
  };

  // Makes scopes work. Other lines still go to standard error, after this prefix.
  static void TakeOverLog(const std::string &prefix);

  std::vector<std::string> Take();

 private:
  std::mutex mutex_;
  std::vector<std::string> messages_;
};

}  // namespace jebena
