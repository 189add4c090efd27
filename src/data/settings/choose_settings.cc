#include "data/settings/choose_settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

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

// Below this, a model needs help not to learn the corpus by heart.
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

// A few words are learnt sooner than asr-train's schedule allows for. Short clips get twice
// as much as other speech, which helped on FSDD's held-out voices.
Index ChooseEpochs(const CorpusStatistics &corpus, TokenizerType tokens) {
  constexpr Index kManyWords = 90, kBaseSeconds = 4 * kHour, kSecondsPerWord = 24 * 60;
  constexpr Index kMinEpochs = 20, kMaxEpochs = 300;
  const Index num_words = corpus.text.num_distinct_words;
  if (tokens != TokenizerType::kWord || !IsSmall(corpus) || num_words >= kManyWords) return 0;
  const Index seconds_to_hear =
      (HasShortClips(corpus) ? 2 : 1) * (kBaseSeconds + kSecondsPerWord * num_words);
  return std::clamp(seconds_to_hear / WholeSeconds(corpus), kMinEpochs, kMaxEpochs);
}

void AddShortClipOptions(std::vector<std::string> *options) {
  // The mean of so short a clip is mostly the word's, not the microphone's.
  options->emplace_back("--cmvn=global");
  // So the model must learn to ignore microphones and rooms. Stronger settings helped one held-out
  // voice and hurt another more.
  options->insert(options->end(), {"--random-tilt=0.3", "--random-ripple=0.1", "--reverb=synthetic",
                                   "--reverb-probability=0.1", "--pad-snr=25,60"});
  options->emplace_back("--augment-from-step=100");  // Short clips align at once.
  options->insert(options->end(), {"--objective=pruned-transducer,cr-ctc",
                                   "--cr-time-mask-factor=2", "--batch-seconds=15"});
}

// What a model of commands must also hear, so that it gives nothing for other sound.
void AddNegatives(std::vector<std::string> *options) {
  options->insert(options->end(),
                  {"--synthetic-clips=0.14", "--babble-clips=0.2", "--noise=synthetic",
                   "--noise-probability=0.2", "--noise-clips=0"});
}

// Other pitches, vocal tracts and microphones than a few speakers have.
void AddOtherVoices(int num_bins, std::vector<std::string> *options) {
  options->insert(options->end(),
                  {"--speeds=0.85,0.92,1,1.08,1.16", fmt::format("--mel-warp={}", num_bins / 11),
                   "--random-tilt=0.5", "--random-ripple=0.15"});
}

// The recipe adds about an hour of synthetic speech, and up to twice that to a larger corpus.
Index EpochsForCommands(const CorpusStatistics &corpus) {
  constexpr double kSecondsToHear = 13 * kHour, kLeastAdded = 0.8 * kHour;
  const double seconds = corpus.seconds + std::clamp(corpus.seconds, kLeastAdded, 2.0 * kHour);
  return std::lround(std::clamp(kSecondsToHear / seconds, 10.0, 30.0));
}

void WriteOptionLines(const std::string &path, const std::vector<std::string> &lines) {
  std::string text;
  for (const std::string &line : lines) text += line + "\n";
  WriteFile(path, text);
}

}  // namespace

RecipeSettings RecipeSettings::Choose(const CorpusStatistics &corpus, int sample_rate,
                                      Purpose purpose) {
  const TokenizerType tokens = ChooseTokens(corpus.text).type;
  RecipeSettings settings;
  settings.sample_rate = sample_rate > 0 ? sample_rate : ChooseSampleRate(corpus);
  settings.num_mel_bins = ChooseMelBins(corpus, settings.sample_rate);
  const bool is_for_commands = purpose == Purpose::kCommands;
  settings.num_epochs = is_for_commands ? EpochsForCommands(corpus) : ChooseEpochs(corpus, tokens);
  settings.scores_characters = corpus.text.is_unspaced;
  if (tokens == TokenizerType::kBpe || (tokens == TokenizerType::kChar && corpus.text.is_unspaced))
    settings.lm_order = 3;

  std::vector<std::string> &train = settings.train_options;
  if (settings.num_epochs > 0) {
    train.push_back(fmt::format("--num-epochs={}", settings.num_epochs));
    train.emplace_back("--augment-from-step=300");
  }
  if (HasShortClips(corpus) || is_for_commands) {
    if (IsSmall(corpus)) AddShortClipOptions(&train);
    for (auto *options : {&train, &settings.fine_tune_options})
      options->insert(options->end(), {"--pad-seconds=0.4", "--join-probability=0.2"});
  }
  if (is_for_commands) {
    AddNegatives(&train);
    AddNegatives(&settings.fine_tune_options);
    train.emplace_back("--optimizer=muon");
    AddOtherVoices(settings.num_mel_bins, &train);
  }
  // With a graph, it makes the fewest errors.
  if (purpose == Purpose::kGraph && !HasShortClips(corpus)) train.emplace_back("--objective=mmi");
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
