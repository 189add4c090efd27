#include "data/prefetcher.h"

#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <memory>

#include "support/run_tool.h"

namespace jebena {
namespace {

TEST(Prefetcher, DeliversInOrderFromAnotherThread) {
  const std::thread::id consumer = std::this_thread::get_id();
  Prefetcher<std::unique_ptr<Index>> items(5, 200, [&](Index i) {
    EXPECT_NE(std::this_thread::get_id(), consumer);
    return std::make_unique<Index>(i);
  });
  Index expected = 5;
  while (const auto item = items.Next()) EXPECT_EQ(**item, expected++);
  EXPECT_EQ(expected, 200);
  EXPECT_FALSE(items.Next());
}

TEST(Prefetcher, UsesThePoolOnlyAtFirstAndOnceTheConsumerHasWaited) {
  const int usual = NumThreads();
  SetNumThreads(3);
  std::atomic<Index> num_begun = 0;
  std::atomic<bool> is_slow = false;
  const auto produce = [&](Index) {
    ++num_begun;
    if (is_slow) std::this_thread::sleep_for(std::chrono::milliseconds(2));
    return NumThreads();
  };
  {
    Prefetcher<int> threads(0, 1000, produce, /*capacity=*/3);
    for (Index i = 0; i < 5; ++i) {
      while (num_begun < i + 2) std::this_thread::yield();  // Then item i is ready.
      EXPECT_EQ(threads.Next(), i == 0 ? 3 : 1);
    }
    is_slow = true;
    std::optional<int> count = 1;
    while (count == 1) count = threads.Next();
    EXPECT_EQ(count, 3);
    EXPECT_EQ(threads.Next(), 3);
  }
  SetNumThreads(usual);
}

TEST(Prefetcher, ThrowsAfterTheItemsBeforeTheError) {
  Prefetcher<Index> items(0, 10, [](Index i) {
    if (i == 1) JEBENA_ERROR << "No second item.";
    return i;
  });
  EXPECT_EQ(items.Next(), 0);
  EXPECT_EQ(ErrorFrom([&] { items.Next(); }), "No second item.");
  EXPECT_FALSE(items.Next());
}

TEST(Prefetcher, RunsOnlyItsCapacityAheadAndStopsWhenDestroyed) {
  std::atomic<Index> num_produced = 0;
  {
    const auto produce = [&](Index) { return ++num_produced; };
    Prefetcher<Index> items(0, 1000000, produce, /*capacity=*/3);
    items.Next();
    while (num_produced < 4) std::this_thread::yield();
  }
  EXPECT_EQ(num_produced, 4);
}

}  // namespace
}  // namespace jebena
