#include "serve/warnings.h"

#include <cstdio>
#include <utility>

#include "base/index.h"
#include "base/log_sink.h"

namespace jebena {
namespace {

thread_local Warnings *current_warnings = nullptr;

}  // namespace

Warnings::Scope::Scope(Warnings *warnings) : outer_(std::exchange(current_warnings, warnings)) {}

Warnings::Scope::~Scope() { current_warnings = outer_; }

void Warnings::TakeOverLog(const std::string &prefix) {
  RedirectLog([prefix](bool is_warning, const std::string &message) {
    if (!is_warning || current_warnings == nullptr) {
      std::fputs((prefix + (is_warning ? ": WARNING: " : ": ") + message + "\n").c_str(), stderr);
      return;
    }
    constexpr Index kMaxWarnings = 100;
    const std::lock_guard lock(current_warnings->mutex_);
    std::vector<std::string> &messages = current_warnings->messages_;
    if (Size(messages) < kMaxWarnings) messages.push_back(message);
  });
}

std::vector<std::string> Warnings::Take() {
  const std::lock_guard lock(mutex_);
  return std::exchange(messages_, {});
}

}  // namespace jebena
