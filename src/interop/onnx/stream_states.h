#pragma once

#include <string>
#include <vector>

#include "interop/onnx/layers.h"
#include "model/zipformer/zipformer_config.h"
#include "nn/chunking.h"

// What a stream carries from one chunk to the next. sherpa-onnx makes these tensors from the
// metadata, as zeros, and batches them along fixed axes. So their order and shapes are icefall's.
namespace jebena::to_onnx {

// The last frames of some activation.
class Cache {
 public:
  enum class Order { kTimeFirst, kOneHead, kChannelsFirst };

  Cache(Graph *graph, const std::string &name, Order order, Index num_frames, Index dim);
  // The cached frames and then x, of which the last are kept for the next chunk.
  // x, result: [N, T, dim], but [N, dim, T] with Order::kChannelsFirst.
  Value Extend(const Value &x, Index chunk_frames);
  void AddOutput() const;

 private:
  Order order_;
  Index num_frames_;
  std::vector<Dim> dims_;
  Value input_, output_;
};

struct LayerCaches {
  Cache keys, nonlinear_attention, values1, values2, convolution1, convolution2;
};

class StreamStates {
 public:
  // Adds them to the graph's inputs, and their sizes to its metadata.
  StreamStates(Graph *graph, const ZipformerConfig &config, const Chunking &chunking);

  const Chunking &GetChunking() const { return chunking_; }
  LayerCaches &Layer(Index stack, Index layer) { return layers_[stack][layer]; }
  // int64 [N, 1]: the frames of earlier chunks, at 50 Hz.
  Value NumPastFrames() const { return Unsqueeze(processed_, {1}); }

  // The most rows that WithHistory can keep.
  static Index MaxHistory(Index num_bins);
  // Puts the `num_rows` rows of features that precede the window before it. icefall keeps
  // ConvNeXt's left context in this state, whose size sherpa-onnx fixes. Features fit in it
  // whatever the front end's width, and serve the deltas too.
  Frames WithHistory(const Value &window, Index num_rows, Index num_bins);

  // Adds the next states to the graph's outputs.
  void AddOutputs() const;

 private:
  Chunking chunking_;
  std::vector<std::vector<LayerCaches>> layers_;
  Value history_, next_history_, processed_;
};

}  // namespace jebena::to_onnx
