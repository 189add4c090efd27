#include "model/zipformer/zipformer_modules.h"

#include "model/zipformer/ops/linear_of_swoosh.h"
#include "nn/ops/depthwise_conv.h"
#include "nn/ops/masks.h"
#include "nn/stream_state.h"

namespace jebena {

FeedForward::FeedForward(const Scope &scope, Index dim, Index hidden_dim,
                         const std::optional<BalancerOptions> &result_balancer)
    : dropout_site_(scope.GetSite()),
      in_proj_(scope / "in_proj", {hidden_dim, dim}),
      out_proj_(scope / "out_proj", {dim, hidden_dim}, /*scale=*/0.1f),
      hidden_balancer_(scope / "hidden_balancer",
                       BalancerOptions().MinPositive(0.3).MaxPositive(1).MinAbs(0.75).MaxAbs(5)),
      result_whitener_(scope / "out_whiten", /*limit=*/Ramp(7.5, 15, /*until=*/20000)) {
  if (result_balancer)
    result_balancer_.emplace(scope / "out_balancer", result_balancer->Probability(0.05));
}

Tensor FeedForward::operator()(const Tensor &x, const Tensor &dropout, const Context &context,
                               const Tensor &residual) const {
  Tensor hidden = in_proj_(x);
  hidden_balancer_(hidden, context);
  Tensor result = LinearOfSwoosh(out_proj_, kSwooshL, std::move(hidden), dropout, residual);
  result_whitener_(result, context);
  if (result_balancer_) (*result_balancer_)(result, context);
  return result;
}

ChunkCausalConvolution::ChunkCausalConvolution(const Scope &scope, const StackConfig &config)
    : site_(scope.GetSite()),
      past_(scope / "causal_conv", {config.dim, 1, config.kernel_size / 2 + 1}, /*scale=*/1.0f),
      inside_(scope / "chunkwise_conv", {config.dim, 1, config.kernel_size}),
      edge_scale_(scope.Parameter("chunkwise_conv_scale", {2, config.dim, config.kernel_size},
                                  {Init::kConstant, 0})) {}

Tensor ChunkCausalConvolution::operator()(const Tensor &x, const Chunks &chunks,
                                          const Context &context) const {
  const Index reach = past_.weight.Dim(2) - 1;
  const StreamBatch *streams = context.streams;
  Tensor past = CausalDepthwiseConv(streams != nullptr ? streams->Extend(site_, x, reach) : x,
                                    past_.weight, past_.bias);
  const bool continues = streams != nullptr && streams->HasBegun();
  if (continues) past = WithoutCachedFrames(past, x.GetLayout(), x.GetLayout());
  return AddWithEdgeGain(past, DepthwiseConvWithin(chunks.layout, x, inside_.weight, inside_.bias),
                         edge_scale_, chunks, continues);
}

ConvolutionModule::ConvolutionModule(const Scope &scope, const StackConfig &config)
    : in_proj_(scope / "in_proj", {2 * config.dim, config.dim}),
      depthwise_(config.causal ? Depthwise(ChunkCausalConvolution(scope / "depthwise_conv", config))
                               : Depthwise(Weights(scope / "depthwise_conv",
                                                   {config.dim, 1, config.kernel_size}))),
      out_proj_(scope / "out_proj", {config.dim, config.dim}, /*scale=*/0.05f),
      gate_balancer_(scope / "balancer1", BalancerOptions()
                                              .MinPositive(Ramp(0.05, 0.025, /*until=*/8000))
                                              .MaxPositive(1)
                                              .MinAbs(1.5)
                                              .MaxAbs(Ramp(5, 10, /*until=*/8000))),
      depthwise_balancer_(scope / "balancer2", BalancerOptions()
                                                   .MinPositive(Ramp(0.1, 0.05, /*until=*/8000))
                                                   .MaxPositive(1)
                                                   .MinAbs(Ramp(0.2, 0.5, /*until=*/20000))
                                                   .MaxAbs(10)),
      depthwise_whitener_(scope / "whiten", /*limit=*/Ramp(7.5, 15, /*until=*/20000)) {}

Tensor ConvolutionModule::operator()(const Tensor &x, const StackFrames &frames,
                                     const Context &context, const Tensor &residual) const {
  const Tensor projection = in_proj_(x);
  const Channels value = Channels::Part(projection, 0, 2), gate = Channels::Part(projection, 1, 2);
  gate_balancer_(gate, context);
  Tensor mixed;
  if (const auto *centred = std::get_if<Weights>(&depthwise_)) {
    mixed = GatedDepthwiseConv(projection, centred->weight, centred->bias);
  } else {
    mixed = Gate(value, GateFunction::kSigmoid, gate);
    mixed = std::get<ChunkCausalConvolution>(depthwise_)(mixed, frames.chunks.value(), context);
  }
  depthwise_balancer_(mixed, context);
  depthwise_whitener_(mixed, context);
  return LinearOfSwoosh(out_proj_, kSwooshR, std::move(mixed), {}, residual);
}

}  // namespace jebena
