#include "base/thread_pool.h"

#include <linux/futex.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <climits>
#include <cstdint>
#include <mutex>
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
    const auto offer = std::find_if(offers_.begin(), offers_.end(),
                                    [](Offer &slot) { return !slot.is_taken.exchange(true); });
    if (offer == offers_.end()) return work(0);
    if (num_wanted_ != num_threads - 1) Resize(num_threads - 1);
    offer->num_threads = num_threads;
    offer->work = &work;
    num_offers_.Add(1);
    num_offers_.WakeSleepers();
    work(0);
    offer->work = nullptr;
    while (const std::uint32_t count = offer->num_working.Get()) {
      if (offer->num_working.SpinWhile(count) != WatchedCounter::Wait::kChanged)
        offer->num_working.SleepWhile(count);
    }
    offer->is_taken = false;
  }

 private:
  struct Offer {
    WatchedCounter num_working;
    std::atomic<const std::function<void(int)> *> work{nullptr};
    std::atomic<int> num_threads{0};
    std::atomic<bool> is_taken{false};

    void Join(int thread) {
      if (work == nullptr) return;
      // Counted first, so that the caller cannot return between our reading `work` and calling it.
      num_working.Add(1);
      if (const auto *call = work.load(); call != nullptr && thread < num_threads) (*call)(thread);
      if (num_working.Add(-1) == 0) num_working.WakeSleepers();
    }
  };

  void Resize(int num_workers) {
    const std::lock_guard lock(mutex_);
    num_wanted_ = num_workers;
    try {
      for (; num_started_ < num_workers; ++num_started_)
        std::thread(&ThreadPool::Serve, this, num_started_ + 1, num_offers_.Get()).detach();
    } catch (const std::system_error &) {
      return;  // A limit on threads or memory costs only speed.
    }
  }

  [[noreturn]] void Serve(int thread, std::uint32_t last_offer) {
    for (;;) {
      if (thread <= num_wanted_ &&
          num_offers_.SpinWhile(last_offer) == WatchedCounter::Wait::kCoreIsWanted)
        std::this_thread::sleep_for(kNapTime);
      if (num_offers_.Get() == last_offer) num_offers_.SleepWhile(last_offer);
      last_offer = num_offers_.Get();
      for (Offer &offer : offers_) offer.Join(thread);
    }
  }

  WatchedCounter num_offers_;
  std::array<Offer, 4> offers_;  // Callers beyond these work alone.
  std::atomic<int> num_wanted_{0};
  std::mutex mutex_;
  int num_started_ = 0;
};

}  // namespace

void RunWithPool(int num_threads, const std::function<void(int)> &work) {
  static auto *const pool = new ThreadPool;  // Its threads last as long as the process.
  pool->Run(num_threads, work);
}

}  // namespace jebena
