#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "search/transcript.h"

namespace jebena {

// Platt scaling: turns a word's confidence c into its chance of being right,
//   sigmoid(slope logit(c) + offset).
struct Calibration {
  // The one in Model::training_summary, or that of the published model which it names. Otherwise it
  // changes nothing.
  static Calibration OfModel(const std::string &training_summary);
  // From a slope and an offset, if those are valid.
  static std::optional<Calibration> FromNumbers(const std::vector<float> &numbers);

  float operator()(float confidence) const;
  std::string ToText() const;  // "SLOPE,OFFSET"
  std::string SummaryLine() const;

  float slope = 1, offset = 0;
};

// How many words were right and wrong at each confidence.
class ConfidenceCounts {
 public:
  // `confidences` are those of the hypothesis's words.
  void Add(const std::vector<std::string> &reference, const std::vector<std::string> &hypothesis,
           const std::vector<float> &confidences);
  // Leaves out scripts without spaces, whose confidences are by the character.
  void Add(const std::string &reference, const Transcript &hypothesis);
  // For summing those of several processes.
  std::string Serialized() const;
  static ConfidenceCounts Sum(const std::vector<std::string> &serialized);

  struct Range {
    Index num_words = 0, num_right = 0;
    double num_expected = 0;  // The sum of their calibrated confidences.
  };
  // Of the words whose calibrated confidence is above `low`, and at most `high`.
  Range Within(const Calibration &calibration, double low, double high) const;

  static constexpr Index kFewestToFit = 10;
  // The likeliest calibration. There is none without kFewestToFit right words, and as many wrong.
  std::optional<Calibration> Fit() const;

 private:
  static constexpr Index kNumBins = 193;  // Of equal width in logit(c).
  static double LogitOfBin(Index bin);

  std::array<Index, kNumBins> right_{}, wrong_{};
};

}  // namespace jebena
