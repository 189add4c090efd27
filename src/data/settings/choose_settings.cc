#include "data/settings/choose_settings.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/files.h"
#include "data/settings/choose_tokens.h"

namespace jebena {
namespace {

constexpr int kWideband = 16000, kNarrowband = 8000;
constexpr Index kHour = 3600;

// Rounded up, and never 0.
Index WholeSeconds(const CorpusStatistics &corpus) {
  return static_cast<Index>(corpus.seconds + 1);
}

// Below this, asr-train takes its tiny size.
bool IsSmall(const CorpusStatistics &corpus) { return WholeSeconds(corpus) < 20 * kHour; }

// Of a word or two.
bool HasShortClips(const CorpusStatistics &corpus) { return corpus.median_seconds < 1.5; }

// A band that many recordings lack would tell the model more about their source than their words.
int ChooseSampleRate(const CorpusStatistics &corpus) {
  Index num_all = 0, num_narrow = 0;
  for (const auto &[rate, count] : corpus.recordings_by_rate) {
    num_all += count;
    num_narrow += rate < kWideband ? count : 0;
  }
  return 4 * num_narrow >= num_all ? kNarrowband : kWideband;
}

int ChooseMelBins(const CorpusStatistics &corpus, int sample_rate) {
  // Coarse bins hide the pitch, by which a model of a few voices would tell them apart.
  if (IsSmall(corpus) && HasShortClips(corpus)) return sample_rate < kWideband ? 23 : 40;
  return sample_rate < kWideband ? 40 : 80;
}

// A few words are learnt sooner than asr-train's schedule allows for. Short clips get three times
// as much as other speech, which helped on FSDD's held-out voices.
Index ChooseEpochs(const CorpusStatistics &corpus, TokenizerType tokens) {
  constexpr Index kManyWords = 90, kBaseSeconds = 4 * kHour, kSecondsPerWord = 24 * 60;
  constexpr Index kMinEpochs = 20, kMaxEpochs = 300;
  const Index num_words = corpus.text.num_distinct_words;
  if (tokens != TokenizerType::kWord || !IsSmall(corpus) || num_words >= kManyWords) return 0;
  const Index seconds_to_hear =
      (HasShortClips(corpus) ? 3 : 1) * (kBaseSeconds + kSecondsPerWord * num_words);
  return std::clamp(seconds_to_hear / WholeSeconds(corpus), kMinEpochs, kMaxEpochs);
}

// asr-train's widths are meant for 80 bins.
void AddMaskWidths(const CorpusStatistics &corpus, int num_bins,
                   std::vector<std::string> *options) {
  const int mask_of_80 = IsSmall(corpus) ? 15 : 26, warp_of_80 = 3;
  options->push_back(fmt::format("--frequency-mask-bins={}", mask_of_80 * num_bins / 80));
  if (IsSmall(corpus))
    options->push_back(fmt::format("--mel-warp={}", (warp_of_80 * num_bins + 40) / 80));
}

void AddShortClipOptions(std::vector<std::string> *options) {
  // The mean of so short a clip is mostly the word's, not the microphone's.
  options->emplace_back("--cmvn=global");
  // So the model must learn to ignore microphones and rooms. Stronger settings helped one held-out
  // voice and hurt another more.
  options->insert(options->end(), {"--random-tilt=0.3", "--random-ripple=0.1", "--reverb=synthetic",
                                   "--reverb-probability=0.1", "--pad-snr=25,60"});
  options->emplace_back("--augment-from-step=100");  // Short clips align at once.
  options->insert(options->end(),
                  {"--objective=pruned-transducer,cr-ctc", "--cr-time-mask-factor=2"});
}

void WriteOptionLines(const std::string &path, const std::vector<std::string> &lines) {
  std::string text;
  for (const std::string &line : lines) text += line + "\n";
  WriteFile(path, text);
}

}  // namespace

RecipeSettings RecipeSettings::Choose(const CorpusStatistics &corpus, int sample_rate) {
  const TokenizerType tokens = ChooseTokens(corpus.text).type;
  RecipeSettings settings;
  settings.sample_rate = sample_rate > 0 ? sample_rate : ChooseSampleRate(corpus);
  settings.num_mel_bins = ChooseMelBins(corpus, settings.sample_rate);
  settings.num_epochs = ChooseEpochs(corpus, tokens);
  settings.scores_characters = corpus.text.is_unspaced;
  if (tokens == TokenizerType::kBpe || (tokens == TokenizerType::kChar && corpus.text.is_unspaced))
    settings.lm_order = 3;

  std::vector<std::string> &train = settings.train_options;
  AddMaskWidths(corpus, settings.num_mel_bins, &train);
  if (settings.num_epochs > 0) {
    train.push_back(fmt::format("--num-epochs={}", settings.num_epochs));
    train.emplace_back("--augment-from-step=300");
  }
  if (HasShortClips(corpus)) {
    if (IsSmall(corpus)) AddShortClipOptions(&train);
    for (auto *options : {&train, &settings.fine_tune_options})
      options->emplace_back("--pad-seconds=0.4");
  }
  return settings;
}

void RecipeSettings::Write(const std::string &directory) const {
  MakeDirectories(directory);
  WriteOptionLines(directory + "/fbank.conf",
                   {fmt::format("--sample-frequency={}", sample_rate),
                    fmt::format("--num-mel-bins={}", num_mel_bins),
                    fmt::format("--high-freq=-{}", sample_rate / 40), "--snip-edges=false",
                    "--dither=0", "--sample-scale=1"});
  WriteOptionLines(directory + "/train.conf", train_options);
  WriteOptionLines(directory + "/fine-tune.conf", fine_tune_options);
  WriteFile(directory + "/choices", fmt::format("lm_order {}\nscore_unit {}\n", lm_order,
                                                scores_characters ? "character" : "word"));
}

}  // namespace jebena
