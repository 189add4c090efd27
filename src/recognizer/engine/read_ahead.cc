#include "recognizer/engine/read_ahead.h"

#include <algorithm>
#include <utility>

#include "base/out_of_memory.h"
#include "feat/fbank_batch.h"

namespace jebena {
namespace {

std::vector<Matrix> FbanksOf(const Engine &engine, const std::vector<const FrameSpan *> &spans) {
  const FbankOptions &options = engine.Loaded().FeatureSettings().fbank;
  Device &device = engine.Loaded().GetModel().network.GetDevice();
  std::vector<Matrix> fbanks;
  try {
    engine.OnDevice([&] { fbanks = ComputeFbankOfSpans(options, spans, device).Unpack(); });
  } catch (const OutOfMemory &) {
    // The engine may still fit its batches on the card, by halving them.
    const Fbank fbank(options);
    for (const FrameSpan *span : spans)
      fbanks.push_back(fbank.ComputeFrames(span->wave, span->first_frame, span->num_frames));
  }
  return fbanks;
}

}  // namespace

// The reader gets the device once between two steps, so it takes more than a step's worth.
Index ReadAhead::FramesAtOnce(const Engine &engine) {
  constexpr Index kMostFrames = 200'000;  // 128 MB of samples.
  return std::min(2 * engine.MaxBatchFrames(), kMostFrames);
}

void ReadAhead::Read(Index num_frames) {
  try {
    if (!read_) read_ = inputs_.open.audio(input_);
    do {
      const AudioBlock &block = waiting_.emplace_back(read_());
      for (const FrameSpan &signal : block.signals) num_frames_waiting_ += signal.num_frames;
      has_read_all_ = block.is_last;
    } while (!has_read_all_ && num_frames_waiting_ < num_frames);
  } catch (...) {
    error_ = std::current_exception();
    has_read_all_ = true;
  }
  if (has_read_all_) read_ = nullptr;  // Closes the file.
}

void ReadAhead::Compute(const Engine &engine, const std::vector<ReadAhead *> &inputs) {
  std::vector<const FrameSpan *> spans;
  for (const ReadAhead *input : inputs)
    for (const AudioBlock &block : input->waiting_)
      for (const FrameSpan &signal : block.signals) spans.push_back(&signal);
  if (spans.empty()) return;
  std::vector<Matrix> fbanks = FbanksOf(engine, spans);
  auto next = std::make_move_iterator(fbanks.begin());
  for (ReadAhead *input : inputs) {
    for (const AudioBlock &block : std::exchange(input->waiting_, {})) {
      input->ready_.push_back({{next, next + Size(block.signals)}, block.is_last});
      next += Size(block.signals);
    }
    input->num_frames_waiting_ = 0;
  }
}

FeatureBlock ReadAhead::Next() {
  if (HasRunOut()) {
    Read(FramesAtOnce(engine_));
    Compute(engine_, {this});
  }
  if (ready_.empty()) {
    JEBENA_CHECK(error_ != nullptr);
    std::rethrow_exception(error_);
  }
  FeatureBlock block = std::move(ready_.front());
  ready_.pop_front();
  const FeatureConfig &config = engine_.Loaded().FeatureSettings();
  for (Index i = 0; i < Size(block.signals); ++i) {
    if (i == Size(deltas_)) deltas_.emplace_back(config.deltas, config.fbank.Dim());
    block.signals[i] = deltas_[i].Accept(std::move(block.signals[i]), block.is_last);
  }
  return block;
}

}  // namespace jebena
