#include "recognizer/engine/side_by_side.h"

#include <algorithm>

#include "base/parallel.h"

namespace jebena {
namespace {

// Runs of utterances that are encoded together.
struct UtteranceGroups {
  std::vector<Index> starts{0};  // And the end of the last.
  std::vector<Index> num_frames;

  explicit UtteranceGroups(const std::vector<Matrix> &features) {
    // Fewer would not repay the reading of the weights, and a product of few rows rounds otherwise.
    constexpr Index kLeastFrames = 600;
    Index frames_left = 0;
    for (const Matrix &utterance : features) frames_left += utterance.NumRows();
    for (const Matrix &utterance : features) {
      if (num_frames.empty() || std::min(num_frames.back(), frames_left) >= kLeastFrames) {
        num_frames.push_back(0);
        starts.push_back(starts.back());
      }
      ++starts.back();
      num_frames.back() += utterance.NumRows();
      frames_left -= utterance.NumRows();
    }
  }
};

}  // namespace

ThreadShares::ThreadShares(const std::vector<Index> &job_sizes, int num_threads,
                           Index largest_alone)
    : of_thread(num_threads) {
  std::vector<Index> order;
  Index left = 0, num_dealt = 0;
  for (Index job = 0; job < Size(job_sizes); ++job) {
    (job_sizes[job] > largest_alone ? left_over : order).push_back(job);
    if (job_sizes[job] <= largest_alone) left += job_sizes[job];
  }
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return job_sizes[a] > job_sizes[b]; });

  // Largest first, each goes to the thread with the least. Dealing stops where that ends soonest.
  constexpr double kUseWhenSharing = 0.8;  // Of each thread's speed, as measured with two.
  const double shared_speed = kUseWhenSharing * num_threads;
  std::vector<Index> loads(num_threads), thread_of;
  double soonest = left / shared_speed;
  for (const Index job : order) {
    thread_of.push_back(std::min_element(loads.begin(), loads.end()) - loads.begin());
    loads[thread_of.back()] += job_sizes[job];
    left -= job_sizes[job];
    const double end = *std::max_element(loads.begin(), loads.end()) + left / shared_speed;
    if (end > soonest) continue;
    soonest = end;
    num_dealt = Size(thread_of);
  }
  for (Index i = 0; i < num_dealt; ++i) of_thread[thread_of[i]].push_back(order[i]);
  left_over.insert(left_over.end(), order.begin() + num_dealt, order.end());
}

Tensor EncodeSideBySide(const Network &network, std::vector<Matrix> features) {
  if (!network.GetDevice().IsHost()) return network.Encode(features);
  const UtteranceGroups groups(features);
  std::vector<Matrix> encoded(features.size());
  const auto encode_together = [&](const std::vector<Index> &chosen) {
    std::vector<Index> utterances;
    std::vector<Matrix> inputs;
    for (const Index group : chosen) {
      for (Index u = groups.starts[group]; u < groups.starts[group + 1]; ++u) {
        utterances.push_back(u);
        inputs.push_back(std::move(features[u]));
      }
    }
    std::vector<Matrix> outputs = network.Encode(inputs).Unpack();
    for (Index i = 0; i < Size(outputs); ++i) encoded[utterances[i]] = std::move(outputs[i]);
  };

  // Attention's memory grows with the square, so long utterances take turns. Threads that share
  // their ops need more rows than a group has.
  constexpr Index kMostFramesAlone = 3000, kMostFramesShared = 6000;
  const ThreadShares shares(groups.num_frames, NumThreads(), kMostFramesAlone);
  ParallelFor(Size(shares.of_thread), 1, [&](Index begin, Index end) {
    for (Index thread = begin; thread < end; ++thread)
      for (const Index group : shares.of_thread[thread]) encode_together({group});
  });
  for (auto next = shares.left_over.begin(); next != shares.left_over.end();) {
    const auto first = next;
    Index frames = groups.num_frames[*next++];
    while (next != shares.left_over.end() && frames + groups.num_frames[*next] <= kMostFramesShared)
      frames += groups.num_frames[*next++];
    encode_together({first, next});
  }
  return Tensor::Pack(network.GetDevice(), encoded, network.encoder->OutputDim());
}

}  // namespace jebena
