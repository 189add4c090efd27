#include "base/thread_pool.h"

#include <linux/futex.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <climits>
#include <cstdint>
#include <system_error>
#include <thread>

#include "base/index.h"

namespace jebena {
namespace {

using std::chrono::microseconds;
using PoolClock = std::chrono::steady_clock;

// A waiting thread spins at first, since waking one takes as long as many an op does. Then it
// offers its core to others, and at last it sleeps.
constexpr microseconds kSpinTime{10}, kYieldTime{1000};
// If another thread took the core, the machine is full, and a worker keeps away for this long.
constexpr microseconds kNapTime{1000};

void RelaxProcessor() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

Index NumTimesPreempted() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nivcsw;
}

// A number that threads can wait on.
class alignas(64) WatchedCounter {
 public:
  std::uint32_t Get() const { return value_; }

  std::uint32_t Add(int amount) { return value_ += amount; }

  void WakeSleepers() {
    if (num_asleep_ > 0) syscall(SYS_futex, &value_, FUTEX_WAKE_PRIVATE, INT_MAX, nullptr);
  }

  enum class Wait { kChanged, kTimedOut, kCoreIsWanted };

  Wait SpinWhile(std::uint32_t value) const {
    if (value_ != value) return Wait::kChanged;
    const PoolClock::time_point start = PoolClock::now();
    while (PoolClock::now() - start < kSpinTime) {
      if (value_ != value) return Wait::kChanged;
      RelaxProcessor();
    }
    const Index num_preempted = NumTimesPreempted();
    while (value_ == value) {
      if (PoolClock::now() - start > kYieldTime) return Wait::kTimedOut;
      std::this_thread::yield();
      if (NumTimesPreempted() != num_preempted) return Wait::kCoreIsWanted;
    }
    return Wait::kChanged;
  }

  void SleepWhile(std::uint32_t value) {
    ++num_asleep_;
    while (value_ == value) syscall(SYS_futex, &value_, FUTEX_WAIT_PRIVATE, value, nullptr);
    --num_asleep_;
  }

 private:
  std::atomic<std::uint32_t> value_{0};
  std::atomic<int> num_asleep_{0};
};

class ThreadPool {
 public:
  void Run(int num_threads, const std::function<void(int)> &work) {
    if (is_taken_.exchange(true)) return work(0);
    StartWorkers(num_threads - 1);
    num_wanted_ = num_threads - 1;
    work_ = &work;
    num_offers_.Add(1);
    num_offers_.WakeSleepers();
    work(0);
    work_ = nullptr;
    while (const std::uint32_t count = num_working_.Get()) {
      if (num_working_.SpinWhile(count) != WatchedCounter::Wait::kChanged)
        num_working_.SleepWhile(count);
    }
    is_taken_ = false;
  }

 private:
  void StartWorkers(int count) {
    try {
      for (; num_workers_ < count && can_grow_; ++num_workers_)
        std::thread(&ThreadPool::Serve, this, num_workers_ + 1, num_offers_.Get()).detach();
    } catch (const std::system_error &) {
      can_grow_ = false;  // A limit on threads or memory costs only speed.
    }
  }

  [[noreturn]] void Serve(int thread, std::uint32_t last_offer) {
    for (;;) {
      if (thread <= num_wanted_ &&
          num_offers_.SpinWhile(last_offer) == WatchedCounter::Wait::kCoreIsWanted)
        std::this_thread::sleep_for(kNapTime);
      if (num_offers_.Get() == last_offer) num_offers_.SleepWhile(last_offer);
      last_offer = num_offers_.Get();
      // Counted first, so that the caller cannot return between our reading work_ and calling it.
      num_working_.Add(1);
      const std::function<void(int)> *work = work_;
      if (work != nullptr && thread <= num_wanted_) (*work)(thread);
      if (num_working_.Add(-1) == 0) num_working_.WakeSleepers();
    }
  }

  WatchedCounter num_offers_, num_working_;
  std::atomic<const std::function<void(int)> *> work_{nullptr};
  std::atomic<int> num_wanted_{0};
  std::atomic<bool> is_taken_{false};
  int num_workers_ = 0;
  bool can_grow_ = true;
};

}  // namespace

void RunWithPool(int num_threads, const std::function<void(int)> &work) {
  static auto *const pool = new ThreadPool;  // Its threads last as long as the process.
  pool->Run(num_threads, work);
}

}  // namespace jebena
