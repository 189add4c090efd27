#include "train/feed/batch_parts.h"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace jebena {
namespace {

std::vector<Index> Indices(Index count) {
  std::vector<Index> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

// Moves the utterances out of `batch`.
Batch TakeUtterances(const std::vector<Index> &chosen, Batch *batch) {
  Batch part;
  const auto take = [&](auto member) {
    if ((batch->*member).empty()) return;
    for (const Index u : chosen) (part.*member).push_back(std::move((batch->*member)[u]));
  };
  take(&Batch::ids);
  take(&Batch::texts);
  take(&Batch::features);
  take(&Batch::deferred);
  take(&Batch::transcripts);
  take(&Batch::spellings);
  take(&Batch::teacher_targets);
  return part;
}

}  // namespace

// Each item, largest first, goes to the list that has least.
std::vector<std::vector<Index>> PartitionEvenly(const std::vector<Index> &sizes, Index count) {
  std::vector<Index> order = Indices(Size(sizes)), totals(count);
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return sizes[a] > sizes[b]; });
  std::vector<std::vector<Index>> lists(count);
  for (const Index item : order) {
    const Index least = std::min_element(totals.begin(), totals.end()) - totals.begin();
    lists[least].push_back(item);
    totals[least] += std::max<Index>(sizes[item], 1);
  }
  for (std::vector<Index> &list : lists) std::sort(list.begin(), list.end());
  return lists;
}

std::vector<Part> SplitToFit(Part whole, Index budget,
                             const std::function<Index(const Batch &)> &peak_of_part) {
  std::vector<Part> parts;
  const Index num_utterances = Size(whole.batch.ids);
  if (whole.peak <= budget || num_utterances <= 1) {
    parts.push_back(std::move(whole));
    return parts;
  }
  std::vector<Index> frames(num_utterances);
  for (Index u = 0; u < num_utterances; ++u) frames[u] = whole.batch.NumFrames(u);
  // Parts are not quite equal, and each has costs of its own, so aim a little low.
  const Index count = std::min(
      num_utterances, DivideRoundingUp(whole.peak, std::max<Index>(budget - budget / 6, 1)));
  for (const std::vector<Index> &chosen : PartitionEvenly(frames, count)) {
    Part part{TakeUtterances(chosen, &whole.batch), 0};
    part.peak = peak_of_part(part.batch);
    for (Part &smaller : SplitToFit(std::move(part), budget, peak_of_part))
      parts.push_back(std::move(smaller));
  }
  return parts;
}

std::vector<Index> FindTooLarge(const std::vector<Corpus::Extent> &extents,
                                const std::function<bool(Index)> &fits) {
  std::vector<Index> order = Indices(Size(extents)), too_large;
  std::sort(order.begin(), order.end(), [&](Index a, Index b) {
    return std::tuple(-extents[a].tokens, extents[a].frames, a) <
           std::tuple(-extents[b].tokens, extents[b].frames, b);
  });
  Index frames_that_fit = -1;  // With at least as many tokens as any that are still to come.
  for (auto begin = order.begin(), end = begin; begin != order.end(); begin = end) {
    end = std::partition_point(
        begin, order.end(), [&](Index e) { return extents[e].tokens == extents[*begin].tokens; });
    const auto is_small = [&](Index e) {
      if (extents[e].frames > frames_that_fit && fits(e)) frames_that_fit = extents[e].frames;
      return extents[e].frames <= frames_that_fit;
    };
    if (!is_small(end[-1]))
      too_large.insert(too_large.end(), std::partition_point(begin, end - 1, is_small), end);
  }
  std::sort(too_large.begin(), too_large.end());
  return too_large;
}

}  // namespace jebena
