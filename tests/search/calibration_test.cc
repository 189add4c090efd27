#include "search/calibration.h"

#include <gmock/gmock.h>

#include <cmath>

namespace jebena {
namespace {

// Of 1000 words at each of several confidences, as many are right as `truth` says.
ConfidenceCounts CountsThatFollow(const Calibration &truth) {
  ConfidenceCounts counts;
  for (int logit = -2; logit <= 8; ++logit) {
    const float confidence = 1 / (1 + std::exp(static_cast<float>(-logit)));
    std::vector<std::string> reference(std::lround(1000 * truth(confidence)), "right");
    reference.resize(1000, "other");
    counts.Add(reference, std::vector<std::string>(1000, "right"),
               std::vector<float>(1000, confidence));
  }
  return counts;
}

TEST(Calibration, AFitFindsHowOftenWordsAreRight) {
  const ConfidenceCounts part = CountsThatFollow({0.5, -1});
  const ConfidenceCounts counts = ConfidenceCounts::Sum({part.Serialized(), part.Serialized()});
  const Calibration fit = counts.Fit().value_or(Calibration());
  EXPECT_NEAR(fit.slope, 0.5, 0.01);
  EXPECT_NEAR(fit.offset, -1, 0.01);
  const ConfidenceCounts::Range range = counts.Within(fit, 0.85, 0.93);  // Logits 6 and 7.
  EXPECT_EQ(range.num_words, 4000);
  EXPECT_NEAR(range.num_right, 0.9 * 4000, 20);
}

TEST(Calibration, ThereIsNoFitWithoutErrors) { EXPECT_FALSE(CountsThatFollow({1, 20}).Fit()); }

TEST(Calibration, AModelHasItsOwnOrAPublishedOneOrNone) {
  const auto text = [](const std::string &summary) {
    return Calibration::OfModel(summary).ToText();
  };
  EXPECT_EQ(text("dev WER: 1\n" + Calibration{0.5, -1}.SummaryLine()), "0.500,-1.000");
  EXPECT_NE(text("downloaded from: nvidia/parakeet-tdt-0.6b-v3 at 1\n"), "1.000,0.000");
  for (const char *summary : {"", "calibration: nan,1\n", "average of: parakeet-tdt-0.6b-v3\n"})
    EXPECT_EQ(text(summary), "1.000,0.000");
}

}  // namespace
}  // namespace jebena
