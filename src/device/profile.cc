#include "device/profile.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <iomanip>
#include <map>
#include <mutex>
#include <sstream>
#include <string_view>
#include <thread>
#include <utility>

#include "base/error.h"
#include "base/strings.h"

namespace jebena {
namespace {

using Clock = std::chrono::steady_clock;

constexpr char kNoOp[] = "outside any op";

struct Profile {
  std::mutex mutex;
  std::map<std::string_view, OpCost> costs;
  std::thread::id starter;
  Clock::time_point start;
};

// Never freed, since it may be read as the process exits.
Profile &TheProfile() {
  static Profile *const profile = new Profile;
  return *profile;
}

std::atomic<bool> is_profiling{false};
thread_local const char *current_name = kNoOp;
thread_local bool current_backward = false;
thread_local bool is_pretending = false;
thread_local Clock::time_point charged_until;

void SwitchTo(const char *name, bool backward) {
  if (is_profiling && !is_pretending) {
    Profile &profile = TheProfile();
    const std::lock_guard lock(profile.mutex);
    const Clock::time_point now = Clock::now();
    if (current_name != &kNoOp[0] || std::this_thread::get_id() == profile.starter) {
      OpCost &cost = profile.costs[current_name];
      (current_backward ? cost.backward_seconds : cost.forward_seconds) +=
          std::chrono::duration<double>(now - std::max(charged_until, profile.start)).count();
    }
    charged_until = now;
  }
  current_name = name;
  current_backward = backward;
}

double Seconds(const OpCost &cost) { return cost.forward_seconds + cost.backward_seconds; }

}  // namespace

OpScope::OpScope(const char *name, bool backward)
    : outer_name_(current_name), outer_backward_(current_backward) {
  SwitchTo(name, backward || current_backward);
}

OpScope::~OpScope() { SwitchTo(outer_name_, outer_backward_); }

const char *OpScope::Current() { return current_name; }

PretendScope::PretendScope(const char *name)
    : scope_(name), was_pretending_(std::exchange(is_pretending, true)) {}

PretendScope::~PretendScope() { is_pretending = was_pretending_; }

void CountFlops(double flops) {
  if (!is_profiling || is_pretending) return;
  const std::lock_guard lock(TheProfile().mutex);
  TheProfile().costs[current_name].flops += flops;
}

void StartProfile() {
  Profile &profile = TheProfile();
  const std::lock_guard lock(profile.mutex);
  profile.costs.clear();
  profile.starter = std::this_thread::get_id();
  profile.start = Clock::now();
  is_profiling = true;
}

std::vector<OpCost> StopProfile() {
  std::vector<OpCost> costs;
  if (!is_profiling) return costs;
  SwitchTo(current_name, current_backward);
  is_profiling = false;
  const std::lock_guard lock(TheProfile().mutex);
  for (auto &[name, cost] : TheProfile().costs) {
    cost.name = name;
    costs.push_back(cost);
  }
  std::sort(costs.begin(), costs.end(),
            [](const OpCost &a, const OpCost &b) { return Seconds(a) > Seconds(b); });
  return costs;
}

std::string FormatProfile(const std::vector<OpCost> &costs, int num_runs) {
  double total = 0;
  for (const OpCost &cost : costs) total += Seconds(cost);
  std::ostringstream table;
  table << "op                        forward ms  backward ms   share   GFLOP/s\n"
        << std::fixed << std::setprecision(1);
  for (const OpCost &cost : costs) {
    table << std::left << std::setw(24) << cost.name << std::right << std::setw(12)
          << 1e3 * cost.forward_seconds / num_runs << std::setw(13)
          << 1e3 * cost.backward_seconds / num_runs << std::setw(7) << 100 * Seconds(cost) / total
          << "%";
    if (cost.flops > 0) table << std::setw(10) << 1e-9 * cost.flops / Seconds(cost);
    table << "\n";
  }
  return table.str();
}

void LogProfileAtExit() {
  static std::once_flag once;
  std::call_once(once, [] {
    StartProfile();
    std::atexit([] {
      const std::vector<OpCost> costs = StopProfile();
      if (!costs.empty()) JEBENA_LOG << "Time by op:\n" << Trim(FormatProfile(costs, 1));
    });
  });
}

}  // namespace jebena
