#pragma once

#include <string>
#include <vector>

#include "device/device_options.h"
#include "recognizer/engine/inputs.h"
#include "recognizer/pieces/cutter.h"
#include "recognizer/pieces/word_times.h"

namespace jebena {

struct ModelOptions {
  std::string feature_config;  // A file, for a model that lacks its feature settings.
  DeviceOptions device;

  void Register(OptionSet *options);
};

// A model on its device, with what follows from its features: their clock, their pauses, and the
// way from them to the network's input. Threads may share one.
class LoadedModel {
 public:
  LoadedModel(const std::string &path, const ModelOptions &options);

  const Model &GetModel() const { return model_; }
  const std::string &Path() const { return path_; }
  const PauseFinder &GetPauseFinder() const { return find_pauses_; }
  // Throws if the model has none.
  const FeatureConfig &FeatureSettings() const;
  // The directory must outlive the result.
  Inputs InputsOf(const DataDir &dir) const;
  Timeline TimelineOf(const Piece &piece) const;
  // Whether it is digital silence, or too short for a frame of the encoder.
  bool IsSilent(const Piece &piece) const;
  // Normalises the features as an utterance of their own.
  Matrix NetworkInput(Matrix features, const std::vector<float> &speaker_mean) const;
  // Throws if the file has been written over, so that no result can be trusted.
  void CheckUnchanged() const;

 private:
  std::string path_;
  bool has_feature_config_;
  Model model_;
  PauseFinder find_pauses_;
};

}  // namespace jebena
