#include "model/zipformer/zipformer_config.h"

#include <algorithm>
#include <numeric>

#include "base/option_set.h"
#include "model/size_limit.h"
#include "model/zipformer/zipformer.h"

namespace jebena {
namespace {

struct StackOption {
  const char *name;
  std::vector<Index> ZipformerConfig::*list;
  Index StackConfig::*value;
  Index minimum;
  const char *help;
};

using Config = ZipformerConfig;
constexpr StackOption kStackOptions[] = {
    {"downsampling-factor", &Config::downsampling_factor, &StackConfig::downsampling_factor, 1,
     "By how much each stack lowers the 50 Hz frame rate; this sets the number of stacks"},
    {"num-encoder-layers", &Config::num_encoder_layers, &StackConfig::num_layers, 1,
     "Layers, per stack"},
    {"encoder-dim", &Config::encoder_dim, &StackConfig::dim, 2, "Width, per stack"},
    {"encoder-unmasked-dim", &Config::encoder_unmasked_dim, &StackConfig::unmasked_dim, 1,
     "Channels that training never masks, per stack"},
    {"feedforward-dim", &Config::feedforward_dim, &StackConfig::feedforward_dim, 2,
     "Feed-forward size, per stack"},
    {"num-heads", &Config::num_heads, &StackConfig::num_heads, 1, "Attention heads, per stack"},
    {"query-head-dim", &Config::query_head_dim, &StackConfig::query_head_dim, 1,
     "Query and key size of a head, per stack"},
    {"value-head-dim", &Config::value_head_dim, &StackConfig::value_head_dim, 1,
     "Value size of a head, per stack"},
    {"pos-head-dim", &Config::pos_head_dim, &StackConfig::pos_head_dim, 1,
     "Position size of a head, per stack"},
    {"cnn-module-kernel", &Config::cnn_module_kernel, &StackConfig::kernel_size, 1,
     "Convolution taps (odd), per stack"},
};

}  // namespace

ZipformerConfig ZipformerConfig::OfSize(const std::string &size) {
  ZipformerConfig config;
  if (size == "tiny" || size == "compact") {
    config.embed_channels = {8, 16, 32};
    config.convnext = false;
    config.downsampling_factor = {2, 4, 2};
    config.num_encoder_layers = {1};
    config.encoder_dim = {96};
    config.encoder_unmasked_dim = {72};
    config.feedforward_dim = {192};
    config.num_heads = {4};
    config.cnn_module_kernel = {15};
    config.query_head_dim = {16};
    config.pos_dim = 24;
  }
  if (size == "compact") {
    config.num_encoder_layers = {1, 3, 1};
    config.encoder_dim = {112};
    config.encoder_unmasked_dim = {112};
    config.feedforward_dim = {256};
  } else if (size == "small") {
    config.num_encoder_layers = {2};
    config.encoder_dim = {192, 256, 256, 256, 256, 256};
    config.encoder_unmasked_dim = {192};
    config.feedforward_dim = {512, 768, 768, 768, 768, 768};
  } else if (size == "large") {
    config.num_encoder_layers = {2, 2, 4, 5, 4, 2};
    config.encoder_dim = {192, 256, 512, 768, 512, 256};
    config.encoder_unmasked_dim = {192, 192, 256, 320, 256, 192};
    config.feedforward_dim = {512, 768, 1536, 2048, 1536, 768};
  }
  return config;
}

void ZipformerConfig::Register(OptionSet *options) {
  options->Register("embed-channels", &embed_channels,
                    "Channels of the front end's three convolutions");
  options->Register("convnext", &convnext, "Whether the front end has a ConvNeXt block");
  for (const StackOption &option : kStackOptions)
    options->Register(option.name, &(this->*option.list), option.help);
  options->Register("pos-dim", &pos_dim, "Size of the positional encoding (even)");
  options->Register("chunk-size", &chunk_size,
                    "With --causal, each step draws one of these chunk sizes, in 20 ms frames; -1 "
                    "is the whole utterance");
  options->Register("left-context-frames", &left_context_frames,
                    "With --causal, each step draws one of these limits on the frames that "
                    "attention sees before a chunk; -1 is none");
}

void ZipformerConfig::Check(bool causal) const {
  if (embed_channels.size() != 3) JEBENA_ERROR << "--embed-channels needs three values.";
  for (const Index channels : embed_channels) CheckSize("embed-channels", channels);
  if (NumStacks() == 0) JEBENA_ERROR << "--downsampling-factor needs a value for each stack.";
  for (const StackOption &option : kStackOptions) {
    const std::vector<Index> &list = this->*option.list;
    if (Size(list) != 1 && Size(list) != NumStacks())
      JEBENA_ERROR << "--" << option.name << " has " << list.size()
                   << " values, but --downsampling-factor gives " << NumStacks()
                   << " stacks. Give one value for each, or one for all.";
    for (const Index value : list) CheckSize(option.name, value, option.minimum);
  }
  for (const Index taps : cnn_module_kernel)
    if (taps % 2 == 0) JEBENA_ERROR << "--cnn-module-kernel must be odd, but is " << taps << ".";
  CheckSize("pos-dim", pos_dim);
  if (pos_dim % 2 != 0) JEBENA_ERROR << "--pos-dim must be even, but is " << pos_dim << ".";
  if (!causal) return;
  if (chunk_size.empty() || left_context_frames.empty())
    JEBENA_ERROR << "--chunk-size and --left-context-frames each need at least one value.";
  for (const Index size : chunk_size)
    if (size != -1 && (size <= 0 || size > kMaxSize || size % ChunkUnit() != 0))
      JEBENA_ERROR << "--chunk-size has " << size
                   << ", but with this --downsampling-factor each must be -1 or a multiple of "
                   << ChunkUnit() << ", up to " << kMaxSize << ".";
  for (const Index frames : left_context_frames) CheckSize("left-context-frames", frames, -1);
}

Index ZipformerConfig::ChunkUnit() const {
  Index unit = 2;  // For the encoder's output.
  // The cap prevents an overflow, and is above every usable size.
  for (const Index factor : downsampling_factor)
    unit = std::min(std::lcm(unit, factor), kMaxSize * kMaxSize);
  return unit;
}

StackConfig ZipformerConfig::Stack(Index index, bool causal) const {
  StackConfig stack{};
  for (const StackOption &option : kStackOptions) {
    const std::vector<Index> &list = this->*option.list;
    stack.*option.value = list[list.size() == 1 ? 0 : index];
  }
  stack.causal = causal;
  return stack;
}

bool ZipformerConfig::ShapesNoTensor(const std::string &option) {
  return option == "--chunk-size" || option == "--left-context-frames";
}

std::unique_ptr<Encoder> ZipformerConfig::Build(const Scope &scope,
                                                const EncoderInput &input) const {
  return std::make_unique<Zipformer>(scope, *this, input);
}

}  // namespace jebena
