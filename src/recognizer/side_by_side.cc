#include "recognizer/side_by_side.h"

#include <algorithm>
#include <numeric>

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

ThreadShares::ThreadShares(const std::vector<Index> &job_sizes, int num_threads)
    : of_thread(num_threads) {
  std::vector<Index> order(job_sizes.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return job_sizes[a] > job_sizes[b]; });

  // Largest first, each goes to the thread with the least. Dealing stops where that ends soonest.
  constexpr double kUseWhenSharing = 0.8;  // Of each thread's speed, as measured with two.
  const double shared_speed = kUseWhenSharing * num_threads;
  std::vector<Index> loads(num_threads), thread_of;
  Index left = std::accumulate(job_sizes.begin(), job_sizes.end(), Index{0}), num_dealt = 0;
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
  left_over.assign(order.begin() + num_dealt, order.end());
}

Tensor EncodeSideBySide(const Network &network, std::vector<Matrix> features) {
  if (!network.GetDevice().IsHost()) return network.Encode(features);
  const UtteranceGroups groups(features);
  std::vector<Matrix> encoded(features.size());
  const auto encode = [&](const std::vector<Index> &chosen) {
    for (const Index group : chosen) {
      const auto inputs = std::make_move_iterator(features.begin());
      std::vector<Matrix> outputs =
          network.Encode({inputs + groups.starts[group], inputs + groups.starts[group + 1]})
              .Unpack();
      std::move(outputs.begin(), outputs.end(), encoded.begin() + groups.starts[group]);
    }
  };

  const ThreadShares shares(groups.num_frames, NumThreads());
  ParallelFor(Size(shares.of_thread), 1, [&](Index begin, Index end) {
    for (Index thread = begin; thread < end; ++thread) encode(shares.of_thread[thread]);
  });
  encode(shares.left_over);
  return Tensor::Pack(network.GetDevice(), encoded, network.encoder->OutputDim());
}

}  // namespace jebena
