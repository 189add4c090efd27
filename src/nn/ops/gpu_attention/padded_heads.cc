#include "nn/ops/gpu_attention/padded_heads.h"

#include "device/launch.h"

namespace jebena {
namespace kernels {

// A task is a padded row.
template <bool kPads>
struct CopyHeads {
  PaddedFrames rows;
  View plain, padded;
  unsigned width, dim, padded_dim;

  JEBENA_KERNEL(Index row) {
    const Index t = rows.FrameOf(row);
    auto *wide = lanes.Row(padded, row);
    if (t < 0) {
      if (kPads)
        lanes.Each(
            padded.stride, [](float &y) { y = 0; }, Writes(wide));
      return;
    }
    auto *narrow = lanes.Row(plain, t);
    if (dim == padded_dim)
      return lanes.Each(
          width, [](float x, float &y) { y = x; }, kPads ? narrow : wide,
          Writes(kPads ? wide : narrow));
    lanes.For(padded.stride, [&](Index c) {
      const unsigned head = static_cast<unsigned>(c) / padded_dim;
      const Index i = c - head * padded_dim;
      if (i < dim && kPads) wide[c] = narrow[head * dim + i];
      if (i < dim && !kPads) narrow[head * dim + i] = wide[c];
      if (i >= dim && kPads) wide[c] = 0.0f;
    });
  }

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    traffic.Columns(plain, width);
  }
};

}  // namespace kernels

namespace {

template <bool kPads>
void CopyPaddedHeads(const PaddedHeads &heads, const Channels &x) {
  const Tensor &values = heads.Values();
  JEBENA_CHECK_EQ(x.count, heads.NumHeads() * heads.Dim());
  LaunchOnGpu(
      values.GetDevice(), values.NumRows(),
      kernels::CopyHeads<kPads>{{x.tensor.GetLayout().OnDevice(), values.GetLayout().OnDevice()},
                                x.GetView(),
                                values.GetView(),
                                static_cast<unsigned>(x.count),
                                static_cast<unsigned>(heads.Dim()),
                                static_cast<unsigned>(values.NumCols() / heads.NumHeads())});
}

}  // namespace

PaddedHeads::PaddedHeads(const Layout &padded, Index num_heads, Index dim)
    : values_(Tensor::Frames(padded, {num_heads * RoundUp(dim, AttentionRows::kPadding)})),
      num_heads_(num_heads),
      dim_(dim) {}

PaddedHeads::PaddedHeads(const Layout &padded, Index num_heads, const Channels &x)
    : PaddedHeads(padded, num_heads, x.count / num_heads) {
  CopyPaddedHeads<true>(*this, x);
}

void PaddedHeads::CopyTo(const Channels &x) const { CopyPaddedHeads<false>(*this, x); }

MatrixRef PaddedHeads::Head(Index utterance, Index head) const {
  const Layout &layout = values_.GetLayout();
  const Index size = values_.NumCols() / num_heads_;
  return values_.AsMatrix()
      .Rows(layout.Begin(utterance), layout.Length(utterance))
      .Cols(head * size, size);
}

}  // namespace jebena
