#include "model/conformer/conformer_config.h"

#include "base/option_set.h"
#include "model/conformer/conformer.h"
#include "model/size_limit.h"

namespace jebena {

ConformerConfig ConformerConfig::OfSize(const std::string &size) {
  ConformerConfig config;
  if (size == "large") return config;
  if (size == "compact") {
    config = OfSize("tiny");
    config.dim = 144;
    config.feedforward_dim = 2 * config.dim;
    config.num_layers = 6;
    return config;
  }
  const bool is_tiny = size == "tiny";
  config.dim = is_tiny ? 112 : size == "small" ? 144 : 256;
  config.embed_channels = is_tiny ? std::vector<Index>{16, 32} : std::vector(2, config.dim);
  config.num_layers = is_tiny ? 2 : 16;
  config.feedforward_dim = (is_tiny ? 2 : 4) * config.dim;
  config.num_heads = 4;
  config.kernel_size = is_tiny ? 15 : 31;
  return config;
}

void ConformerConfig::Register(OptionSet *options) {
  options->Register("conformer-embed-channels", &embed_channels,
                    "Channels of the front end's two convolutions");
  options->Register("conformer-layers", &num_layers, "Layers");
  options->Register("conformer-dim", &dim, "Width");
  options->Register("conformer-feedforward-dim", &feedforward_dim, "Feed-forward size");
  options->Register("conformer-heads", &num_heads, "Attention heads, which must divide the width");
  options->Register("conformer-kernel", &kernel_size, "Convolution taps (odd)");
  options->RegisterChoice("conformer-norm", &norm,
                          {{"layer", NormKind::kLayer}, {"batch", NormKind::kBatch}},
                          "The norm in the convolution modules; with fourfold subsampling, batch "
                          "also puts one on the features");
  options->RegisterChoice<Index>(
      "conformer-subsampling", &subsampling, {{"4", 4}, {"8", 8}},
      "By how much the front end lowers the frame rate; 8 is FastConformer's");
  options->Register("conformer-scale-input", &scales_input,
                    "Multiply the front end's output by the root of the width");
  options->Register("conformer-final-norm", &has_final_norm, "Put a norm after the last layer");
}

void ConformerConfig::Check(bool causal) const {
  if (causal) JEBENA_ERROR << "--causal needs --encoder=zipformer; the Conformer cannot stream.";
  if (embed_channels.size() != 2) JEBENA_ERROR << "--conformer-embed-channels needs two values.";
  for (const Index channels : embed_channels) CheckSize("conformer-embed-channels", channels);
  CheckSize("conformer-layers", num_layers);
  CheckSize("conformer-dim", dim, 2);
  CheckSize("conformer-feedforward-dim", feedforward_dim);
  CheckSize("conformer-heads", num_heads);
  CheckSize("conformer-kernel", kernel_size);
  if (dim % num_heads != 0)
    JEBENA_ERROR << "--conformer-heads is " << num_heads
                 << ", which does not divide --conformer-dim, " << dim << ".";
  if (kernel_size % 2 == 0)
    JEBENA_ERROR << "--conformer-kernel must be odd, but is " << kernel_size << ".";
}

std::unique_ptr<Encoder> ConformerConfig::Build(const Scope &scope,
                                                const EncoderInput &input) const {
  return std::make_unique<Conformer>(scope, *this, input);
}

}  // namespace jebena
