#include "recognizer/calibrate.h"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "base/output.h"
#include "base/progress.h"
#include "base/strings.h"
#include "text/edit_distance.h"
#include "text/prose.h"
#include "text/scripts.h"

namespace jebena {
namespace {

std::vector<std::string> UnitsToCompare(const std::string &text) {
  return SplitMixed(SplitWords(AsSpoken(text)));
}

ConfidenceCounts CountRightWords(const Transcriber &transcriber, const DataDir &dir) {
  const Inputs inputs = transcriber.Loaded().InputsOf(dir);
  Progress progress("Decoding", inputs.count);
  ConfidenceCounts counts;
  std::vector<std::string> units;
  std::vector<float> confidences;
  Listener listener;
  listener.heard = [&](const Origin &, const Passage &passage) {
    for (const Word &word : passage.words) {
      for (std::string &unit : UnitsToCompare(word.text)) units.push_back(std::move(unit));
      confidences.resize(units.size(), word.confidence);
    }
  };
  listener.finished = [&](const Origin &origin) {
    const Utterance &utterance = dir.utterances[origin.input];
    const std::vector<std::string> reference = UnitsToCompare(utterance.text);
    CheckAlignable(utterance.id, reference, units);
    counts.Add(reference, std::exchange(units, {}), std::exchange(confidences, {}));
    progress.Advance();
  };
  transcriber.Transcribe(inputs, listener);
  return counts;
}

void LogReliability(const ConfidenceCounts &counts, const Calibration &calibration,
                    const char *label) {
  constexpr std::array kEdges{0.0, 0.5, 0.8, 0.95, 0.99, 1.0};
  JEBENA_LOG << label << ", with --calibration=" << calibration.ToText() << ":";
  for (Index i = 1; i < Size(kEdges); ++i) {
    const ConfidenceCounts::Range range = counts.Within(calibration, kEdges[i - 1], kEdges[i]);
    if (range.num_words == 0) continue;
    JEBENA_LOG << fmt::format("  {:.2f} to {:.2f}: {} words, mean confidence {:.3f}, right {:.3f}",
                              kEdges[i - 1], kEdges[i], range.num_words,
                              range.num_expected / static_cast<double>(range.num_words),
                              Percent(range.num_right, range.num_words) / 100);
  }
}

}  // namespace

void Calibrate(const std::string &model_path, const std::string &data_path,
               const std::string &output_name, RecognizerOptions options,
               const DataDirOptions &data_options) {
  const ConfidenceOptions given = std::exchange(options.confidence, {{1, 0}, 0});
  const Transcriber transcriber(model_path, std::move(options));
  const Calibration before = given.FilterFor(transcriber.Loaded().GetModel(), false).calibration;
  const DataDir dir = DataDir::Read(data_path, Transcripts::kRequired, data_options);
  Output output(output_name);
  const ConfidenceCounts counts = CountRightWords(transcriber, dir);
  LogReliability(counts, before, "Before");
  const std::optional<Calibration> fit = counts.Fit();
  if (!fit) {
    const ConfidenceCounts::Range all = counts.Within({}, 0, 1);
    JEBENA_ERROR << data_path << " gives " << all.num_right << " right words and "
                 << all.num_words - all.num_right << " wrong ones, but a fit needs "
                 << ConfidenceCounts::kFewestToFit << " of each. Add recordings, also of what the "
                 << "model should ignore, with empty transcripts.";
  }
  LogReliability(counts, *fit, "After");
  output.Write("--calibration=" + fit->ToText() + "\n");
  output.Close();
}

}  // namespace jebena
