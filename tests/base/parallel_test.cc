#include "base/parallel.h"

#include <gmock/gmock.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "base/error.h"
#include "support/run_tool.h"

namespace jebena {
namespace {

class Parallel : public testing::Test {
 protected:
  void SetUp() override { SetNumThreads(3); }
  void TearDown() override { SetNumThreads(0); }
};

TEST_F(Parallel, VisitsEachItemOnce) {
  for (const Index count : {0, 1, 2, 7, 1000}) {
    for (const Index grain : {0, 1, 3, 5000}) {
      std::vector<int> visits(count);
      ParallelFor(count, grain, [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) ++visits[i];
      });
      EXPECT_THAT(visits, testing::Each(1));
    }
  }
}

TEST_F(Parallel, AllThreadsTakePartAlsoAfterTheyHaveSlept) {
  for (int round = 0; round < 2; ++round) {
    std::atomic<int> num_begun{0}, num_met{0};
    ParallelFor(3, 1, [&](Index, Index) {
      ++num_begun;
      for (int wait = 0; wait < 30000 && num_begun < 3; ++wait)
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
      num_met += static_cast<int>(num_begun == 3);
    });
    EXPECT_EQ(num_met, 3);
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

TEST_F(Parallel, SeveralCallersShareThePool) {
  std::vector<std::vector<int>> visits(4, std::vector<int>(64));
  std::vector<std::thread> callers;
  callers.reserve(visits.size());
  for (std::vector<int> &own : visits) {
    callers.emplace_back([&own] {
      for (int round = 0; round < 2000; ++round) {
        ParallelFor(Size(own), 1, [&](Index begin, Index end) {
          for (Index i = begin; i < end; ++i) ++own[i];
        });
      }
    });
  }
  for (std::thread &caller : callers) caller.join();
  EXPECT_THAT(visits, testing::Each(testing::Each(2000)));
}

TEST_F(Parallel, RethrowsTheEarliestError) {
  const auto fail = [](Index begin, Index) { JEBENA_ERROR << "at " << begin; };
  EXPECT_EQ(ErrorFrom([&] { ParallelFor(100, 1, fail); }), "at 0");
  EXPECT_EQ(NumThreads(), 3);
}

TEST_F(Parallel, NestedLoopsAndSerialScopesUseOneThread) {
  ParallelFor(6, 1, [](Index, Index) { EXPECT_EQ(NumThreads(), 1); });
  const SerialScope serial;
  EXPECT_EQ(NumThreads(), 1);
}

}  // namespace
}  // namespace jebena
