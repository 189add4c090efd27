#include "device/slab.h"

#include <gmock/gmock.h>

#include <map>

#include "base/random.h"
#include "support/run_tool.h"

namespace jebena {
namespace {

TEST(Slab, BlocksNeverOverlapAndAllSpaceComesBack) {
  constexpr Index kCapacity = 1 << 24;
  Slab slab(kCapacity);
  std::map<Index, Index> live;  // From offset to size.
  const RandomKey key(3);
  for (Index i = 0; i < 3000; ++i) {
    if (Size(live) > key.Below(60, 3 * i)) {
      const auto victim = std::next(live.begin(), key.Below(Size(live), 3 * i + 1));
      slab.Free(victim->first, victim->second);
      live.erase(victim);
    }
    const Index size = key.Below(5000, 3 * i + 2), offset = slab.Allocate(size);
    ASSERT_EQ(offset % Slab::kAlignment, 0);
    ASSERT_TRUE(live.emplace(offset, size).second);
    Index end = 0;
    for (const auto &[start, length] : live) {
      ASSERT_GE(start, end);
      end = start + length;
    }
    ASSERT_GE(slab.Peak(), end);
  }
  for (const auto &[offset, size] : live) slab.Free(offset, size);
  EXPECT_EQ(slab.BytesInUse(), 0);
  EXPECT_EQ(slab.Allocate(kCapacity), 0);
}

TEST(Slab, RunningOutSaysHowMuch) {
  Slab slab(Index{8} << 30);
  slab.Allocate(Index{5} << 30);
  EXPECT_THAT(ErrorFrom([&] { slab.Allocate(Index{4} << 30); }),
              testing::ContainsRegex("4096 MiB more .* 5120 of 8192 MiB in use"));
}

}  // namespace
}  // namespace jebena
