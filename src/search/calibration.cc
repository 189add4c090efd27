#include "search/calibration.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/strings.h"
#include "text/edit_distance.h"
#include "text/scripts.h"

namespace jebena {
namespace {

constexpr std::string_view kCalibrationKey = "calibration: ";
constexpr double kLargestLogit = 12;  // Near 1, a float holds little more.
constexpr float kLeastSlope = 0.01f, kLargestCalibrationTerm = 100;

// Fitted by asr-calibrate on LibriSpeech's clean speech, with greedy search in int8.
constexpr std::pair<std::string_view, Calibration> kPublishedCalibrations[] = {
    {"parakeet-tdt-0.6b-v3", {0.597f, 0.681f}},
};

double BoundedLogit(double probability) {
  return std::clamp(std::log(probability) - std::log1p(-probability), -kLargestLogit,
                    kLargestLogit);
}

double ProbabilityOfLogit(double logit) { return 1 / (1 + std::exp(-logit)); }

}  // namespace

Calibration Calibration::OfModel(const std::string &training_summary) {
  for (const std::string &line : Split(training_summary, '\n')) {
    if (!StartsWith(line, kCalibrationKey)) continue;
    std::vector<float> numbers;
    for (const std::string &text : Split(line.substr(kCalibrationKey.size()), ','))
      numbers.push_back(ParseNumber<float>(text).value_or(NAN));
    return FromNumbers(numbers).value_or(Calibration());
  }
  const bool is_untouched = StartsWith(training_summary, "downloaded from: ") ||
                            StartsWith(training_summary, "imported from: ");
  for (const auto &[name, calibration] : kPublishedCalibrations)
    if (is_untouched && training_summary.find(name) != std::string::npos) return calibration;
  return {};
}

std::optional<Calibration> Calibration::FromNumbers(const std::vector<float> &numbers) {
  if (Size(numbers) == 2 && numbers[0] >= kLeastSlope && numbers[0] <= kLargestCalibrationTerm &&
      std::abs(numbers[1]) <= kLargestCalibrationTerm)
    return Calibration{numbers[0], numbers[1]};
  return std::nullopt;
}

float Calibration::operator()(float confidence) const {
  if (slope == 1 && offset == 0) return confidence;
  return static_cast<float>(ProbabilityOfLogit(slope * BoundedLogit(confidence) + offset));
}

std::string Calibration::ToText() const { return fmt::format("{:.3f},{:.3f}", slope, offset); }

std::string Calibration::SummaryLine() const {
  return std::string(kCalibrationKey) + ToText() + "\n";
}

double ConfidenceCounts::LogitOfBin(Index bin) {
  return kLargestLogit * (2.0 * static_cast<double>(bin) / (kNumBins - 1) - 1);
}

void ConfidenceCounts::Add(const std::vector<std::string> &reference,
                           const std::vector<std::string> &hypothesis,
                           const std::vector<float> &confidences) {
  auto confidence = confidences.begin();
  for (const WordPair &pair : AlignWords(reference, hypothesis, Ties::kAsComputeWer)) {
    if (pair.hypothesis.empty()) continue;
    const double place = (BoundedLogit(*confidence++) / kLargestLogit + 1) / 2;
    ++(pair.hypothesis == pair.reference ? right_ : wrong_).at(std::lround(place * (kNumBins - 1)));
  }
}

void ConfidenceCounts::Add(const std::string &reference, const Transcript &hypothesis) {
  if (HasUnspacedScript(reference)) return;
  std::vector<float> confidences;
  confidences.reserve(hypothesis.words.size());
  for (const Transcript::Word &word : hypothesis.words)
    confidences.push_back(hypothesis.Confidence(word));
  Add(SplitWords(reference), hypothesis.WordTexts(), confidences);
}

std::string ConfidenceCounts::Serialized() const {
  std::string text;
  for (Index bin = 0; bin < kNumBins; ++bin)
    text += fmt::format("{} {} ", right_[bin], wrong_[bin]);
  return text;
}

ConfidenceCounts ConfidenceCounts::Sum(const std::vector<std::string> &serialized) {
  ConfidenceCounts sum;
  for (const std::string &text : serialized) {
    const std::vector<std::string> cells = SplitWords(text);
    for (Index i = 0; i < Size(cells); ++i)
      (i % 2 == 0 ? sum.right_ : sum.wrong_).at(i / 2) += ParseNumber<Index>(cells[i]).value_or(0);
  }
  return sum;
}

ConfidenceCounts::Range ConfidenceCounts::Within(const Calibration &calibration, double low,
                                                 double high) const {
  Range range;
  for (Index bin = 0; bin < kNumBins; ++bin) {
    const double confidence = calibration(static_cast<float>(ProbabilityOfLogit(LogitOfBin(bin))));
    if (confidence <= low || confidence > high) continue;
    range.num_words += right_[bin] + wrong_[bin];
    range.num_right += right_[bin];
    range.num_expected += confidence * static_cast<double>(right_[bin] + wrong_[bin]);
  }
  return range;
}

// Logistic regression, by Newton's method with short steps. A Gaussian prior around no change keeps
// the slope finite where the confidences part right from wrong perfectly.
std::optional<Calibration> ConfidenceCounts::Fit() const {
  const Range all = Within({}, 0, 1);
  if (std::min(all.num_right, all.num_words - all.num_right) < kFewestToFit) return std::nullopt;
  constexpr double kPriorPrecision = 0.25, kLongestStep = 0.1;
  double slope = 0, offset = 0;
  for (int step = 0; step < 500; ++step) {
    double d_slope = kPriorPrecision * (1 - slope), d_offset = -kPriorPrecision * offset;
    double xx = kPriorPrecision, x1 = 0, ones = kPriorPrecision;  // The Hessian.
    for (Index bin = 0; bin < kNumBins; ++bin) {
      const double x = LogitOfBin(bin), p = ProbabilityOfLogit(slope * x + offset);
      const auto count = static_cast<double>(right_[bin] + wrong_[bin]);
      const double error = static_cast<double>(right_[bin]) - count * p,
                   weight = count * p * (1 - p);
      d_slope += error * x;
      d_offset += error;
      xx += weight * x * x;
      x1 += weight * x;
      ones += weight;
    }
    const double determinant = xx * ones - x1 * x1;
    const double a = (ones * d_slope - x1 * d_offset) / determinant,
                 b = (xx * d_offset - x1 * d_slope) / determinant;
    const double shortening = std::max(1.0, std::hypot(a, b) / kLongestStep);
    slope += a / shortening;
    offset += b / shortening;
  }
  return Calibration{std::max(static_cast<float>(slope), kLeastSlope), static_cast<float>(offset)};
}

}  // namespace jebena
