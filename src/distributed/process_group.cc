#include "distributed/process_group.h"

#include <algorithm>
#include <utility>

#include "base/run_tool.h"
#include "base/stop_signals.h"
#include "device/launch.h"

namespace jebena {
namespace kernels {

struct DivideAmongRanks {
  float *values;
  float count;
  JEBENA_KERNEL(Index i) { values[i] /= count; }
};

}  // namespace kernels

void ProcessGroup::Run(const std::function<void()> &work) {
  MuteLog(!IsRoot());
  try {
    work();
  } catch (const Error &error) {
    if (WorldSize() > 1 && !fails_alone_) Exchange({}, error.what());
    throw;
  }
  Barrier();
}

std::vector<double> ProcessGroup::Exchange(std::vector<double> values, const std::string &failure) {
  enum { kMaxValues = 22, kFailures = kMaxValues, kStops, kSize };
  JEBENA_CHECK(Size(values) <= kMaxValues);
  values.resize(kSize);
  values[kFailures] = failure.empty() ? 0 : 1;
  values[kStops] = StopSignals::HaveArrived() ? 1 : 0;
  if (!std::exchange(has_started_, true)) ranks_.LongBarrier();  // Reading a corpus may take long.
  values = ranks_.Sum(values);
  if (values[kFailures] > 0) ReportFailures(failure);
  is_asked_to_stop_ = values[kStops] > 0;
  return values;
}

void ProcessGroup::ReportFailures(const std::string &own) const {
  const std::vector<std::string> failures = ranks_.Gather(own);
  const auto first = std::find_if(failures.begin(), failures.end(),
                                  [](const std::string &text) { return !text.empty(); });
  const bool is_shared = std::count(failures.begin(), failures.end(), *first) == WorldSize();
  JEBENA_LOG << "ERROR: "
             << (is_shared ? "" : "On rank " + std::to_string(first - failures.begin()) + ": ")
             << *first;
  ranks_.Barrier();  // The first rank to leave ends the job.
  throw AlreadyReported();
}

void ProcessGroup::AllReduceTensors(std::vector<Tensor> summed,
                                    const std::vector<Tensor> &averaged) {
  Barrier();
  summed.insert(summed.end(), averaged.begin(), averaged.end());
  fails_alone_ = true;
  ranks_.Sum(summed);
  fails_alone_ = false;
  for (const Tensor &tensor : averaged)
    LaunchPerElement(tensor.GetDevice(), tensor.NumElements(),
                     kernels::DivideAmongRanks{tensor.Data(), static_cast<float>(WorldSize())});
}

std::vector<std::string> ProcessGroup::AllGather(const std::string &text) {
  Barrier();
  return ranks_.Gather(text);
}

}  // namespace jebena
