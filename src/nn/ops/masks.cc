#include "nn/ops/masks.h"

#include "device/launch.h"
#include "device/profile.h"
#include "tensor/tape.h"

namespace jebena {
namespace kernels {

struct DrawMask {
  RandomKey key;
  const Index *ids;
  float *mask;
  Index num_cols, draws_per_col;  // With 0 draws per column, a row shares one.
  float probability, survivor;

  JEBENA_KERNEL(Index u) {
    const RandomKey own_key = key.With(ids[u]);
    lanes.For(num_cols, [&](Index c) {
      mask[u * num_cols + c] = own_key.Uniform(c * draws_per_col) < probability ? 0.0f : survivor;
    });
  }
};

struct DrawNestedMask {
  RandomKey key;
  const Index *ids;
  float *mask;
  Index num_channels, num_unmasked;

  JEBENA_KERNEL(Index u) {
    const RandomKey own_key = key.With(ids[u]);
    Index num_kept = num_channels;
    if (own_key.Uniform(1) < 0.125f) num_kept = num_unmasked + (num_channels - num_unmasked) / 2;
    if (own_key.Uniform(0) < 0.125f) num_kept = num_unmasked;
    lanes.For(num_channels,
              [&](Index c) { mask[u * num_channels + c] = c < num_kept ? 1.0f : 0.0f; });
  }
};

template <class Rows>
struct MultiplyByMask {
  View x, y;
  Rows mask;

  JEBENA_KERNEL(Index t) {
    const auto scale = mask.ForFrame(t);
    lanes.For(x.stride, [&](Index c) { lanes.Row(y, t)[c] = lanes.Row(x, t)[c] * scale[c]; });
  }
};

}  // namespace kernels

namespace {

float SurvivorScale(float probability) { return probability < 1 ? 1 / (1 - probability) : 0; }

Tensor EmptyMask(const Context &context, Index num_cols) {
  return Tensor::Empty(context.utterance_ids.GetDevice(),
                       {context.utterance_ids.NumElements(), num_cols});
}

Tensor DrawMask(const Context &context, Site site, float probability, Index num_cols,
                bool per_channel) {
  if (probability <= 0) return {};
  const OpScope scope("Masks");
  Tensor mask = EmptyMask(context, num_cols);
  Launch(mask.GetDevice(), mask.NumRows(), num_cols,
         kernels::DrawMask{context.key.With(site), context.utterance_ids.Data<Index>(), mask.Data(),
                           num_cols, per_channel ? 1 : 0, probability,
                           per_channel ? SurvivorScale(probability) : 1});
  return mask;
}

UtteranceRows MaskFor(const Tensor &x, const Tensor &mask, Index num_cols) {
  const Shape expected{x.GetLayout().NumUtterances(), num_cols};
  JEBENA_CHECK(mask.GetShape() == expected)
      << ShapeText(mask.GetShape()) << " for " << ShapeText(expected);
  return {mask.Data(), num_cols, x.GetLayout().OnDevice()};
}

template <class Mask>
Tensor Masked(const Tensor &x, const Mask &mask) {
  const OpScope scope("Masks");
  const Tensor y = Tensor::EmptyLike(x);
  const auto rows = ChannelMaskFor(x, mask);
  Launch(x.GetDevice(), x.NumRows(), x.NumCols(),
         kernels::MultiplyByMask<std::decay_t<decltype(rows)>>{x.GetView(), y.GetView(), rows});
  return WithBackward(y, {x.Grad()},
                      [dx = x.Grad(), mask](const Tensor &dy) { dx.Add(Masked(dy, mask)); });
}

}  // namespace

Tensor DrawUtteranceMask(const Context &context, Site site, const Schedule &probability,
                         Index num_cols) {
  return DrawMask(context, site, context.Probability(probability), num_cols, /*per_channel=*/false);
}

Tensor DrawDropoutMask(const Context &context, Site site, Index num_channels) {
  return DrawMask(context, site, context.Probability(context.dropout), num_channels,
                  /*per_channel=*/true);
}

Tensor DrawFeatureMask(const Context &context, Site site, Index num_channels, Index num_unmasked) {
  if (!context.training || num_unmasked >= num_channels) return {};
  const OpScope scope("Masks");
  Tensor mask = EmptyMask(context, num_channels);
  Launch(mask.GetDevice(), mask.NumRows(), num_channels,
         kernels::DrawNestedMask{context.key.With(site), context.utterance_ids.Data<Index>(),
                                 mask.Data(), num_channels, num_unmasked});
  return mask;
}

Tensor ApplyMask(const Tensor &x, const Tensor &mask) { return mask ? Masked(x, mask) : x; }

Tensor Dropout(const Tensor &x, const ElementDropout &dropout) {
  return dropout.probability > 0 ? Masked(x, dropout) : x;
}

DropoutRows ChannelMaskFor(const Tensor &x, const ElementDropout &dropout) {
  JEBENA_CHECK_EQ(dropout.utterance_ids.NumElements(), x.GetLayout().NumUtterances());
  return {{dropout.key, dropout.probability, SurvivorScale(dropout.probability)},
          dropout.utterance_ids.Data<Index>(),
          x.GetLayout().OnDevice()};
}

UtteranceRows ChannelMaskFor(const Tensor &x, const Tensor &mask) {
  JEBENA_CHECK_EQ(x.NumRows(), x.Dim(0));
  return MaskFor(x, mask, x.NumCols());
}

UtteranceRows UtteranceMaskFor(const Tensor &x, const Tensor &mask) {
  return mask ? MaskFor(x, mask, 1) : UtteranceRows{};
}

}  // namespace jebena
