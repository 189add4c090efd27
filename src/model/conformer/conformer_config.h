#pragma once

#include <memory>
#include <string>
#include <vector>

#include "model/encoder.h"
#include "nn/layers/norm_layer.h"

namespace jebena {

class OptionSet;

// The default is the model of icefall's conformer_mmi recipe, but for its batch norm.
struct ConformerConfig {
  static constexpr char kName[] = "conformer";
  static constexpr TrainingPreset kTraining{/*uses_adam=*/true, /*dropout=*/0.1f};

  std::vector<Index> embed_channels{512, 512};
  Index num_layers = 12, dim = 512, feedforward_dim = 2048, num_heads = 8, kernel_size = 31;
  NormKind norm = NormKind::kLayer;
  Index subsampling = 4;  // Or 8, as in FastConformer.
  bool scales_input = true, has_final_norm = true;

  static ConformerConfig OfSize(const std::string &size);
  void Register(OptionSet *options);
  static bool ShapesNoTensor(const std::string & /*option*/) { return false; }
  void Check(bool causal) const;
  std::unique_ptr<Encoder> Build(const Scope &scope, const EncoderInput &input) const;
};

}  // namespace jebena
