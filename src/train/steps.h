#pragma once

#include "distributed/gradient_buckets.h"
#include "train/feed/corpus.h"

namespace jebena {

// Masks the features, and adds the gradient of the batch's summed loss to the parameters'
// gradients. `step` counts from 1. MMI needs a denominator. With CR-CTC, both views of an utterance
// count.
// Does not wait for the device.
PendingLosses ComputeGradients(const Network &network, const Batch &batch,
                               const TrainOptions &options, Index step,
                               const Denominator *denominator = nullptr);

// MMI's denominator on the network's device; none for a network without a bigram.
std::optional<Denominator> DenominatorFor(const Network &network, const Supervision &supervision);

// Makes every parameter's gradient, as zeros. They then lie together in the slab, so that every
// part of a step starts from the same free memory.
void ReserveGradients(const Network &network);
void DropGradients(const Network &network);

// ComputeGradients for each part in turn, starting from no gradients. A loss that is not finite
// makes the gradient so too. `buckets` are sent during the last part.
std::vector<PendingLosses> AccumulateGradients(const Network &network,
                                               const std::vector<Batch> &parts,
                                               const TrainOptions &options, Index step,
                                               const Denominator *denominator,
                                               GradientBuckets *buckets = nullptr);

// Outside training.
Tensor EncodeBatch(const Network &network, const Batch &batch, const TrainOptions &options);

// Outside training. `encoded` is the encoder's output for the batch.
PendingLosses EvaluationLosses(const Network &network, const Tensor &encoded, const Batch &batch,
                               const ObjectiveOptions &objective, const Denominator *denominator);

}  // namespace jebena
