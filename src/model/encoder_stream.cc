#include "model/encoder_stream.h"

#include <algorithm>
#include <cmath>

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

Tensor EncoderStream::Accept(const Matrix &features) {
  JEBENA_CHECK(features.NumRows() == 0 || features.NumCols() == network_->config.InputDim());
  pending_.insert(pending_.end(), features.Values().begin(), features.Values().end());
  return EncodePending(ChunkRows() + LookAheadRows());
}

Tensor EncoderStream::Finish() {
  const NetworkConfig &config = network_->config;
  if (!pending_.empty())
    pending_.insert(pending_.end(), config.stream_padding * config.InputDim(), kLogOfSilence);
  Tensor frames = EncodePending(network_->encoder->InputFramesFor(1));
  pending_.clear();
  state_ = {};
  return frames;
}

Tensor EncoderStream::EncodePending(Index min_rows) {
  Device &device = network_->GetDevice();
  const Index dim = network_->config.InputDim(), num_rows = Size(pending_) / dim;
  Context context;
  context.chunking = chunking_;
  context.stream = &state_;

  std::vector<Tensor> chunks;
  Index first = 0;
  for (; num_rows - first >= min_rows; first += ChunkRows()) {
    Matrix window(std::min(num_rows - first, ChunkRows() + LookAheadRows()), dim);
    std::copy_n(pending_.begin() + first * dim, window.NumElements(), window.Data());
    chunks.push_back(network_->Encode({window}, context));
    state_.EndChunk();
  }
  pending_.erase(pending_.begin(), pending_.begin() + std::min(first, num_rows) * dim);
  if (chunks.empty()) return Tensor::Frames(Layout(device, {0}), {network_->encoder->OutputDim()});
  return JoinFrames(chunks);
}

}  // namespace jebena
