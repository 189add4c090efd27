#include "interop/onnx/head_graphs.h"

#include <string>

namespace jebena::to_onnx {
namespace {

bool HasFillers(const Network &network) { return network.encoder->SubsamplingFactor() == 8; }

// Puts a frame of `fillers` after each of `frames`.
Frames Interleave(const Frames &frames, const Value &fillers, Index dim) {
  return {Reshape(Concat({frames.values, fillers}, -1), {0, -1, dim}),
          {frames.span.begin, frames.span.end * 2}};
}

}  // namespace

// CTC merges a frame with its copy.
HeadOutput CtcLogProbabilities(const Module &root, const Network &network, const Frames &encoded) {
  const Index dim = network.config.vocab_size;
  const Frames scores{Apply("LogSoftmax", Linear(root / "ctc_output.1", encoded.values)),
                      encoded.span};
  return {HasFillers(network) ? Interleave(scores, scores.values, dim) : scores, dim};
}

// A further channel is 1 on the fillers, where the joiner then gives blank.
HeadOutput JoinerInput(const Module &root, const Network &network, const Frames &encoded) {
  const Index dim = network.config.architecture.joiner_dim;
  const Value projected = Linear(root / "joiner.encoder_proj", encoded.values);
  if (!HasFillers(network)) return {{projected, encoded.span}, dim};
  const Value marked = Pad(projected, {0, 0, 0, 0, 0, 1});
  return {Interleave({marked, encoded.span}, marked * 0.0 + 1.0, dim + 1), dim + 1};
}

OnnxFile DecoderFile(const Network &network) {
  Graph graph("decoder");
  const Module root(&graph, network.store.parameters);
  const Architecture &sizes = network.config.architecture;
  graph.SetMetadata("context_size", std::to_string(sizes.context_size));
  graph.SetMetadata("vocab_size", std::to_string(network.config.vocab_size));

  // The id -1 precedes the start, and its embedding is zero.
  const Value tokens = graph.Input("y", Type::kInt64, {"N", sizes.context_size});
  Value x = Gather(root["decoder.embedding.weight"], 0, Max(tokens, 0));
  x = x * Unsqueeze(IsLess(-tokens, 1), {2});
  if (sizes.context_size > 1) {
    const Index groups = sizes.decoder_dim / root.SizeOf("decoder.conv.weight", 1);
    x = Relu(graph.Op("Conv", {SwapTimeAndChannels(x), root["decoder.conv.weight"]},
                      {{"group", groups}}));
  }
  graph.Output("decoder_out", Linear(root / "joiner.decoder_proj", Reshape(x, {0, -1})),
               Type::kFloat, {"N", sizes.joiner_dim});
  return graph.Finish();
}

OnnxFile JoinerFile(const Network &network) {
  Graph graph("joiner");
  const Module root(&graph, network.store.parameters);
  const Index dim = network.config.architecture.joiner_dim, vocab_size = network.config.vocab_size;
  const bool has_fillers = HasFillers(network);
  graph.SetMetadata("joiner_dim", std::to_string(dim));

  const Value frame = graph.Input("encoder_out", Type::kFloat, {"N", has_fillers ? dim + 1 : dim});
  const Value prediction = graph.Input("decoder_out", Type::kFloat, {"N", dim});
  const Value sum = (has_fillers ? Slice(frame, 1, 0, dim) : frame) + prediction;
  Value logits = Linear(root / "joiner.output_linear", Tanh(sum));
  if (has_fillers) {
    std::vector<float> penalties(vocab_size, 1e4f);
    penalties[0] = 0;
    logits = logits - Slice(frame, 1, dim, dim + 1) * graph.Floats({vocab_size}, penalties);
  }
  graph.Output("logit", logits, Type::kFloat, {"N", vocab_size});
  return graph.Finish();
}

}  // namespace jebena::to_onnx
