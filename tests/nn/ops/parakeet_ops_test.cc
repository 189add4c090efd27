#include "nn/ops/halving_conv.h"
#include "nn/ops/lstm.h"
#include "support/tensors.h"

// tests/published checks the values of both against Transformers'.

namespace jebena {
namespace {

TEST_OF_GRADIENTS(Gradients, HalvingConv) {
  for (const Shape &frame : {Shape{5, 1}, Shape{4, 19}, Shape{1, 19}}) {
    ExpectGradientsMatchFiniteDifferences(
        [](const std::vector<Tensor> &in) { return HalvingConv(in[0], in[1], in[2]); },
        {RandomFrames(device, {5, 0, 1, 2, 68}, frame, 1), RandomTensor(device, {19, 1, 3, 3}, 2),
         RandomTensor(device, {19}, 3)});
  }
}

TEST_OF_GRADIENTS(Gradients, Lstm) {
  for (const std::vector<Index> &lengths : {std::vector<Index>{5, 0, 1, 9}, {0}}) {
    ExpectGradientsMatchFiniteDifferences(
        [](const std::vector<Tensor> &in) { return Lstm(in[0], in[1]); },
        {RandomFrames(device, lengths, {4 * 19}, 1), RandomTensor(device, {4 * 19, 19}, 2, 0.3f)});
  }
}

}  // namespace
}  // namespace jebena
