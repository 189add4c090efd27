#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/parallel.h"
#include "recognizer/inputs.h"
#include "recognizer/jebena.h"

namespace jebena {

// Takes each signal of the inputs through a Stage of its own, whose
// `std::vector<Item> Accept(const Matrix &features, bool is_last)` turns features into items.
// Threads start on several inputs at once, which finishes the short ones. The items are taken in
// the order of the inputs, on the caller's thread, and a long input is read only as they are.
template <class Stage, class Item>
class ReadThrough {
 public:
  std::function<std::unique_ptr<Stage>()> make_stage;
  std::function<void(const Origin &, Item)> take;
  // Nothing more of that input follows.
  std::function<void(Index input, const std::string &message)> fail;

  void Run(const Inputs &inputs) const {
    const Index group_size = inputs.is_live ? 1 : 2 * NumThreads();
    for (Index first = 0; first < inputs.count; first += group_size) {
      std::vector<Reading> group(std::min(group_size, inputs.count - first));
      ParallelFor(Size(group) > 1 ? Size(group) : 0, 1, [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
          while (!group[i].has_ended && group[i].num_frames < kHeadStartFrames)
            ReadOn(inputs, first + i, &group[i]);
        }
      });
      for (Index i = 0; i < Size(group); ++i) Finish(inputs, first + i, std::move(group[i]));
    }
  }

 private:
  static constexpr Index kHeadStartFrames = 4000;

  struct Reading {
    std::function<FeatureBlock()> next;
    std::vector<std::unique_ptr<Stage>> stages;
    std::vector<std::pair<Origin, Item>> items;
    Index num_frames = 0;
    bool has_ended = false;
    std::string fault;
  };

  void ReadOn(const Inputs &inputs, Index input, Reading *reading) const {
    try {
      if (!reading->next) reading->next = inputs.open(input);
      const FeatureBlock block = reading->next();
      reading->has_ended = block.is_last;
      for (int i = 0; i < Size(block.signals); ++i) {
        if (i == Size(reading->stages)) reading->stages.push_back(make_stage());
        reading->num_frames += block.signals[i].NumRows();
        const Origin origin{static_cast<std::size_t>(input), block.signals.size() > 1 ? i : -1,
                            static_cast<int>(block.signals.size())};
        for (Item &item : reading->stages[i]->Accept(block.signals[i], block.is_last))
          reading->items.emplace_back(origin, std::move(item));
      }
    } catch (const Error &error) {
      reading->has_ended = true;
      reading->fault = error.what();
    }
  }

  void Finish(const Inputs &inputs, Index input, Reading reading) const {
    while (true) {
      for (auto &[origin, item] : std::exchange(reading.items, {})) take(origin, std::move(item));
      if (reading.has_ended) break;
      ReadOn(inputs, input, &reading);
    }
    if (!reading.fault.empty()) fail(input, reading.fault);
  }
};

}  // namespace jebena
