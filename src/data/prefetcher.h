#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "base/error.h"
#include "base/index.h"
#include "base/parallel.h"

namespace jebena {

// Runs produce(begin), ..., produce(end - 1) on a background thread, at most `capacity` items ahead
// of the consumer:
//   Prefetcher<Batch> batches(0, Size(plan), [&](Index i) { return Load(plan[i]); });
//   while (std::optional<Batch> batch = batches.Next()) Train(*batch);
// The destructor waits only for the item in progress.
//
// While that thread keeps ahead by itself, it leaves the compute pool to the consumer. Its
// ParallelFor calls use the pool for the first item, and from when the consumer has had to wait for
// a later one, as it does on a GPU.
template <class Item>
class Prefetcher {
 public:
  Prefetcher(Index begin, Index end, std::function<Item(Index)> produce, Index capacity = 2)
      : produce_(std::move(produce)), capacity_(capacity) {
    JEBENA_CHECK(capacity > 0);
    thread_ = std::thread([this, begin, end] { Run(begin, end); });
  }
  Prefetcher(const Prefetcher &) = delete;
  Prefetcher &operator=(const Prefetcher &) = delete;
  ~Prefetcher() {
    Update([&] { stopping_ = true; });
    thread_.join();
  }

  // The next item, or nothing after the last. What `produce` threw is thrown here in its turn, and
  // ends the sequence.
  std::optional<Item> Next() {
    std::unique_lock lock(mutex_);
    has_fallen_behind_ |= has_delivered_ && ready_.empty();
    changed_.wait(lock, [&] { return !ready_.empty() || finished_; });
    if (ready_.empty()) {
      if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
      return std::nullopt;
    }
    std::optional<Item> item(std::move(ready_.front()));
    ready_.pop_front();
    has_delivered_ = true;
    changed_.notify_all();
    return item;
  }

 private:
  void Run(Index begin, Index end) {
    try {
      for (Index i = begin; i < end && WaitForRoom(); ++i) {
        std::optional<SerialScope> serial;
        if (i > begin && !HasFallenBehind()) serial.emplace();
        Item item = produce_(i);
        Update([&] { ready_.push_back(std::move(item)); });
      }
    } catch (...) {
      Update([&] { error_ = std::current_exception(); });
    }
    Update([&] { finished_ = true; });
  }

  // Returns false if the consumer has gone.
  bool WaitForRoom() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return Size(ready_) < capacity_ || stopping_; });
    return !stopping_;
  }

  bool HasFallenBehind() {
    const std::lock_guard lock(mutex_);
    return has_fallen_behind_;
  }

  template <class Change>
  void Update(const Change &change) {
    const std::lock_guard lock(mutex_);
    change();
    changed_.notify_all();
  }

  std::function<Item(Index)> produce_;
  Index capacity_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Item> ready_;
  std::exception_ptr error_;
  bool has_delivered_ = false, has_fallen_behind_ = false;
  bool finished_ = false;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace jebena
