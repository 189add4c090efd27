#include "train/losses.h"

#include "device/launch.h"

namespace jebena {
namespace kernels {

// Runs as a single task.
struct RaiseLossAlarm {
  const float *losses, *weights;
  Index count;
  float *alarm;

  JEBENA_KERNEL(Index /*task*/) {
    const float sum =
        lanes.Sum(count, [&](Index u) { return weights[u] == 0 ? 0 : 0 * losses[u]; });
    lanes.Once([&] { *alarm += sum; });
  }
};

struct AddLossAlarm {
  const float *alarm;
  float *gradient;
  JEBENA_KERNEL(Index i) { gradient[i] += alarm[i]; }
};

}  // namespace kernels

Losses &Losses::operator+=(const Losses &other) {
  total += other.total;
  simple += other.simple;
  pruned += other.pruned;
  transducer += other.transducer;
  ctc += other.ctc;
  mmi += other.mmi;
  consistency += other.consistency;
  teacher += other.teacher;
  frames += other.frames;
  return *this;
}

void PendingLosses::Add(double Losses::*term, float weight, const Tensor &losses) {
  Device &device = losses.GetDevice();
  JEBENA_CHECK_EQ(losses.NumElements(), Size(is_feasible_));
  terms_.push_back({term, weight, Readback(device, losses.Data(), losses.NumElements())});
  if (!losses.Grad()) return;
  std::vector<float> weights;
  for (const bool is_feasible : is_feasible_) weights.push_back(is_feasible ? weight : 0);
  Tensor on_device = Tensor::FromHost(device, losses.GetShape(), weights);
  if (!nan_flag_) nan_flag_ = Tensor::Zeros(device, {1});
  Launch(device, 1, Size(weights),
         kernels::RaiseLossAlarm{losses.Data(), on_device.Data(), Size(weights), nan_flag_.Data()});
  losses.Grad().Add(std::move(on_device));
}

void PendingLosses::PropagateNonFinite(const Gradient &gradient) {
  const Tensor alarm = std::move(nan_flag_);
  if (alarm)
    LaunchPerElement(alarm.GetDevice(), 1,
                     kernels::AddLossAlarm{alarm.Data(), gradient.Sum().Data()});
}

Losses PendingLosses::Await() const {
  Losses result;
  result.frames = frames_;
  for (const Term &term : terms_) {
    const std::vector<float> values = term.values.Await();
    double &sum = result.*term.sum;
    for (Index u = 0; u < Size(values); ++u)
      if (is_feasible_[u]) sum += values[u];
    result.total += term.weight * sum;
  }
  return result;
}

}  // namespace jebena
