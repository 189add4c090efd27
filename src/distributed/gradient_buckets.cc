#include "distributed/gradient_buckets.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "distributed/packed_bucket.h"
#include "tensor/op_watcher.h"
#include "tensor/tape.h"

namespace jebena {
namespace {

// While it exists, notes the first op that takes each parameter. The backward pass ends with that
// op's term. After each op it puts a mark on the tape, which reports that all later ops are done.
class FirstUses {
 public:
  FirstUses(const std::vector<Gradient> &gradients, std::function<void(Index op)> reached)
      : first_ops_(gradients.size(), std::numeric_limits<Index>::max()),
        reached_(std::move(reached)),
        outer_(op_watcher) {
    for (Index i = 0; i < Size(gradients); ++i) unseen_.emplace_back(gradients[i], i);
    op_watcher = &watcher_;
  }
  ~FirstUses() { op_watcher = outer_; }
  FirstUses(const FirstUses &) = delete;
  FirstUses &operator=(const FirstUses &) = delete;

  // A parameter that no op takes, such as one of a skipped module, holds nothing up.
  bool AreAllAfter(Index op, Index begin, Index end) const {
    return std::all_of(first_ops_.begin() + begin, first_ops_.begin() + end,
                       [op](Index first) { return first > op; });
  }

 private:
  void Watch(std::initializer_list<Gradient> inputs) {
    if (is_backward_) return;
    for (const Gradient &input : inputs) {
      const auto found = std::find_if(unseen_.begin(), unseen_.end(),
                                      [&](const auto &entry) { return entry.first == input; });
      if (found == unseen_.end()) continue;
      first_ops_[found->second] = num_ops_;
      std::swap(*found, unseen_.back());
      unseen_.pop_back();
    }
    Tape::Record([this, op = num_ops_++] {
      is_backward_ = true;
      reached_(op);
    });
  }

  std::vector<std::pair<Gradient, Index>> unseen_;
  std::vector<Index> first_ops_;
  Index num_ops_ = 0;
  bool is_backward_ = false;
  std::function<void(Index)> reached_;
  const OpWatcher *outer_;
  OpWatcher watcher_ = [this](const Tensor &, std::initializer_list<Gradient> inputs) {
    Watch(inputs);
  };
};

}  // namespace

GradientBuckets::GradientBuckets(const std::vector<Tensor> &parameters, Index bucket_bytes,
                                 Send send)
    : starts_(BucketStarts(parameters, bucket_bytes)),
      send_(std::move(send)),
      sent_(parameters.size()),
      first_of_earlier_try_(Size(parameters)) {
  for (const Tensor &parameter : parameters) gradients_.push_back(parameter.Grad());
}

void GradientBuckets::SendDuring(const std::function<void()> &pass) {
  first_of_earlier_try_ = starts_.back();
  FirstUses uses(gradients_, [&](Index op) {
    while (Size(starts_) > 2 && uses.AreAllAfter(op, starts_.end()[-2], starts_.back())) SendNext();
  });
  pass();
}

void GradientBuckets::SendNext() {
  const Index begin = starts_.end()[-2], end = starts_.back();
  std::vector<Tensor> bucket;
  for (Index i = begin; i < end; ++i) bucket.push_back(gradients_[i].Sum());
  send_(bucket);
  for (Index i = begin; i < end; ++i) sent_[i] = gradients_[i].Take();
  starts_.pop_back();
}

void GradientBuckets::Finish() {
  while (Size(starts_) > 1) SendNext();
  for (Index i = 0; i < Size(gradients_); ++i) {
    const bool has_more = static_cast<bool>(gradients_[i].Take());
    JEBENA_CHECK(!has_more || i >= first_of_earlier_try_)
        << "Parameter " << i << " got a term after its bucket had gone.";
    gradients_[i].Add(std::move(sent_[i]));
  }
}

}  // namespace jebena
