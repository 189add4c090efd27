#include "segment/cutting.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/random.h"
#include "base/strings.h"

namespace jebena {
namespace {

// A number is a pause of that length, and a word lasts half a second. "x" differs from the text.
Labelling Said(const std::string &script) {
  Labelling result;
  double &now = result.outline.seconds;
  for (const std::string &field : SplitWords(script)) {
    const std::optional<double> pause = ParseNumber<double>(field);
    const double end = now + pause.value_or(0.5);
    if (pause)
      result.outline.pauses.push_back({now, end});
    else
      result.labels.push_back({{field, now, end, field == "um" ? 0.1f : 1},
                               field == "x" ? Flaw::kDiffers : Flaw::kNone});
    now = end;
  }
  return result;
}

std::string Kept(const std::string &script, const CuttingOptions &options = {}) {
  std::vector<std::string> spans;
  for (const Cut &cut : CutAtPauses(Said(script), options))
    if (cut.flaw == Flaw::kNone)
      spans.push_back(fmt::format("{:.1f}-{:.1f}", cut.time.start, cut.time.end));
  return Join(spans);
}

TEST(Cutting, LeavesOutTheWholePhraseOfAFlawOrOfDoubt) {
  EXPECT_EQ(Kept("1 a a a a 1 a x a 0.2 a a a a 1"), "0.8-3.2 5.6-7.9");
  EXPECT_EQ(Kept("1 a a a a 1 a um 0.2 a a a a 1"), "0.8-3.2 5.1-7.4");
}

TEST(Cutting, PrefersLongPausesAndTheEndsOfSentences) {
  const CuttingOptions options{2, 6};
  EXPECT_EQ(Kept("a a a a 0.6 a a a a 0.2 a a a a", options), "0.0-2.2 2.4-6.8");
  EXPECT_EQ(Kept("a a a a 0.4 a a a end. 0.4 A a a a", options), "0.0-4.6 4.6-6.8");
}

TEST(Cutting, AShortPhraseIsPaddedWithItsPausesOrElseLeftOut) {
  EXPECT_EQ(Kept("x 3 a a 3 x"), "3.0-5.0");
  EXPECT_EQ(Kept("x 0.4 a a 0.4 x"), "");
  EXPECT_EQ(Kept("0.3 a 0.2"), "0.0-1.0");
}

TEST(Cutting, UtterancesKeepTheLimitsAndHoldExactlyTheirWords) {
  for (int seed = 0; seed < 30; ++seed) {
    std::string script;
    for (Index i = 0; i < 300; ++i) {
      const RandomKey key = RandomKey(seed).With(i);
      script += key.Uniform(0) < 0.03 ? "x " : "a ";
      if (key.Uniform(1) < 0.15)
        script += fmt::format("{} ", 0.15 + 3 * std::pow(key.Uniform(2), 3));
    }
    const Labelling labelling = Said(script);
    Index next = 0, num_kept = 0;
    double last_end = 0;
    for (const Cut &cut : CutAtPauses(labelling, {2, 10})) {
      ASSERT_EQ(std::exchange(next, cut.labels.end), cut.labels.begin);
      if (cut.flaw != Flaw::kNone) continue;
      num_kept += cut.labels.Length();
      EXPECT_GE(cut.time.start, std::exchange(last_end, cut.time.end) - 1e-9);
      EXPECT_NEAR(cut.time.end - cut.time.start, 6, 4 + 1e-9);
      for (Index i = 0; i < Size(labelling.labels); ++i) {
        const Word &word = labelling.labels[i].word;
        const bool is_inside = word.start >= cut.time.start && word.end <= cut.time.end;
        ASSERT_TRUE(cut.labels.Contains(i)
                        ? is_inside && word.text == "a"
                        : word.end <= cut.time.start || word.start >= cut.time.end);
      }
    }
    EXPECT_EQ(next, 300);
    EXPECT_GT(num_kept, 0);
  }
}

}  // namespace
}  // namespace jebena
