#include "loss/padded_vocabulary.h"

#include "device/profile.h"
#include "tensor/tape.h"

namespace jebena {
namespace {

// Its exponential is zero beside any real logit, yet sums of a few stay finite and exact enough.
constexpr float kImpossibleLogit = -1e4f;

Tensor WithMoreRows(const Tensor &x, Index num_rows, float filler) {
  Device &device = x.GetDevice();
  Shape shape = x.GetShape();
  shape[0] = num_rows;
  const Tensor y = Tensor::Empty(device, shape);
  const Index count = x.NumElements();
  const std::vector<float> tail(y.NumElements() - count, filler);
  device.Copy(y.Data(), x.Data(), count * sizeof(float));
  device.Upload(y.Data() + count, tail.data(), Size(tail) * sizeof(float));
  return WithBackward(y, {x.Grad()}, [count, dx = x.Grad()](const Tensor &dy) {
    Tensor term = dx.NewTerm();
    dy.GetDevice().Copy(term.Data(), dy.Data(), count * sizeof(float));
    dx.Add(std::move(term));
  });
}

}  // namespace

Weights WithPaddedVocabulary(Weights layer) {
  const Index size = RoundUp(layer.weight.Dim(0), 8);
  if (!layer.weight.GetDevice().IsGpu() || size == layer.weight.Dim(0)) return layer;
  const OpScope scope("PaddedVocabulary");
  layer.weight = WithMoreRows(layer.weight, size, 0);
  layer.bias = WithMoreRows(layer.bias, size, kImpossibleLogit);
  return layer;
}

}  // namespace jebena
