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

struct DrawThreeMasks {
  DrawMask masks[3];

  JEBENA_KERNEL(Index u) {
    JEBENA_UNROLL
    for (int i = 0; i < 3; ++i) masks[i](u, lanes);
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
    lanes.Each(
        x.stride, [](float value, float scale, float &result) { result = value * scale; },
        lanes.Row(x, t), mask.ForFrame(t), Writes(lanes.Row(y, t)));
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

KeepMask::KeepMask(const Context &context, Site site, const Schedule &skip_probability) {
  if (context.Probability(skip_probability) <= 0) return;
  if (!context.utterance_ids.GetDevice().IsGpu()) {
    values = DrawUtteranceMask(context, site, skip_probability);
    return;
  }
  utterance_ids = context.utterance_ids;
  key = context.key.With(site);
  probability = context.Probability(skip_probability);
}

Tensor DrawDropoutMask(const Context &context, Site site, Index num_channels) {
  return DrawMask(context, site, context.Probability(context.dropout), num_channels,
                  /*per_channel=*/true);
}

std::array<Tensor, 3> DrawDropoutMasks(const Context &context,
                                       const std::array<DropoutSite, 3> &sites) {
  const float probability = context.Probability(context.dropout);
  if (probability <= 0) return {};
  const OpScope scope("Masks");
  std::array<Tensor, 3> masks;
  const auto draw = [&](int i) {
    masks[i] = EmptyMask(context, sites[i].num_channels);
    return kernels::DrawMask{context.key.With(sites[i].site),
                             context.utterance_ids.Data<Index>(),
                             masks[i].Data(),
                             sites[i].num_channels,
                             /*draws_per_col=*/1,
                             probability,
                             SurvivorScale(probability)};
  };
  const kernels::DrawThreeMasks kernel{{draw(0), draw(1), draw(2)}};
  Launch(masks[0].GetDevice(), masks[0].NumRows(), 3 * masks[0].NumCols(), kernel);
  return masks;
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

KeptFrames UtteranceMaskFor(const Tensor &x, const KeepMask &mask) {
  KeptFrames frames{nullptr, nullptr, mask.key, mask.probability, {}};
  if (!mask) return frames;
  frames.boundaries = x.GetLayout().OnDevice();
  if (mask.values) {
    frames.values = MaskFor(x, mask.values, 1).values;
  } else {
    JEBENA_CHECK_EQ(mask.utterance_ids.NumElements(), x.GetLayout().NumUtterances());
    frames.ids = mask.utterance_ids.Data<Index>();
  }
  return frames;
}

}  // namespace jebena
