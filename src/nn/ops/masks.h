#pragma once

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

// A mask as kernels read it.
struct UtteranceRows {
  const float *values;
  Index num_cols;
  Boundaries boundaries;

  JEBENA_INLINE const float *ForFrame(Index t) const {
    return values + boundaries.UtteranceOf(t) * num_cols;
  }
  // For a mask of one column, or none.
  JEBENA_INLINE float Scale(Index t) const { return values == nullptr ? 1.0f : *ForFrame(t); }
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
UtteranceRows UtteranceMaskFor(const Tensor &x, const Tensor &mask);

}  // namespace jebena
