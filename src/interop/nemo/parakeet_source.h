#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "feat/feature_config.h"
#include "model/network_config.h"

namespace jebena {

// A FastConformer as another toolkit stores it. Errors speak of it as "it", for the caller to name.
struct ParakeetSource {
  NetworkConfig network;  // Its vocabulary counts blank.
  FeatureConfig features;
  Index blank = 0;            // Blank's id in the source's vocabulary.
  std::string sentencepiece;  // A serialised SentencePiece model of all tokens but blank, in order.
  bool has_linear_biases = true, has_convolution_biases = true;  // In the layers.
  std::string licence;                                           // Empty if it states none.

  // Of every tensor, by the name that NeMo gives it in a model with both heads.
  std::map<std::string, Shape> shapes;
  std::function<std::shared_ptr<const float>(const std::string &name)> read;
};

// Replaces the first of each pair in turn, where the name has it.
using Renaming = std::vector<std::pair<std::string_view, std::string_view>>;
std::string Renamed(std::string name, const Renaming &renaming);

// The layers and the front end that all of these models have.
ConformerConfig &ChooseFastConformer(NetworkConfig *config);

ParakeetSource OpenTransformersFolder(const std::string &folder);
ParakeetSource OpenNemoFile(const std::string &path);

}  // namespace jebena
