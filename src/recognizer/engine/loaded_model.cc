#include "recognizer/engine/loaded_model.h"

#include <utility>

#include "base/mapped_file.h"
#include "base/option_set.h"
#include "feat/moments.h"
#include "feat/silence.h"

namespace jebena {
namespace {

Model LoadModel(const std::string &path, const ModelOptions &options) {
  Model model = Model::LoadForInference(path, options.device);
  if (options.feature_config.empty()) return model;
  const FeatureConfig given = FeatureConfig::Read(options.feature_config);
  if (model.features ? given != *model.features : given.Dim() != model.FeatureDim())
    JEBENA_ERROR << options.feature_config << " describes other features than " << path
                 << " was trained on. asr-info shows the model's.";
  model.features = given;
  return model;
}

}  // namespace

void ModelOptions::Register(OptionSet *options) {
  options->Register("feature-config", &feature_config,
                    "A feats.conf, for a model trained on stored features of unknown origin");
  device.Register(options);
  device.RegisterPrecision(options);
}

LoadedModel::LoadedModel(const std::string &path, const ModelOptions &options)
    : path_(path),
      has_feature_config_(!options.feature_config.empty()),
      model_(LoadModel(path, options)),
      find_pauses_(model_.features, /*withstands_noise=*/model_.tokenizer.IsForeign()) {}

const FeatureConfig &LoadedModel::FeatureSettings() const {
  if (!model_.features)
    JEBENA_ERROR
        << path_
        << " was trained on stored features of unknown origin, so it decodes stored features only. "
        << "To decode audio, give their settings with --feature-config=FILE.";
  return *model_.features;
}

Inputs LoadedModel::InputsOf(const DataDir &dir) const {
  if (!dir.stored_features) FeatureSettings();
  Inputs inputs = InputsOfDir(dir, model_, path_);
  if (dir.stored_features && model_.features && !dir.feature_config && !has_feature_config_)
    JEBENA_WARN << dir.path
                << " has no feats.conf, so its features are taken on trust to be the model's kind.";
  return inputs;
}

Timeline LoadedModel::TimelineOf(const Piece &piece) const {
  return {piece.frames, piece.pauses, piece.frames.begin,
          model_.network.encoder->SubsamplingFactor(), find_pauses_.FramesPerSecond()};
}

bool LoadedModel::IsSilent(const Piece &piece) const {
  return IsDigitalSilence(piece.features) ||
         model_.network.encoder->OutputFrames(piece.features.NumRows()) == 0;
}

Matrix LoadedModel::NetworkInput(Matrix features, const std::vector<float> &speaker_mean) const {
  if (model_.features && model_.features->fbank.subtract_mean) {
    std::vector<float> mean = Moments(features).Mean();
    std::fill(mean.begin() + model_.features->fbank.Dim(), mean.end(), 0);  // The deltas.
    SubtractFromRows(mean, &features);
  }
  return model_.transform.Apply(std::move(features), speaker_mean);
}

void LoadedModel::CheckUnchanged() const { model_.mapped_file->CheckUnchanged(); }

}  // namespace jebena
