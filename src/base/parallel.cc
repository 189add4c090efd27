#include "base/parallel.h"

#include <sched.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <exception>
#include <fstream>
#include <limits>
#include <mutex>
#include <vector>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "base/error.h"
#include "base/thread_pool.h"

namespace jebena {
namespace {

constexpr int kMaxThreads = 1024;

// More ranges than threads, so that a thread that loses its processor for a while delays little.
constexpr Index kRangesPerThread = 4;

std::atomic<int> pool_size{0};
thread_local bool is_serial = false;

// Denormals, which fading gradients are full of, cost about 150 cycles each.
class FlushDenormals {
 public:
  FlushDenormals() : saved_(Read()) { Write(saved_ | kFlushBits); }
  ~FlushDenormals() { Write(saved_); }
  FlushDenormals(const FlushDenormals &) = delete;
  FlushDenormals &operator=(const FlushDenormals &) = delete;

 private:
#if defined(__x86_64__)
  static constexpr unsigned kFlushBits = 0x8040;  // Flush to zero; denormals are zero.
  static unsigned Read() { return _mm_getcsr(); }
  static void Write(unsigned bits) { _mm_setcsr(bits); }
#elif defined(__aarch64__)
  static constexpr unsigned kFlushBits = 1U << 24;
  static unsigned Read() { return __builtin_aarch64_get_fpcr(); }
  static void Write(unsigned bits) { __builtin_aarch64_set_fpcr(bits); }
#else
  static constexpr unsigned kFlushBits = 0;
  static unsigned Read() { return 0; }
  static void Write(unsigned /*bits*/) {}
#endif
  unsigned saved_;
};

// Processors' worth of time that the cgroup (version 2, else 1) allows. "max" and -1 are no limit.
Index QuotaInProcessors() {
  Index quota = 0, period = 0;
  if (std::ifstream file("/sys/fs/cgroup/cpu.max"); file) {
    file >> quota >> period;
  } else {
    std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_quota_us") >> quota;
    std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? DivideRoundingUp(quota, period) : kMaxThreads;
}

}  // namespace

int NumUsableProcessors() {
  std::array<cpu_set_t, 8> usable{};  // One set holds only 1,024 processors.
  sched_getaffinity(0, sizeof usable, usable.data());
  const Index count =
      std::min<Index>(CPU_COUNT_S(sizeof usable, usable.data()), QuotaInProcessors());
  return static_cast<int>(std::clamp<Index>(count, 1, kMaxThreads));
}

int DefaultNumThreads() {
  Index count = NumUsableProcessors();
  if (const char *text = std::getenv("OMP_NUM_THREADS")) {
    const Index requested = std::strtol(text, nullptr, 10);
    if (requested > 0) count = std::min(count, requested);
  }
  return static_cast<int>(count);
}

void SetNumThreads(int num_threads) {
  if (num_threads < 0 || num_threads > kMaxThreads)
    JEBENA_ERROR << "--num-threads must be from 1 to " << kMaxThreads
                 << ", or 0 for all processors, but is " << num_threads << ".";
  pool_size = num_threads == 0 ? DefaultNumThreads() : num_threads;
}

int NumThreads() {
  if (is_serial) return 1;
  if (pool_size == 0) SetNumThreads(0);
  return pool_size;
}

void ParallelFor(Index count, Index grain, const std::function<void(Index, Index)> &body) {
  if (count <= 0) return;
  if (is_serial) {
    const FlushDenormals flush;
    return body(0, count);
  }
  const int num_threads = NumThreads();
  Index num_ranges = std::min(count / std::max<Index>(grain, 1), kRangesPerThread * num_threads);
  if (num_threads == 1 || num_ranges < 2) {
    const SerialScope serial;
    return ParallelFor(count, grain, body);
  }
  if (num_ranges > num_threads) num_ranges -= num_ranges % num_threads;

  // Each thread starts on its own share, which it most likely has in its cache from the last call,
  // and then helps with the others.
  struct alignas(64) Share {
    std::atomic<Index> num_taken{0};
  };
  std::vector<Share> shares(num_threads);
  std::mutex error_mutex;
  std::exception_ptr error;
  Index failed_range = std::numeric_limits<Index>::max();
  const auto run = [&](Index range) {
    try {
      body(count * range / num_ranges, count * (range + 1) / num_ranges);
    } catch (...) {
      const std::lock_guard lock(error_mutex);
      if (range < failed_range) {
        failed_range = range;
        error = std::current_exception();
      }
    }
  };
  const auto work = [&](int thread) {
    const FlushDenormals flush;
    is_serial = true;
    for (int turn = 0; turn < num_threads; ++turn) {
      const int owner = (thread + turn) % num_threads;
      const Index first = num_ranges * owner / num_threads;
      const Index size = num_ranges * (owner + 1) / num_threads - first;
      std::atomic<Index> &num_taken = shares[owner].num_taken;
      for (Index i = 0; num_taken.load() < size && (i = num_taken++) < size;) run(first + i);
    }
    is_serial = false;
  };
  RunWithPool(num_threads, std::cref(work));
  if (error) std::rethrow_exception(error);
}

SerialScope::SerialScope() : was_serial_(is_serial) { is_serial = true; }
SerialScope::~SerialScope() { is_serial = was_serial_; }

}  // namespace jebena
