// The ops of a causal model, on utterances that include an empty one, one shorter than a chunk and
// one whose chunks straddle the blocks of a sum.

#include "model/zipformer/ops/chunk_edges.h"
#include "nn/ops/attend.h"
#include "nn/ops/depthwise_conv.h"
#include "support/tensors.h"

namespace jebena {
namespace {

using Inputs = const std::vector<Tensor> &;

Tensor Uneven(Device &device, Index num_channels, int seed) {
  return RandomFrames(device, {5, 0, 1, 270}, {num_channels}, seed);
}

TEST_OF_GRADIENTS(ChunkGradients, Convolutions) {
  const Tensor x = Uneven(device, 3, 1), bias = RandomTensor(device, {3}, 2);
  ExpectGradientsMatchFiniteDifferences(
      [](Inputs in) { return CausalDepthwiseConv(in[0], in[1], in[2]); },
      {x, RandomTensor(device, {3, 1, 4}, 3), bias});
  ExpectGradientsMatchFiniteDifferences(
      [](Inputs in) {
        return DepthwiseConvWithin(Chunks(in[0].GetLayout(), 4).layout, in[0], in[1], in[2]);
      },
      {x, RandomTensor(device, {3, 1, 5}, 3), bias});
}

TEST_OF_GRADIENTS(ChunkGradients, EdgeGain) {
  for (const Index size : {Index{2}, Index{7}, Chunking::kUnlimited})
    ExpectGradientsMatchFiniteDifferences(
        [&](Inputs in) {
          return AddWithEdgeGain(in[0], in[1], in[2], Chunks(in[0].GetLayout(), size));
        },
        {Uneven(device, 3, 1), Uneven(device, 3, 2), RandomTensor(device, {2, 3, 3}, 3)});
}

TEST_ON_EACH_DEVICE(Chunks, TheEdgeGainKeepsItsPlaceInALastChunkThatIsNotFull) {
  const Layout layout(device, {7, 2});
  const Tensor ones = Tensor::Activations(device, {9, 1}, std::vector<float>(9, 1), layout);
  const Tensor scale = Tensor::FromHost<float>(device, {2, 1, 2}, {10, 20, 300, 400});
  EXPECT_EQ(AddWithEdgeGain(ones, ones, scale, Chunks(layout, 4)).ToHost(),
            (std::vector<float>{12, 22, 302, 402, 12, 22, 302, 312, 422}));
}

TEST_ON_EACH_DEVICE(Chunks, AttentionSeesItsOwnChunkAndThoseOnItsLeft) {
  constexpr Index kFrames = 11, kChunk = 3;
  const Tensor projection = RandomFrames(device, {kFrames}, {3}, 1);
  const AttentionLayout layout(projection.GetLayout(), projection.GetLayout(), {kChunk, 1});
  const AttentionWeights weights = ComputeAttentionWeights(projection, {}, {}, layout, {1, 1, 1});
  Matrix identity(kFrames, kFrames);
  for (Index i = 0; i < kFrames; ++i) identity(i, i) = 1;
  for (const AttentionWeights &rows : {weights, FlattenFirstHead(weights)}) {
    const std::vector<float> values =
        Attend(rows, Tensor::Pack(device, {identity}, kFrames), 1).ToHost();
    for (Index i = 0; i < kFrames; ++i) {
      for (Index j = 0; j < kFrames; ++j) {
        const Index chunks_back = i / kChunk - j / kChunk;
        EXPECT_EQ(values[i * kFrames + j] > 0, chunks_back == 0 || chunks_back == 1)
            << i << " " << j;
      }
    }
  }
}

}  // namespace
}  // namespace jebena
