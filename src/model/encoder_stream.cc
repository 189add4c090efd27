#include "model/encoder_stream.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/option_range.h"
#include "base/option_set.h"

namespace jebena {
namespace {

constexpr double kMaxSeconds = 60;
constexpr float kLogOfSilence = -23.02585093f;  // ln(1e-10), which icefall pads features with.

ChunkGeometry GeometryOf(const Encoder &encoder) {
  if (const std::optional<ChunkGeometry> geometry = encoder.Chunks()) return *geometry;
  JEBENA_ERROR << "The model is not causal, so it cannot be encoded in chunks.";
}

Chunking ChunkingFor(const ChunkGeometry &geometry, const ChunkOptions &options,
                     double frame_shift) {
  CheckOptionRange("left-context-seconds", options.left_context_seconds, 0, kMaxSeconds);
  const Index unit = geometry.chunk_unit;
  const double frame_seconds = geometry.rows_per_frame * frame_shift,
               unit_seconds = frame_seconds * unit;
  const double num_units = options.chunk_seconds / unit_seconds;
  if (!(num_units > 0.5 && options.chunk_seconds <= kMaxSeconds &&
        std::abs(num_units - std::round(num_units)) < 1e-3))
    JEBENA_ERROR << "--chunk-seconds is " << options.chunk_seconds
                 << ", but this model needs a multiple of " << unit_seconds << ", such as "
                 << 2 * unit_seconds << " or " << 4 * unit_seconds << ", up to " << kMaxSeconds
                 << ".";
  return Chunking::OfFrames(unit * std::lround(num_units),
                            std::lround(options.left_context_seconds / frame_seconds));
}

}  // namespace

void ChunkOptions::Register(OptionSet *options) {
  options->Register("chunk-seconds", &chunk_seconds,
                    "Audio that a stream encodes at a time; more is slower to answer, but cheaper "
                    "and more accurate");
  options->Register("left-context-seconds", &left_context_seconds,
                    "Audio before a chunk that attention sees, in whole chunks and at least one");
}

EncoderStream::EncoderStream(const Network &network, const ChunkOptions &options,
                             double frame_shift)
    : network_(&network),
      geometry_(GeometryOf(*network.encoder)),
      chunking_(ChunkingFor(geometry_, options, frame_shift)) {}

void EncoderStream::Push(const Matrix &features) {
  const Index dim = network_->config.InputDim();
  JEBENA_CHECK(!has_ended_ && (features.NumRows() == 0 || features.NumCols() == dim));
  pending_.erase(pending_.begin(), pending_.begin() + next_row_ * dim);
  next_row_ = 0;
  pending_.insert(pending_.end(), features.Values().begin(), features.Values().end());
}

void EncoderStream::End() {
  const NetworkConfig &config = network_->config;
  if (NumPendingRows() > 0)
    pending_.insert(pending_.end(), config.stream_padding * config.InputDim(), kLogOfSilence);
  has_ended_ = true;
}

bool EncoderStream::HasChunk() const {
  return NumPendingRows() >=
         (has_ended_ ? network_->encoder->InputFramesFor(1) : ChunkRows() + LookAheadRows());
}

bool EncoderStream::CanShareBatchWith(const EncoderStream &other) const {
  const bool is_whole = WindowRows() == ChunkRows() + LookAheadRows();
  return network_ == other.network_ && chunking_.size == other.chunking_.size &&
         chunking_.left_chunks == other.chunking_.left_chunks &&
         WindowRows() == other.WindowRows() &&
         (is_whole || (state_.num_chunks == 0) == (other.state_.num_chunks == 0));
}

Tensor EncoderStream::Step(const std::vector<EncoderStream *> &streams) {
  const EncoderStream &first = *streams.at(0);
  const Index dim = first.network_->config.InputDim();
  std::vector<Matrix> windows;
  std::vector<StreamState *> states;
  for (EncoderStream *stream : streams) {
    JEBENA_CHECK(stream->HasChunk() && stream->CanShareBatchWith(first));
    Matrix &window = windows.emplace_back(stream->WindowRows(), dim);
    std::copy_n(stream->pending_.begin() + stream->next_row_ * dim, window.NumElements(),
                window.Data());
    states.push_back(&stream->state_);
  }
  const StreamBatch batch(states);
  Context context;
  context.chunking = first.chunking_;
  context.streams = &batch;
  Tensor encoded = first.network_->Encode(windows, context);
  for (EncoderStream *stream : streams) {
    stream->next_row_ += std::min(stream->NumPendingRows(), first.ChunkRows());
    ++stream->state_.num_chunks;
  }
  return encoded;
}

Tensor EncoderStream::Accept(const Matrix &features) {
  Push(features);
  return EncodePending();
}

Tensor EncoderStream::Finish() {
  End();
  Tensor frames = EncodePending();
  pending_.clear();
  next_row_ = 0;
  has_ended_ = false;
  state_ = {};
  return frames;
}

Tensor EncoderStream::EncodePending() {
  std::vector<Tensor> chunks;
  while (HasChunk()) chunks.push_back(Step({this}));
  if (!chunks.empty()) return JoinFrames(chunks);
  return Tensor::Frames(Layout(network_->GetDevice(), {0}), {network_->encoder->OutputDim()});
}

}  // namespace jebena
