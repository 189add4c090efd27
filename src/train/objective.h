#pragma once

#include <string>

#include "loss/mmi_loss.h"
#include "loss/transducer_options.h"
#include "model/network.h"
#include "train/losses.h"

namespace jebena {

struct ObjectiveOptions {
  std::string objective = "pruned-transducer";
  TransducerOptions transducer;
  float ctc_weight = 0.2f, mmi_weight = 1;
  float den_scale = 1;
  Index ctc_warmup_steps = 2000;
  float cr_weight = 0.2f, cr_time_mask_factor = 2.5f;
  Index loss_warmup_steps = 2000;
  std::string decoder_dropout = "0";

  void Register(OptionSet *options);
  void Check() const;
  bool Has(const std::string &name) const;
  bool NeedsTransducerHead() const { return Has("pruned-transducer") || Has("transducer"); }
  bool HasCtcLoss() const { return Has("ctc") || Has("cr-ctc"); }
  bool HasMmi() const { return Has("mmi") || Has("cr-mmi"); }
  bool HasTwoViews() const { return Has("cr-ctc") || Has("cr-mmi"); }
  bool NeedsCtcHead() const { return HasCtcLoss() || HasMmi(); }
};

// The supervision of a batch.
struct Targets {
  Labels labels;
  // With a lexicon, all the ways to say each utterance, for CTC and MMI to sum over.
  std::vector<Graph> spellings{};
  const Denominator *denominator = nullptr;  // MMI needs one.
};

// The weighted sum of the objectives that are listed:
//   pruned-transducer  (1 - w/2) simple + (0.1 + 0.9 w) pruned, where w rises from 0 to 1 during
//                      the warm-up, since the prune windows are poor at first
//   transducer         the loss over the whole lattice, for a head with an LSTM, such as TDT's
//   mmi                mmi_weight mmi, for which CTC stands in during its own warm-up
//   cr-mmi             mmi_weight (mmi + cr_weight consistency)
//   ctc                ctc, times ctc_weight unless it is alone
//   cr-ctc             likewise, ctc + cr_weight consistency
// For a consistency term, the batch is as ConsistencyLoss needs.
// Outside training there is no warm-up and no consistency term. If a tape is recording, its
// Backward then gives the gradient of the total.
PendingLosses ComputeObjective(const Network &network, const Tensor &encoded,
                               const Targets &targets, const ObjectiveOptions &options,
                               const Context &context, Index step);

// The fewest frames of encoder output on which every term is finite.
Index MinEncoderFrames(const std::vector<Index> &transcript, const ObjectiveOptions &options);

}  // namespace jebena
