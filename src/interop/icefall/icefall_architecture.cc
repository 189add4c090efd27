#include "interop/icefall/icefall_architecture.h"

#include <algorithm>

#include "base/error.h"
#include "base/strings.h"

namespace jebena {
namespace {

// Where a stack's tensors are. Below the full frame rate, its layers are one level deeper.
struct StackNames {
  StackNames(const IcefallCheckpoint &checkpoint, Index index)
      : root("encoder.encoders." + NumberToText(index)),
        downsampler(root + ".downsample.bias"),
        layers(root + (checkpoint.Has(downsampler) ? ".encoder.layers." : ".layers.")) {}

  std::string InLayer(Index layer, const std::string &name) const {
    return layers + NumberToText(layer) + "." + name;
  }
  std::string Positions(Index layer = 0) const {
    return InLayer(layer, "self_attn_weights.linear_pos.weight");
  }

  std::string root, downsampler, layers;
};

void CheckIsSupported(const IcefallCheckpoint &checkpoint) {
  if (checkpoint.Has("encoder.encoder_embed.conv.0.weight") &&
      checkpoint.Has("encoder.downsample_output.query"))
    JEBENA_ERROR << "It is the older Zipformer of pruned_transducer_stateless7, which is not "
                 << "supported. Only models of icefall's 'zipformer' recipes can be imported.";
  if (!checkpoint.Has(StackNames(checkpoint, 0).Positions()))
    JEBENA_ERROR << "It is not a Zipformer: it has tensors such as "
                 << Quoted(checkpoint.Tensors().begin()->first)
                 << ". Only models of icefall's 'zipformer' recipes can be imported.";
  for (const auto &[name, supported] :
       {std::pair<const char *, Index>{"feature_dim", NetworkConfig().num_bins}, {"blank_id", 0}}) {
    const Index value = checkpoint.Option(name).value_or(supported);
    if (value != supported)
      JEBENA_ERROR << "Its " << name << " is " << value << ", but only " << supported
                   << " is supported.";
  }
}

// With a value for each stack, unless the list is empty.
std::vector<Index> ForEachStack(std::vector<Index> list, Index num_stacks, const char *name) {
  if (list.size() == 1) return std::vector<Index>(num_stacks, list[0]);
  if (!list.empty() && Size(list) != num_stacks)
    JEBENA_ERROR << "It has " << num_stacks << " stacks, but " << name << " has " << list.size()
                 << " values.";
  return list;
}

constexpr char kChunkwiseFilter[] = "conv_module1.depthwise_conv.chunkwise_conv.weight";

void InferStacks(const IcefallCheckpoint &checkpoint, bool causal, ZipformerConfig *config) {
  config->downsampling_factor = config->num_encoder_layers = config->encoder_dim =
      config->feedforward_dim = config->cnn_module_kernel = {};
  const std::string centred = causal ? kChunkwiseFilter : "conv_module1.depthwise_conv.weight";
  for (Index s = 0;; ++s) {
    const StackNames stack(checkpoint, s);
    Index num_layers = 0;
    while (checkpoint.Has(stack.Positions(num_layers))) ++num_layers;
    if (num_layers == 0) return;
    const std::string feed_forward = stack.InLayer(0, "feed_forward2.in_proj.weight");
    config->downsampling_factor.push_back(
        checkpoint.Has(stack.downsampler) ? checkpoint.Dim(stack.downsampler, 0) : 1);
    config->num_encoder_layers.push_back(num_layers);
    config->feedforward_dim.push_back(checkpoint.Dim(feed_forward, 0));
    config->encoder_dim.push_back(checkpoint.Dim(feed_forward, 1));
    config->cnn_module_kernel.push_back(checkpoint.Dim(stack.InLayer(0, centred), 2));
  }
}

// H heads of sizes q, v and p give projections of H p, H (2 q + p) and H v rows.
void InferAttention(const IcefallCheckpoint &checkpoint, const std::vector<Index> &given_heads,
                    ZipformerConfig *config) {
  const Index num_stacks = config->NumStacks();
  const std::vector<Index> given = ForEachStack(given_heads, num_stacks, "--num-heads");
  const std::vector<Index> stored =
      ForEachStack(checkpoint.ListOption("num_heads"), num_stacks, "its option num_heads");
  if (!given.empty() && !stored.empty() && given != stored)
    JEBENA_ERROR << "It was trained with other numbers of heads. Leave out --num-heads.";
  const std::vector<Index> &known = stored.empty() ? given : stored;

  const StackConfig defaults = ZipformerConfig().Stack(0);
  config->num_heads = config->query_head_dim = config->value_head_dim = config->pos_head_dim = {};
  for (Index s = 0; s < num_stacks; ++s) {
    const StackNames stack(checkpoint, s);
    const Index positions = checkpoint.Dim(stack.Positions(), 0);
    const Index queries_and_keys =
        checkpoint.Dim(stack.InLayer(0, "self_attn_weights.in_proj.weight"), 0) - positions;
    const Index values = checkpoint.Dim(stack.InLayer(0, "self_attn1.in_proj.weight"), 0);
    const Index heads = known.empty() ? positions / defaults.pos_head_dim : known[s];
    // A wrong guess would load, and then recognise nonsense.
    if (known.empty() && (positions != heads * defaults.pos_head_dim ||
                          queries_and_keys != heads * 2 * defaults.query_head_dim))
      JEBENA_ERROR << "It has no training options, and its attention heads are not of icefall's "
                   << "default sizes. Give the --num-heads that it was trained with.";
    if (heads < 1 || positions % heads != 0 || queries_and_keys % (2 * heads) != 0 ||
        values % heads != 0)
      JEBENA_ERROR << "The attention of its stack " << s << " does not divide into " << heads
                   << " heads.";
    config->num_heads.push_back(heads);
    config->query_head_dim.push_back(queries_and_keys / (2 * heads));
    config->value_head_dim.push_back(values / heads);
    config->pos_head_dim.push_back(positions / heads);
  }
  config->pos_dim = checkpoint.Dim(StackNames(checkpoint, 0).Positions(), 1);
}

// Only training uses these, and they leave no trace in the shapes.
std::vector<Index> UnmaskedDims(const IcefallCheckpoint &checkpoint,
                                const ZipformerConfig &config) {
  std::vector<Index> dims = ForEachStack(checkpoint.ListOption("encoder_unmasked_dim"),
                                         config.NumStacks(), "its option encoder_unmasked_dim");
  if (!dims.empty()) return dims;
  for (const char *size : {"small", "medium", "large"}) {
    const ZipformerConfig standard = ZipformerConfig::OfSize(size);
    if (standard.encoder_dim == config.encoder_dim) return standard.encoder_unmasked_dim;
  }
  const Index default_dim = ZipformerConfig().Stack(0).unmasked_dim;
  for (const Index dim : config.encoder_dim) dims.push_back(std::min(dim, default_dim));
  return dims;
}

// These too serve only for training. A pretrained.pt gets the default sizes, made to fit its
// stacks.
void InferChunkLists(const IcefallCheckpoint &checkpoint, ZipformerConfig *config) {
  for (Index &size : config->chunk_size)
    if (size > 0) size = RoundUp(size, config->ChunkUnit());
  for (const auto &[name, list] : {std::pair{"chunk_size", &config->chunk_size},
                                   {"left_context_frames", &config->left_context_frames}})
    if (std::vector<Index> stored = checkpoint.ListOption(name); !stored.empty())
      *list = std::move(stored);
}

void InferHeads(const IcefallCheckpoint &checkpoint, NetworkConfig *config) {
  const std::string embedding = "decoder.embedding.weight", ctc = "ctc_output.1.weight";
  config->has_transducer = checkpoint.Has(embedding);
  config->has_ctc = checkpoint.Has(ctc);
  if (config->has_ctc) config->vocab_size = checkpoint.Dim(ctc, 0);
  if (!config->has_transducer) return;
  config->vocab_size = checkpoint.Dim(embedding, 0);
  Architecture &architecture = config->architecture;
  architecture.decoder_dim = checkpoint.Dim(embedding, 1);
  architecture.joiner_dim = checkpoint.Dim("joiner.output_linear.weight", 1);
  architecture.context_size =
      checkpoint.Has("decoder.conv.weight") ? checkpoint.Dim("decoder.conv.weight", 2) : 1;
}

}  // namespace

NetworkConfig InferArchitecture(const IcefallCheckpoint &checkpoint,
                                const std::vector<Index> &num_heads) {
  CheckIsSupported(checkpoint);
  NetworkConfig config;
  ZipformerConfig &zipformer = config.architecture.Of<ZipformerConfig>();
  const bool causal = checkpoint.Has(StackNames(checkpoint, 0).InLayer(0, kChunkwiseFilter));
  config.architecture.causal = causal;
  zipformer.embed_channels = {checkpoint.Dim("encoder_embed.conv.0.weight", 0),
                              checkpoint.Dim("encoder_embed.conv.4.weight", 0),
                              checkpoint.Dim("encoder_embed.conv.7.weight", 0)};
  InferStacks(checkpoint, causal, &zipformer);
  InferAttention(checkpoint, num_heads, &zipformer);
  zipformer.encoder_unmasked_dim = UnmaskedDims(checkpoint, zipformer);
  if (causal) {
    InferChunkLists(checkpoint, &zipformer);
    config.stream_padding = 30;  // As icefall's decode.py appends.
  }
  InferHeads(checkpoint, &config);
  config.Check();
  return config;
}

}  // namespace jebena
