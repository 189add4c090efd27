#pragma once

#include <algorithm>
#include <vector>

#include "model/network.h"
#include "nn/stream_state.h"

namespace jebena {

class OptionSet;

struct ChunkOptions {
  double chunk_seconds = 0.32;
  double left_context_seconds = 2.56;  // Rounded down to whole chunks, but to no less than one.

  void Register(OptionSet *options);
};

// Encodes one utterance of any length a chunk at a time, in constant memory. The frames are those
// that the encoder gives for the whole utterance under the same Chunking, up to rounding, and the
// same bits however the input is divided. Threads may run separate streams on one network.
class EncoderStream {
 public:
  // Throws if the network is not causal or cannot work in such chunks. It must outlive the stream.
  // `frame_shift` is the seconds between rows of the input.
  EncoderStream(const Network &network, const ChunkOptions &options, double frame_shift = 0.01);

  // features: the next rows, any number, of network input.
  void Push(const Matrix &features);
  // No more rows will come, so the last chunks need wait for none.
  void End();
  bool HasChunk() const;
  // Whether their next chunks get the same bits in one batch as apart. A short last chunk rounds
  // otherwise, and if it is also the first, the edges of its convolutions follow its own length.
  bool CanShareBatchWith(const EncoderStream &other) const;

  // Encodes the next chunk of each stream, as one utterance of a batch. They must be able to share
  // it.
  static Tensor Step(const std::vector<EncoderStream *> &streams);

  // For one stream by itself: pushes rows, and gives the frames of the chunks that are now
  // complete, as a batch of one utterance, which may have no frames.
  Tensor Accept(const Matrix &features);
  // Ends the utterance and gives the rest of its frames. The stream then starts a new one.
  Tensor Finish();

  // The rows that the chunks so far have looked at, if they were whole.
  Index NumRowsSeen() const { return state_.num_chunks * ChunkRows() + LookAheadRows(); }
  // The rows of input in a chunk, and those that must follow it before it is complete.
  Index ChunkRows() const { return geometry_.rows_per_frame * chunking_.size; }
  Index LookAheadRows() const { return geometry_.look_ahead_rows; }

 private:
  Index NumPendingRows() const { return Size(pending_) / network_->config.InputDim() - next_row_; }
  Index WindowRows() const { return std::min(NumPendingRows(), ChunkRows() + LookAheadRows()); }
  Tensor EncodePending();

  const Network *network_;
  ChunkGeometry geometry_;
  Chunking chunking_;
  StreamState state_;
  std::vector<float> pending_;
  Index next_row_ = 0;  // In pending_: the first of the next chunk.
  bool has_ended_ = false;
};

}  // namespace jebena
