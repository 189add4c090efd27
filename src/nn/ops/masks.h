#pragma once

#include <array>

#include "nn/context.h"
#include "tensor/tensor.h"

// A mask is float32 with a row for each utterance, and applies to all of that utterance's frames.
// The Draw functions give no tensor where they would give all ones, and every op accepts that.

namespace jebena {

// [utterances, num_cols]: a row is all 0 with the given probability, else all 1.
Tensor DrawUtteranceMask(const Context &context, Site site, const Schedule &probability,
                         Index num_cols = 1);

// [utterances, num_channels]: 0 with the probability context.dropout, else 1 / (1 - that).
Tensor DrawDropoutMask(const Context &context, Site site, Index num_channels);

struct DropoutSite {
  Site site;
  Index num_channels;
};

// DrawDropoutMask for each, in one launch.
std::array<Tensor, 3> DrawDropoutMasks(const Context &context,
                                       const std::array<DropoutSite, 3> &sites);

// Zipformer's feature mask, [utterances, num_channels]. One utterance in eight loses all channels
// from `num_unmasked` on, and one in eight of the rest loses the upper half of those.
Tensor DrawFeatureMask(const Context &context, Site site, Index num_channels, Index num_unmasked);

// x(t, c) mask(utterance of t, c)
Tensor ApplyMask(const Tensor &x, const Tensor &mask);

// Dropout with a draw for every element. The draws are made again when needed, and never stored.
struct ElementDropout {
  ElementDropout(const Context &context, Site site, float chance)
      : probability(context.Probability(chance)),
        key(context.key.With(site)),
        utterance_ids(context.utterance_ids) {}

  float probability;
  RandomKey key;
  Tensor utterance_ids;
};

Tensor Dropout(const Tensor &x, const ElementDropout &dropout);
inline Tensor Dropout(const Tensor &x, const Context &context, Site site, float probability) {
  return Dropout(x, {context, site, probability});
}

// A mask of one column, which switches a branch off for some utterances. A GPU draws it within the
// kernels that read it, which saves a launch.
struct KeepMask {
  KeepMask() = default;
  KeepMask(Tensor mask) : values(std::move(mask)) {}  // NOLINT(google-explicit-constructor)
  // The draws are those of DrawUtteranceMask.
  KeepMask(const Context &context, Site site, const Schedule &skip_probability);

  explicit operator bool() const { return values || probability > 0; }

  Tensor values, utterance_ids;
  RandomKey key;
  float probability = 0;
};

// A KeepMask as kernels read it.
struct KeptFrames {
  const float *values;
  const Index *ids;
  RandomKey key;
  float probability;
  Boundaries boundaries;

  JEBENA_INLINE float Scale(Index t) const {
    if (values != nullptr) return values[boundaries.UtteranceOf(t)];
    if (ids == nullptr) return 1;
    return key.With(ids[boundaries.UtteranceOf(t)]).Uniform(0) < probability ? 0.0f : 1.0f;
  }
};

// A mask as kernels read it.
struct UtteranceRows {
  const float *values;
  Index num_cols;
  Boundaries boundaries;

  JEBENA_INLINE const float *ForFrame(Index t) const {
    return values + boundaries.UtteranceOf(t) * num_cols;
  }
};

// An ElementDropout as kernels read it: ForFrame(t)[c] is 0, or the survivors' scale.
struct DropoutRows {
  struct Row {
    RandomKey key;
    float probability, survivor;

    JEBENA_INLINE float operator[](Index c) const {
      return key.QuickUniform(static_cast<std::uint32_t>(c)) < probability ? 0.0f : survivor;
    }
  };
  Row batch;
  const Index *ids;
  Boundaries boundaries;

  JEBENA_INLINE Row ForFrame(Index t) const {
    const Index u = boundaries.UtteranceOf(t);
    return {batch.key.With(ids[u]).With(t - boundaries.Begin(u)), batch.probability,
            batch.survivor};
  }
};

// These check the mask against the frames that it applies to.
UtteranceRows ChannelMaskFor(const Tensor &x, const Tensor &mask);
DropoutRows ChannelMaskFor(const Tensor &x, const ElementDropout &dropout);
KeptFrames UtteranceMaskFor(const Tensor &x, const KeepMask &mask);

}  // namespace jebena
