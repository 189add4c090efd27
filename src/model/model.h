#pragma once

#include <memory>
#include <optional>
#include <string>

#include "device/device_options.h"
#include "feat/feature_config.h"
#include "feat/input_transform.h"
#include "model/network.h"
#include "text/tokenizer.h"

namespace jebena {

class MappedFile;

// Everything between audio and words: the contents of one model file. docs/formats.md describes it.
struct Model {
  static constexpr int kFormatVersion = 2;

  // Both throw an Error that names the file if it is not a whole, consistent model.
  // With float32 parameters that can be trained.
  static Model Load(const std::string &path, Device &device);
  // With constant parameters, on the device and in the precision that the options ask for. The CPU
  // reads them from the mapped file, so results count only while `mapped_file` is unchanged.
  static Model LoadForInference(const std::string &path, const DeviceOptions &options);
  // Adapters are merged into their weights. The file appears whole or not at all.
  void Save(const std::string &path) const;

  // The columns of the features before `transform`.
  Index FeatureDim() const { return network.config.InputDim() / transform.OutputDim(1); }

  std::optional<FeatureConfig> features;  // None if trained on stored features of unknown origin.
  InputTransform transform;
  Network network;
  Tokenizer tokenizer;
  std::string training_summary;         // For people: "name: value" lines.
  int format_version = kFormatVersion;  // Of the file that it came from.
  // How long the training utterances were, so that long recordings are cut to suit. 0 is unknown.
  double longest_utterance_seconds = 0;
  bool is_from_quantized_file = false;
  // Who made the weights, and on what terms; it stays with every model that is made from them.
  std::string credit{}, licence{};
  std::shared_ptr<const MappedFile> mapped_file{};  // Set by LoadForInference.
};

}  // namespace jebena
