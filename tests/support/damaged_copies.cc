#include "support/damaged_copies.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "base/error.h"
#include "base/random.h"
#include "device/system_memory.h"

namespace jebena {
namespace {

void DamageOnce(RandomKey key, std::string *bytes) {
  using namespace std::string_view_literals;
  constexpr std::array kExtremes = {
      "\xff\xff\xff\x7f"sv, "\x7f\xff\xff\xff"sv, "\xff\xff\xff\xff"sv, "\0\0\0\0"sv,
      "\0\0\0\x20"sv,       "\x20\0\0\0"sv,       "\0\0\xc0\x7f"sv,     "9999999999"sv};
  if (bytes->empty()) return;
  const Index reach = key.Below(3, 0) == 0 ? Size(*bytes) : std::min<Index>(Size(*bytes), 64);
  const Index at = key.Below(reach, 1), length = 1 + key.Below(16, 2), kind = key.Below(8, 3);
  if (kind == 0) {
    bytes->resize(at);
  } else if (kind == 1) {
    bytes->erase(at, length);
  } else if (kind == 2) {
    bytes->insert(at, bytes->substr(key.Below(Size(*bytes), 4), length));
  } else if (kind <= 4) {
    (*bytes)[at] = static_cast<char>(key.Bits(4));
  } else {
    const std::string_view extreme = kExtremes[key.Below(Size(kExtremes), 4)];
    bytes->replace(at, extreme.size(), extreme);
  }
}

}  // namespace

Index PeakBytesOf(const std::function<void()> &work) {
  // Linux then lowers the process's high-water mark to its present resident set.
  EXPECT_TRUE(std::ofstream("/proc/self/clear_refs") << "5" << std::flush);
  const Index before = ResidentMemory();
  work();
  return PeakResidentMemory() - before;
}

void ExpectDamageIsContained(const std::string &bytes, Index num_copies,
                             const std::function<void(const std::string &)> &parse) {
  parse(bytes);
  Index num_refused = 0;
  testing::internal::CaptureStderr();
  for (Index copy = 0; copy < num_copies; ++copy) {
    const RandomKey key = RandomKey(copy).With(bytes);
    std::string damaged = bytes;
    for (Index i = 0; i <= key.Below(3, 0); ++i) DamageOnce(key.With(i), &damaged);
    const Index peak = PeakBytesOf([&] {
      try {
        parse(damaged);
      } catch (const Error &) {
        ++num_refused;
      } catch (const std::exception &fault) {
        ADD_FAILURE() << "Copy " << copy << ": " << fault.what();
      }
    });
    EXPECT_LT(peak, kMaxBytesForDamagedFile) << "Copy " << copy;
  }
  testing::internal::GetCapturedStderr();
  EXPECT_GT(num_refused, 0);
}

}  // namespace jebena
