#include "device/device_thread.h"

#include <condition_variable>
#include <deque>
#include <future>
#include <map>
#include <mutex>
#include <thread>

#include "base/strings.h"
#include "device/cuda_back_end.h"

namespace jebena {

// It lasts as long as the process, as its device does.
class DeviceThread::Worker {
 public:
  Worker() : thread_([this] { Serve(); }) {}

  void Run(const std::function<void()> &work) {
    if (std::this_thread::get_id() == thread_.get_id()) return work();
    std::packaged_task<void()> task(work);
    std::future<void> result = task.get_future();
    {
      const std::lock_guard lock(mutex_);
      tasks_.push_back(std::move(task));
    }
    has_task_.notify_one();
    result.get();
  }

 private:
  [[noreturn]] void Serve() {
    for (;;) {
      std::unique_lock lock(mutex_);
      has_task_.wait(lock, [this] { return !tasks_.empty(); });
      std::packaged_task<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      task();
    }
  }

  std::mutex mutex_;
  std::condition_variable has_task_;
  std::deque<std::packaged_task<void()>> tasks_;
  std::thread thread_;
};

DeviceThread::DeviceThread(const DeviceOptions &options) {
  if (options.device == "cpu" || !MayHaveGpu()) return;
  const std::string_view name = options.device;
  const int index = ParseNumber<int>(name.substr(name.find(':') + 1)).value_or(0);
  static std::mutex mutex;
  static auto *const workers = new std::map<int, Worker>;
  const std::lock_guard lock(mutex);
  worker_ = &(*workers)[index];
}

void DeviceThread::Run(const std::function<void()> &work) const {
  if (worker_ == nullptr) return work();
  worker_->Run(work);
}

}  // namespace jebena
