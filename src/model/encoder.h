#pragma once

#include <optional>

#include "nn/context.h"

namespace jebena {

// What an encoder is built for.
struct EncoderInput {
  Index num_bins;
  Index num_channels;  // The static features and each order of deltas.
  bool causal;

  Index Dim() const { return num_bins * num_channels; }
};

// The training defaults that depend on the family of encoder.
struct TrainingPreset {
  bool uses_adam = false;          // Else ScaledAdam.
  std::optional<float> dropout{};  // A constant one, in place of the size's schedule.
};

// How a causal encoder takes its input. Context::chunking counts its inner frames.
struct ChunkGeometry {
  Index rows_per_frame;   // Of the features.
  Index chunk_unit;       // A chunk is a multiple of this many frames.
  Index look_ahead_rows;  // That must follow a chunk before it is complete.
};

class Encoder {
 public:
  virtual ~Encoder() = default;

  // features: float32 [frames, EncoderInput::Dim()].  Result: [output frames, OutputDim()].
  // Outside training, an utterance's result does not depend on the rest of its batch.
  virtual Tensor operator()(const Tensor &features, const Context &context) const = 0;

  // The same in two steps. The first is for leading layers whose parameters are all constants,
  // which run as in decoding. An encoder may have none.
  virtual Tensor FrozenLayers(const Tensor &features) const { return features; }
  virtual Tensor OtherLayers(const Tensor &x, const Context &context) const {
    return (*this)(x, context);
  }

  virtual Index OutputDim() const = 0;
  // Too short an utterance has none.
  virtual Index OutputFrames(Index input_frames) const = 0;
  // The fewest input frames that give this many.
  virtual Index InputFramesFor(Index output_frames) const = 0;
  // Input frames for each output frame.
  Index SubsamplingFactor() const { return InputFramesFor(3) - InputFramesFor(2); }
  // Only of a causal encoder.
  virtual std::optional<ChunkGeometry> Chunks() const { return std::nullopt; }
};

}  // namespace jebena
