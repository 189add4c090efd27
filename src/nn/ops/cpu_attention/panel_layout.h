#pragma once

#include <algorithm>
#include <vector>

#include "base/parallel.h"
#include "device/cpu/thread_scratch.h"
#include "nn/ops/attention_layout.h"
#include "nn/ops/cpu_attention/panel_math.h"

// How a batch is cut into panels, and how threads share them.

namespace jebena {

// Up to 16 queries of one utterance, and the keys that any of them sees.
struct QueryPanel {
  Index utterance;
  Index first_frame, num_queries;  // Among the batch's queries.
  Index position;                  // Of the first query, among the utterance's keys.
  Index first_key, num_keys;       // Likewise.
  Index first_row;                 // Of its stored weights, among those of its utterance and head.
};

// Hands out parts of this thread's scratch memory. Without memory it only counts.
class ScratchArena {
 public:
  explicit ScratchArena(void *memory = nullptr) : memory_(static_cast<float *>(memory)) {}

  Index NumBytes() const { return used_ * Index{sizeof(float)}; }

  // With spare rows at both ends.
  float *Panel(Index num_rows);
  // A matrix whose elements the products read one by one, with spare rows.
  FloatRows Factor(Index num_rows, Index width);
  // One whose rows are padded to 16 channels.
  FloatRows Padded(Index num_rows, Index width);
  // For KeySums.
  float *Sums(Index num_keys, Index max_width) {
    return Take(0, KeySums::NumFloats(num_keys, max_width));
  }

 private:
  float *Take(Index before, Index count);

  float *memory_;
  Index used_ = 0;
};

class PanelLayout {
 public:
  explicit PanelLayout(const AttentionLayout &layout);

  const Layout &Queries() const { return layout_.Queries(); }
  const Layout &Keys() const { return layout_.Keys(); }
  // Of queries and keys, masked or not.
  double NumPairs() const { return num_pairs_; }

  // Stored weights have, for each utterance, head and panel, a row of scales and then the powers.
  Tensor AllocateWeights(Index num_heads) const;
  Index WeightsOffset(const QueryPanel &panel, Index num_heads, Index head) const;

  // Gives the lowest score to each key that a query does not see.
  void Mask(const QueryPanel &panel, float *scores) const;

  // A Worker(job, arena) takes one part, such as a head, of one utterance at a time:
  // Begin(utterance, part), Run(panel) for its panels in order, and End(). Nothing runs on a
  // shape-only device. `width` is about the channels that a worker multiplies for a pair.
  template <class Worker, class Job>
  void ForEachPart(Index num_parts, Index width, const Job &job) const {
    const Index count = Queries().NumUtterances() * num_parts;
    Share<Worker>(count, num_parts * width, job, [&](Worker &worker, Index begin, Index end) {
      for (Index task = begin; task < end; ++task) {
        const Index u = task / num_parts;
        if (first_panels_[u] == first_panels_[u + 1]) continue;
        worker.Begin(u, task % num_parts);
        for (Index p = first_panels_[u]; p < first_panels_[u + 1]; ++p) worker.Run(panels_[p]);
        worker.End();
      }
    });
  }

  // The same without End(), for work that sums nothing over panels. Threads may then share a part,
  // so that one short utterance occupies them all.
  template <class Worker, class Job>
  void ForEachPanel(Index num_parts, Index width, const Job &job) const {
    const Index count = Size(panels_) * num_parts;
    Share<Worker>(count, num_parts * width, job, [&](Worker &worker, Index begin, Index end) {
      for (Index task = begin; task < end; ++task) {
        const Index u = panels_[task / num_parts].utterance, first = first_panels_[u];
        const Index num_panels = first_panels_[u + 1] - first, index = task - first * num_parts;
        if (task == begin || index % num_panels == 0) worker.Begin(u, index / num_panels);
        worker.Run(panels_[first + index % num_panels]);
      }
    });
  }

 private:
  template <class Worker, class Job, class Body>
  void Share(Index num_tasks, Index total_width, const Job &job, const Body &body) const {
    if (!Queries().GetDevice().IsHost() || panels_.empty()) return;
    constexpr double kProductsPerThread = 2e5;  // Fewer are not worth waking a thread for.
    const double share = std::min(1.0, kProductsPerThread / (num_pairs_ * total_width));
    ParallelFor(num_tasks, static_cast<Index>(share * num_tasks), [&](Index begin, Index end) {
      ScratchArena counter;
      [[maybe_unused]] const Worker measured(job, &counter);
      ScratchArena arena(ThreadScratch(counter.NumBytes()));
      Worker worker(job, &arena);
      body(worker, begin, end);
    });
  }

  AttentionLayout layout_;
  std::vector<QueryPanel> panels_;
  std::vector<Index> first_panels_{0}, first_rows_{0};  // [utterances + 1]; rows with one head.
  Index num_unmasked_rows_ = 0;
  double num_pairs_ = 0;
};

// A float32 tensor as a matrix; null for no tensor.
inline FloatRows FloatRowsOf(const Tensor &tensor) {
  return tensor ? FloatRows{tensor.Data(), tensor.NumCols()} : FloatRows{};
}

}  // namespace jebena
