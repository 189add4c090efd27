#include "train/init/starting_point.h"

#include <algorithm>
#include <utility>

#include "base/files.h"
#include "base/strings.h"
#include "train/init/fine_tuning_options.h"
#include "train/init/float_model.h"
#include "train/init/transfer.h"
#include "train/presets.h"

namespace jebena {
namespace {

void LogHead(const char *name, bool had, bool has) {
  if (had != has)
    JEBENA_LOG << "The " << name << " head is "
               << (has ? "new." : "dropped, as --objective has no use for it.");
}

}  // namespace

struct StartingPoint::Initial : FloatModel {
  explicit Initial(const std::string &path)
      : FloatModel(path, /*allows_quantized=*/true), hash(RandomKey::Hash(file.File()->Bytes())) {}

  std::uint64_t hash;
};

StartingPoint::StartingPoint(const GivenOptions &given) : given_(given), asked_(given.Values()) {
  if (asked_.init.empty()) return;
  try {
    initial_ = std::make_unique<Initial>(asked_.init);
  } catch (const Error &error) {
    JEBENA_ERROR << "--init: " << error.what();
  }
  CheckOptionsSuit(initial_->model, given_);
}

StartingPoint::~StartingPoint() = default;

Tokenizer TokenizerToKeep(const Model &model, const std::string &path) {
  if (StartsWith(model.tokenizer.Serialized(), Tokenizer::kReservedPieces[Tokenizer::kBlank]))
    JEBENA_ERROR << path << " has only a list of tokens, which cannot spell words. In place of it, "
                 << "give a directory with its bpe.model, or with a new one.";
  return model.tokenizer;
}

Tokenizer StartingPoint::ReadTokenizer(const std::string &lang) const {
  if (initial_ == nullptr || !AreOneFile(lang, asked_.init)) return Tokenizer::FromLangDir(lang);
  return TokenizerToKeep(initial_->model, lang);
}

FeatureSource StartingPoint::OpenData(DataDir dir) const {
  const std::string path = dir.path;
  if (dir.stored_features) asked_.waveform.CheckSuitsStoredFeatures(dir.path);
  std::optional<FeatureConfig> config;
  if (!asked_.feature_config.empty()) config = FeatureConfig::Read(asked_.feature_config);
  if (initial_ == nullptr) return FeatureSource(std::move(dir), config);

  const Model &model = initial_->model;
  if (model.features) {
    if (config && *config != *model.features)
      JEBENA_ERROR << asked_.feature_config << " has " << SettingsOnOneLine(*config) << ", but "
                   << asked_.init << " was trained with " << SettingsOnOneLine(*model.features)
                   << ". Leave out --feature-config.";
    if (dir.stored_features && !dir.feature_config && !config)
      JEBENA_WARN << dir.path
                  << " has no feats.conf, so its features are taken to be like those of "
                  << asked_.init << ". If they are not, give --features=audio.";
    config = model.features;
  } else if (!dir.stored_features && !config) {
    JEBENA_ERROR << asked_.init << " was trained on features of unknown origin. Store the like in "
                 << dir.path << ", or give their settings with --feature-config=FILE.";
  }
  FeatureSource source(std::move(dir), config);
  if (source.Dim() != model.FeatureDim() ||
      model.transform.NumBlocks(source.NumBlocks()) != model.network.config.num_input_channels)
    JEBENA_ERROR << "The features of " << path << " have " << source.Dim() << " columns in "
                 << source.NumBlocks() << " blocks, but " << asked_.init << " takes "
                 << model.FeatureDim() << " in "
                 << model.network.config.num_input_channels / model.transform.NumBlocks(1) << ".";
  return source;
}

TrainOptions StartingPoint::Options(const FeatureSource &train, double seconds,
                                    const Tokenizer &tokenizer, const Machine &machine,
                                    const std::string &earlier_size) const {
  if (initial_ == nullptr)
    return OptionsForCorpus(
        seconds, given_,
        earlier_size.empty() ? SizeForCorpus(seconds, machine.is_gpu) : earlier_size,
        train.Dim() / train.NumBlocks());
  const bool has_new_tokens = TokenMatch(initial_->model.tokenizer, tokenizer).NumNew() > 0;
  TrainOptions options =
      FineTuningOptions(initial_->model, has_new_tokens, seconds, machine, given_);
  options.init_hash = std::to_string(initial_->hash);
  return options;
}

RunOptions StartingPoint::Adjusted(RunOptions run) const {
  // Each would be gigabytes.
  if (initial_ != nullptr && IsLargeModel(initial_->model.network) && !given_.Has("keep-epochs"))
    run.keep_epochs = 0;
  return run;
}

TransducerConfig StartingPoint::Transducer(const TrainOptions &options) const {
  return options.objective.Has("transducer") ? initial_->model.network.config.transducer
                                             : TransducerConfig();
}

ModelInput StartingPoint::Input(FeatureSource source, const TrainOptions &options) const {
  if (initial_ == nullptr) return {std::move(source), options.input};
  return {std::move(source), initial_->model.transform};
}

ParameterSource StartingPoint::Parameters(const TrainOptions &options,
                                          const Tokenizer &tokenizer) const {
  if (initial_ == nullptr) return FreshNetworkParameters(options.seed, options.blank_bias);
  const NetworkConfig &config = initial_->model.network.config;
  const TokenMatch match(initial_->model.tokenizer, tokenizer);
  JEBENA_LOG << "Starting from " << asked_.init << ". Of the " << tokenizer.VocabSize()
             << " pieces, " << tokenizer.VocabSize() - match.NumNew() << " keep their weights and "
             << match.NumNew() << " are new.";
  const bool has_lstm = !config.transducer.IsStateless();
  LogHead("LSTM transducer", has_lstm, options.objective.Has("transducer"));
  LogHead("transducer", config.has_transducer && !has_lstm,
          options.objective.Has("pruned-transducer"));
  LogHead("CTC", config.has_ctc, options.objective.NeedsCtcHead());
  return TransferredParameters(*initial_, tokenizer, options);
}

void StartingPoint::Inherit(Model *model) const {
  if (initial_ == nullptr) return;
  model->network.config.stream_padding = initial_->model.network.config.stream_padding;
  model->credit = initial_->model.credit;
  model->licence = initial_->model.licence;
  // A published model does not say how long its utterances were, but short clips do not undo them.
  const double longest = initial_->model.longest_utterance_seconds;
  model->longest_utterance_seconds = longest == 0 && IsLargeModel(initial_->model.network)
                                         ? 0
                                         : std::max(model->longest_utterance_seconds, longest);
}

}  // namespace jebena
