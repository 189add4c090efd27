#pragma once

#include <memory>
#include <string>

#include "data/model_input.h"
#include "model/model.h"
#include "train/given_options.h"
#include "train/init/large_model_preset.h"
#include "train/run_options.h"

namespace jebena {

// That of the model at `path`. Throws if it cannot encode text.
Tokenizer TokenizerToKeep(const Model &model, const std::string &path);

// What a run starts from: nothing, or the model of --init, which then decides the architecture, the
// features and the input transform, and brings defaults for fine-tuning.
class StartingPoint {
 public:
  // Throws if the options conflict with the model. `given` must outlive this object.
  explicit StartingPoint(const GivenOptions &given);
  ~StartingPoint();

  // `lang` is a directory, or else the model of --init, to keep its tokeniser.
  Tokenizer ReadTokenizer(const std::string &lang) const;
  FeatureSource OpenData(DataDir dir) const;
  // For `seconds` of audio in `train`. `earlier_size` is that of the run to resume, or empty.
  TrainOptions Options(const FeatureSource &train, double seconds, const Tokenizer &tokenizer,
                       const Machine &machine, const std::string &earlier_size) const;
  RunOptions Adjusted(RunOptions run) const;
  // The initial model's if its head is kept.
  TransducerConfig Transducer(const TrainOptions &options) const;
  ModelInput Input(FeatureSource source, const TrainOptions &options) const;
  // Logs what is kept of the model. The result may outlive this object.
  ParameterSource Parameters(const TrainOptions &options, const Tokenizer &tokenizer) const;
  // Copies the initial model's credit, licence and other metadata into the new one.
  void Inherit(Model *model) const;

 private:
  struct Initial;

  const GivenOptions &given_;
  const TrainOptions &asked_;  // Its values.
  std::unique_ptr<const Initial> initial_;
};

}  // namespace jebena
