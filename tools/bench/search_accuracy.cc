#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <set>

#include "audio/audio_file.h"
#include "base/output.h"
#include "base/random.h"
#include "base/run_tool.h"
#include "base/strings.h"
#include "feat/feature_extractor.h"
#include "io/text_lines.h"
#include "search/searcher.h"
#include "text/edit_distance.h"

namespace jebena {
namespace {

constexpr char kUsage[] =
    R"(Measures hotwords and confidences on a data directory with no segments. The hotwords are three
words in a row from every second transcript. Distractors are three words in a row from another text,
and are never spoken. Prints a row for the search alone, and one for each boost and list.
Usage: bench-search-accuracy [options] <model> <data-dir> <other-text>
 e.g.: bench-search-accuracy --method=beam --snr=15 exp/final.safetensors data/dev data/train/text)";

using Words = std::vector<std::string>;

// Every three words in a row.
Words Triples(const Words &words) {
  Words triples;
  for (Index i = 0; i + 3 <= Size(words); ++i)
    triples.push_back(Join({words.begin() + i, words.begin() + i + 3}));
  return triples;
}

Wave WithWhiteNoise(Wave wave, float snr, RandomKey key) {
  float *samples = wave.samples.Data();
  const Index count = wave.samples.NumElements();
  double energy = 0;
  for (Index i = 0; i < count; ++i) energy += samples[i] * samples[i];
  const double deviation = std::sqrt(energy / count) * std::pow(10, -snr / 20);
  for (Index i = 0; i < count; ++i) samples[i] += deviation * key.Normal(i);
  return wave;
}

class Experiment {
 public:
  Experiment(const std::string &model_path, const std::string &dir, const std::string &other_text,
             float snr)
      : model_(Model::Load(model_path, CpuDevice())) {
    if (!model_.features) JEBENA_ERROR << model_path << " cannot compute features.";
    const FeatureExtractor extractor(*model_.features);
    const std::vector<TextLine> waves = ReadTextLines(dir + "/wav.scp");
    std::vector<Matrix> features;
    std::set<std::string> seen;
    for (const TextLine &line : ReadTextLines(dir + "/text")) {
      const Index u = Size(references_);
      if (u >= Size(waves) || waves[u].key != line.key)
        JEBENA_ERROR << dir << " has other utterances in text than in wav.scp.";
      const RandomKey key = RandomKey(1).With(line.key);
      const Wave wave = WithWhiteNoise(ReadWave(waves[u].value), snr, key.With("noise"));
      features.push_back(model_.transform.Apply(extractor.Compute(wave)));
      const Words triples = Triples(references_.emplace_back(SplitWords(line.value)));
      seen.insert(triples.begin(), triples.end());
      if (u % 2 == 0 && !triples.empty()) spoken_.insert(triples[key.Below(Size(triples), 0)]);
    }
    encoded_ = model_.network.Encode(features);

    for (const TextLine &line : ReadTextLines(other_text))
      for (const std::string &triple : Triples(SplitWords(line.value)))
        if (seen.insert(triple).second) distractors_.push_back(triple);
    std::sort(distractors_.begin(), distractors_.end(), [](const auto &a, const auto &b) {
      return RandomKey(2).With(a).Bits(0) < RandomKey(2).With(b).Bits(0);
    });
  }

  // With a boost of 0 the phrases are only counted.
  std::string Row(SearchOptions options, float boost, Index num_distractors) const {
    std::set<std::string> listed = spoken_;
    listed.insert(distractors_.begin(),
                  distractors_.begin() + std::min(num_distractors, Size(distractors_)));
    if (boost > 0) options.hotword_phrases.assign(listed.begin(), listed.end());
    options.hotword_boost = boost;
    const std::clock_t start = std::clock();
    const Rankings results = Searcher(model_, options)(encoded_);
    const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;

    ErrorCounts errors;
    Index num_spoken = 0, num_found = 0, num_false = 0;
    std::vector<float> right, wrong;
    for (Index u = 0; u < Size(results); ++u) {
      const Transcript best = results[u].empty() ? Transcript() : results[u].front();
      const Words words = best.WordTexts();
      errors += CountErrors(references_[u], words);
      std::multiset<std::string> unfound;
      for (const std::string &triple : Triples(references_[u]))
        if (listed.count(triple) > 0) unfound.insert(triple);
      num_spoken += Size(unfound);
      for (const std::string &triple : Triples(words)) {
        if (const auto place = unfound.find(triple); place != unfound.end()) {
          unfound.erase(place);
          ++num_found;
        } else if (listed.count(triple) > 0) {
          ++num_false;
        }
      }
      auto word = best.words.begin();
      for (const WordPair &pair : AlignWords(references_[u], words, Ties::kAsComputeWer))
        if (!pair.hypothesis.empty())
          (pair.hypothesis == pair.reference ? right : wrong).push_back(best.Confidence(*word++));
    }
    return fmt::format("{:5.1f} {:7} {:6.2f} {:5}/{:<4} {:5} {:6.3f} {:5.2f} {:5.2f} {:6.3f}\n",
                       boost, static_cast<int>(listed.size()), errors.WordErrorRate(),
                       static_cast<int>(num_found), static_cast<int>(num_spoken),
                       static_cast<int>(num_false), AreaUnderCurve(right, wrong), Mean(right),
                       Mean(wrong), seconds);
  }

 private:
  // How often a right word has more confidence than a wrong one.
  static double AreaUnderCurve(const std::vector<float> &right, const std::vector<float> &wrong) {
    double wins = 0;
    for (const float a : right)
      for (const float b : wrong) wins += a > b ? 1 : a == b ? 0.5 : 0;
    return wins / static_cast<double>(right.size() * wrong.size());
  }
  static double Mean(const std::vector<float> &values) {
    double sum = 0;
    for (const float value : values) sum += value;
    return sum / static_cast<double>(values.size());
  }

  Model model_;
  Tensor encoded_;
  std::vector<Words> references_;
  std::set<std::string> spoken_;
  Words distractors_;
};

void Run(CommandLine &command_line) {
  SearchOptions search;
  float snr = INFINITY;
  std::vector<float> boosts{1};
  std::vector<Index> distractors{100};
  search.Register(&command_line);
  command_line.Register("snr", &snr, "Of the audio over added white noise, in dB");
  command_line.Register("boosts", &boosts, "To try");
  command_line.Register("distractors", &distractors, "How many to list, at most");
  const auto [model, dir, other_text] = command_line.Parse<3>();
  const Experiment experiment(model, dir, other_text, snr);
  Output output("-");
  output.Write("boost phrases    WER     recall false    AUC right wrong  CPU s\n");
  for (const Index num_distractors : distractors) {
    output.Write(experiment.Row(search, 0, num_distractors));
    for (const float boost : boosts)
      if (boost > 0) output.Write(experiment.Row(search, boost, num_distractors));
  }
  output.Close();
}

}  // namespace
}  // namespace jebena

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, jebena::kUsage, jebena::Run);
}
