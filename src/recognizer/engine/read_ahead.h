#pragma once

#include <deque>
#include <exception>
#include <functional>
#include <vector>

#include "feat/feature_stream.h"
#include "recognizer/engine/engine.h"

namespace jebena {

// An input whose features a GPU computes. Its audio is read ahead of its use, so that one launch
// serves many blocks and inputs. The features come back, since the host looks for pauses in them.
class ReadAhead {
 public:
  // The arguments must outlive it.
  ReadAhead(const Engine &engine, const Inputs &inputs, Index input)
      : engine_(engine), inputs_(inputs), input_(input) {}

  // Reads at least one block, and on to this many frames. An error is kept for its turn in Next.
  void Read(Index num_frames);
  // Of the audio that has been read but not computed.
  Index NumFramesWaiting() const { return num_frames_waiting_; }
  bool HasReadAll() const { return has_read_all_; }

  // Computes what these have read, between two of the engine's steps.
  static void Compute(const Engine &engine, const std::vector<ReadAhead *> &inputs);
  // The most frames that are worth one such call.
  static Index FramesAtOnce(const Engine &engine);

  // Whether Next would first read and compute more.
  bool HasRunOut() const { return ready_.empty() && !has_read_all_; }
  FeatureBlock Next();

 private:
  const Engine &engine_;
  const Inputs &inputs_;
  Index input_;
  std::function<AudioBlock()> read_;
  std::vector<AudioBlock> waiting_;
  Index num_frames_waiting_ = 0;
  std::deque<FeatureBlock> ready_;  // Without their deltas.
  std::vector<DeltaStream> deltas_;
  std::exception_ptr error_;
  bool has_read_all_ = false;
};

}  // namespace jebena
