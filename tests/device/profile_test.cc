#include "device/profile.h"

#include <gtest/gtest.h>

#include <thread>

namespace jebena {
namespace {

TEST(Profile, CountsTheOpsOfOtherThreads) {
  StartProfile();
  const OpScope waiting("waiting");
  std::thread([] {
    const OpScope scope("elsewhere");
    CountFlops(5);
  }).join();
  const std::vector<OpCost> costs = StopProfile();
  ASSERT_EQ(costs.size(), 3U);
  for (const OpCost &cost : costs) {
    EXPECT_EQ(cost.flops, cost.name == "elsewhere" ? 5 : 0);
    EXPECT_GT(cost.forward_seconds, 0) << cost.name;
  }
}

TEST(Profile, LeavesOutWhatOnlyPretendsToRun) {
  StartProfile();
  {
    const PretendScope outer("rehearsal");
    const OpScope inner("Linear");
    CountFlops(5);
  }
  const std::vector<OpCost> costs = StopProfile();
  EXPECT_EQ(Size(costs), 2);  // With the time outside any op.
  for (const OpCost &cost : costs) {
    EXPECT_NE(cost.name, "Linear");
    EXPECT_EQ(cost.flops, 0);
  }
}

}  // namespace
}  // namespace jebena
