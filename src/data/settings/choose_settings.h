#pragma once

#include <string>
#include <vector>

#include "data/settings/corpus_statistics.h"

namespace jebena {

// Settings that suit a training set. asr-train chooses the size and the schedule by the hours, and
// these adapt its choice.
struct RecipeSettings {
  enum class Purpose {
    kAny,
    kGraph,     // A language model's graph will always be searched.
    kCommands,  // The recipe adds synthetic voices and other speech to the corpus.
  };

  int sample_rate = 0, num_mel_bins = 0;
  Index num_epochs = 0;  // 0 leaves it to asr-train.
  // Options of asr-train, for a new model and for --init.
  std::vector<std::string> train_options, fine_tune_options;
  int lm_order = 0;  // Of a word language model that is worth trying; 0 for none.
  bool scores_characters = false;

  // `sample_rate` is 0 to choose that too.
  static RecipeSettings Choose(const CorpusStatistics &corpus, int sample_rate = 0,
                               Purpose purpose = Purpose::kAny);
  // Writes fbank.conf, train.conf, fine-tune.conf, and the rest as "name value" lines in `choices`.
  void Write(const std::string &directory) const;
};

}  // namespace jebena
