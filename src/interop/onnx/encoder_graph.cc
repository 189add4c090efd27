#include "interop/onnx/encoder_graph.h"

#include <cmath>
#include <string>

#include "base/error.h"
#include "base/strings.h"
#include "interop/onnx/conformer_graph.h"
#include "interop/onnx/head_graphs.h"
#include "interop/onnx/input_graph.h"
#include "interop/onnx/zipformer_graph.h"

namespace jebena::to_onnx {
namespace {

// sherpa-onnx reads none of this. It is for whoever configures it, and has only the file.
void DescribeModel(const Model &model, Graph *graph) {
  const FbankOptions &fbank = model.features.value().fbank;
  graph->SetMetadata("sample_rate", NumberToText(fbank.frames.SampleRate()));
  graph->SetMetadata("feature_dim", NumberToText(fbank.mel.num_bins));
  graph->SetMetadata("low_freq", NumberToText(fbank.mel.low_freq));
  graph->SetMetadata("high_freq", NumberToText(fbank.mel.high_freq));
  if (!model.credit.empty()) graph->SetMetadata("credit", model.credit);
  if (!model.licence.empty()) graph->SetMetadata("licence", model.licence);
}

// Makes a batch safe to compute on. It gets at least `min_frames`, which the convolutions need,
// and its padding repeats real frames, whatever the caller put there. An utterance of digital
// silence loses its frames, since a model may make up words for it.
Frames Utterances(const Value &x, const Value &lengths, Index min_frames) {
  Span span{x.graph->Integer(0), Unsqueeze(lengths, {1})};
  const Value frames =
      span.FramesAt(Pad(x, {0, 0, 0, 0, 1, 0}), Range(Max(SizeOf(x, 1), min_frames)));
  const Value change = Largest(Reshape(Apply("Abs", frames - Slice(frames, 1, 0, 1)), {0, -1}), 1);
  span.end = span.end * Cast(IsLess(-change, 0.0), Type::kInt64);
  return {frames, span};
}

Frames Encode(const Module &root, const NetworkConfig &config, const Frames &input,
              StreamStates *stream = nullptr) {
  const std::string &family = config.architecture.encoder;
  if (family == ZipformerConfig::kName) return Zipformer(root, config, input, stream);
  if (family == ConformerConfig::kName) return Conformer(root, config, input);
  JEBENA_ERROR << "--encoder=" << family << " cannot be exported. Train a zipformer or conformer.";
}

HeadOutput ApplyHead(const Module &root, const Network &network, bool is_ctc,
                     const Frames &encoded) {
  return (is_ctc ? CtcLogProbabilities : JoinerInput)(root, network, encoded);
}

}  // namespace

OnnxFile OfflineEncoderFile(const Model &model, bool is_ctc) {
  Graph graph("encoder");
  const Network &network = model.network;
  const bool is_zipformer = network.config.architecture.encoder == ZipformerConfig::kName;
  // All of sherpa-onnx's types of offline model from icefall have these inputs and outputs.
  graph.SetMetadata("model_type",
                    is_ctc ? "zipformer2_ctc" : (is_zipformer ? "zipformer2" : "conformer"));
  DescribeModel(model, &graph);
  const Index num_bins = model.features.value().fbank.mel.num_bins;
  const Value x = graph.Input("x", Type::kFloat, {"N", "T", num_bins});
  const Value lengths = graph.Input("x_lens", Type::kInt64, {"N"});

  const Module root(&graph, network.store.parameters);
  Frames frames = Utterances(x, lengths, network.encoder->InputFramesFor(1));
  frames.values = NetworkInput(model, frames, /*is_stream=*/false);
  frames = Encode(root, network.config, frames);
  const auto [output, dim] = ApplyHead(root, network, is_ctc, frames);

  graph.Output(is_ctc ? "log_probs" : "encoder_out", output.values, Type::kFloat,
               {"N", "T_out", dim});
  graph.Output(is_ctc ? "log_probs_len" : "encoder_out_lens", Reshape(output.span.end, {-1}),
               Type::kInt64, {"N"});
  return graph.Finish();
}

OnnxFile StreamingEncoderFile(const Model &model, bool is_ctc, const ChunkOptions &options) {
  Graph graph("encoder");
  const Network &network = model.network;
  const auto &config = network.config.architecture.Of<ZipformerConfig>();
  const EncoderStream own_stream(network, options);
  const Chunking chunking = Chunking::OfFrames(own_stream.ChunkRows() / 2,
                                               std::lround(options.left_context_seconds / 0.02));
  const Index num_bins = model.features.value().fbank.mel.num_bins, reach = DeltaReach(model);
  const Index history = ZipformerHistoryRows(config) + reach;
  const Index window = own_stream.ChunkRows() + own_stream.LookAheadRows() + reach;
  if (history > StreamStates::MaxHistory(num_bins))
    JEBENA_ERROR << "A stream of this model needs its last " << history
                 << " frames of features, but sherpa-onnx has room for "
                 << StreamStates::MaxHistory(num_bins)
                 << ". Give --offline, or train with a lower --delta-order or --delta-window.";

  graph.SetMetadata("model_type", "zipformer2");
  graph.SetMetadata("decode_chunk_len", NumberToText(own_stream.ChunkRows()));
  graph.SetMetadata("T", NumberToText(window));
  DescribeModel(model, &graph);
  const Value x = graph.Input("x", Type::kFloat, {"N", window, num_bins});
  StreamStates states(&graph, config, chunking);

  const Module root(&graph, network.store.parameters);
  const Frames rows = states.WithHistory(x, history, num_bins);
  const Value input =
      Slice(NetworkInput(model, rows, /*is_stream=*/true), 1, reach, history + window - reach);
  const Frames encoded =
      Encode(root, network.config, {input, {rows.span.begin - reach, SizeOf(input, 1)}}, &states);
  const auto [output, dim] = ApplyHead(root, network, is_ctc, encoded);

  graph.Output(is_ctc ? "log_probs" : "encoder_out", output.values, Type::kFloat,
               {"N", chunking.size / 2, dim});
  states.AddOutputs();
  return graph.Finish();
}

}  // namespace jebena::to_onnx
