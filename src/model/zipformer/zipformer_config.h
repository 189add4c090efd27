#pragma once

#include <memory>
#include <string>
#include <vector>

#include "model/encoder.h"

namespace jebena {

class OptionSet;
class Scope;

// One stack of a Zipformer.
struct StackConfig {
  Index downsampling_factor, num_layers, dim, unmasked_dim, feedforward_dim;
  Index num_heads, query_head_dim, value_head_dim, pos_head_dim, kernel_size;
  bool causal;
};

// Under icefall's option names, with its medium model as the default. Each list has a value for
// every stack, or one for all; downsampling_factor sets their number.
struct ZipformerConfig {
  static constexpr char kName[] = "zipformer";
  static constexpr TrainingPreset kTraining{};

  std::vector<Index> embed_channels{8, 32, 128};
  bool convnext = true;
  std::vector<Index> downsampling_factor{1, 2, 4, 8, 4, 2};
  std::vector<Index> num_encoder_layers{2, 2, 3, 4, 3, 2};
  std::vector<Index> encoder_dim{192, 256, 384, 512, 384, 256};
  std::vector<Index> encoder_unmasked_dim{192, 192, 256, 256, 256, 192};
  std::vector<Index> feedforward_dim{512, 768, 1024, 1536, 1024, 768};
  std::vector<Index> num_heads{4, 4, 4, 8, 4, 4};
  std::vector<Index> cnn_module_kernel{31, 31, 15, 15, 15, 31};
  std::vector<Index> query_head_dim{32}, value_head_dim{12}, pos_head_dim{4};
  Index pos_dim = 48;
  // Each training step of a causal model draws one of each, in 50 Hz frames; -1 is unlimited.
  std::vector<Index> chunk_size{16, 32, 64, -1}, left_context_frames{64, 128, 256, -1};

  static ZipformerConfig OfSize(const std::string &size);
  void Register(OptionSet *options);
  static bool ShapesNoTensor(const std::string &option);
  void Check(bool causal) const;
  std::unique_ptr<Encoder> Build(const Scope &scope, const EncoderInput &input) const;

  Index NumStacks() const { return Size(downsampling_factor); }
  StackConfig Stack(Index index, bool causal = false) const;
  // A chunk is a multiple of this many 50 Hz frames, so that it is whole frames at every rate.
  Index ChunkUnit() const;
};

}  // namespace jebena
