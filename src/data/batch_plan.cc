#include "data/batch_plan.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/error.h"

namespace jebena {
namespace {

constexpr Index kMaxBuckets = 30;
// Smaller buckets would make nearly the same batches in every epoch.
constexpr Index kMinBatchesPerBucket = 8;

// Fisher and Yates. Unlike std::shuffle, it is the same with every standard library.
template <class Item>
void Shuffle(Item *items, Index count, RandomKey key) {
  for (Index i = count - 1; i > 0; --i) std::swap(items[i], items[key.Below(i + 1, i)]);
}

std::vector<Index> LongestFirst(const std::vector<Index> &num_frames) {
  std::vector<Index> order(num_frames.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return num_frames[a] > num_frames[b]; });
  return order;
}

BatchPlan FillBatches(const std::vector<Index> &order, const std::vector<Index> &num_frames,
                      Index max_frames) {
  BatchPlan plan;
  Index frames_left = 0;
  for (const Index utterance : order) {
    const Index cost = std::max<Index>(num_frames[utterance], 1);  // Bounds the utterances too.
    if (cost > frames_left) {
      plan.emplace_back();
      frames_left = max_frames;
    }
    plan.back().push_back(utterance);
    frames_left -= cost;
  }
  return plan;
}

}  // namespace

BatchPlan PlanShuffledBatches(const std::vector<Index> &num_frames, Index max_frames,
                              RandomKey key) {
  JEBENA_CHECK(max_frames > 0);
  const Index total = std::accumulate(num_frames.begin(), num_frames.end(), Index{0});
  const Index num_buckets =
      std::clamp<Index>(total / max_frames / kMinBatchesPerBucket, 1, kMaxBuckets);
  // The buckets hold equal shares of the frames. What is left of one starts the next one's first
  // batch, so that there is only one remainder.
  std::vector<Index> order = LongestFirst(num_frames);
  Index end = 0, frames_so_far = 0;
  for (Index bucket = 1; bucket <= num_buckets; ++bucket) {
    const Index begin = end;
    while (end < Size(order) && frames_so_far * num_buckets <= total * bucket)
      frames_so_far += num_frames[order[end++]];
    Shuffle(order.data() + begin, end - begin, key.With("bucket").With(bucket));
  }
  BatchPlan plan = FillBatches(order, num_frames, max_frames);
  Shuffle(plan.data(), Size(plan), key.With("batches"));
  return plan;
}

BatchPlan PlanSortedBatches(const std::vector<Index> &num_frames, Index max_frames) {
  JEBENA_CHECK(max_frames > 0);
  return FillBatches(LongestFirst(num_frames), num_frames, max_frames);
}

Index BatchFrameLimit(double batch_seconds, double frames_per_second) {
  if (std::isnan(batch_seconds) || batch_seconds <= 0)
    JEBENA_ERROR << "--batch-seconds is " << batch_seconds << ", but must be positive.";
  return std::llround(std::clamp(batch_seconds * frames_per_second, 1.0, 1e15));
}

}  // namespace jebena
