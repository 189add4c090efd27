#pragma once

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

  // features: the next rows, any number, of network input. Result: the encoder's frames for the
  // chunks that are now complete, as a batch of one utterance, which may have no frames.
  Tensor Accept(const Matrix &features);
  // Ends the utterance and gives the rest of its frames. The stream then starts a new one.
  Tensor Finish();

  // The rows of input in a chunk, and those that must follow it before it is complete.
  Index ChunkRows() const { return geometry_.rows_per_frame * chunking_.size; }
  Index LookAheadRows() const { return geometry_.look_ahead_rows; }

 private:
  // Encodes chunks for as long as `min_rows` rows are pending.
  Tensor EncodePending(Index min_rows);

  const Network *network_;
  ChunkGeometry geometry_;
  Chunking chunking_;
  StreamState state_;
  std::vector<float> pending_;  // The rows from the first of the next chunk on.
};

}  // namespace jebena
