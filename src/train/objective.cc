#include "train/objective.h"

#include <algorithm>

#include "base/option_range.h"
#include "base/option_set.h"
#include "base/strings.h"
#include "loss/consistency_loss.h"
#include "loss/ctc_loss.h"
#include "loss/joiner_logits.h"
#include "loss/padded_vocabulary.h"
#include "loss/smoothed_loss.h"
#include "loss/tdt_loss.h"
#include "loss/transducer_loss.h"
#include "nn/ops/masks.h"

namespace jebena {
namespace {

constexpr Site kDecoderDropoutSite = RandomKey::Hash("decoder_dropout");

Schedule DecoderDropout(const ObjectiveOptions &options) {
  return Schedule::ParseProbability(options.decoder_dropout, "decoder-dropout");
}

void AddTransducerTerms(const TransducerHead &head, const Tensor &encoded, const Labels &labels,
                        const ObjectiveOptions &options, const Context &context, Index step,
                        PendingLosses *result) {
  Tensor decoded = (*head.predictor)(labels.Tokens(), context);
  decoded =
      ApplyMask(decoded, DrawUtteranceMask(context, kDecoderDropoutSite,
                                           DecoderDropout(options).At(static_cast<double>(step)),
                                           decoded.NumCols()));
  if (!head.config.IsStateless()) {
    const Tensor frames = head.encoder_proj(encoded);
    return result->Add(&Losses::transducer, 1,
                       TdtLoss(frames, head.decoder_proj(decoded), head.output.weight,
                               head.output.bias, labels, head.config.durations));
  }
  const auto simple_logits = [](const Weights &layer, const Tensor &x) {
    const Weights padded = WithPaddedVocabulary(layer);
    return Linear(x, padded.weight, padded.bias);
  };
  const SmoothedLoss simple = SmoothedTransducerLoss(
      simple_logits(head.simple_am_proj.value(), encoded),
      simple_logits(head.simple_lm_proj.value(), decoded), labels, options.transducer);
  const Weights output = WithPaddedVocabulary(head.output);
  Tensor logits = JoinerLogits(head.encoder_proj(encoded), head.decoder_proj(decoded),
                               simple.windows, output.weight, output.bias);
  const Tensor pruned =
      PrunedTransducerLoss(std::move(logits), simple.windows, labels, options.transducer);

  const bool is_warm = !context.training || step >= options.loss_warmup_steps;
  const float warmth =
      is_warm ? 1 : static_cast<float>(step) / static_cast<float>(options.loss_warmup_steps);
  result->Add(&Losses::simple, 1 - 0.5f * warmth, simple.losses);
  result->Add(&Losses::pruned, 0.1f + 0.9f * warmth, pruned);
}

void AddCtcHeadTerms(const Tensor &logits, const Targets &targets, const ObjectiveOptions &options,
                     bool training, Index step, PendingLosses *result) {
  const bool has_mmi = options.HasMmi(), is_spelled = !targets.spellings.empty();
  const bool ctc_stands_in = has_mmi && training && step <= options.ctc_warmup_steps;
  const float ctc_weight = has_mmi || options.NeedsTransducerHead() ? options.ctc_weight : 1;
  if (options.HasCtcLoss() || ctc_stands_in) {
    result->Add(
        &Losses::ctc,
        (options.HasCtcLoss() ? ctc_weight : 0) + (ctc_stands_in ? options.mmi_weight : 0),
        is_spelled ? GraphCtcLoss(logits, targets.spellings) : CtcLoss(logits, targets.labels));
  }
  if (has_mmi && !ctc_stands_in) {
    JEBENA_CHECK(targets.denominator != nullptr);
    result->Add(&Losses::mmi, options.mmi_weight,
                is_spelled
                    ? MmiLoss(logits, targets.spellings, *targets.denominator, options.den_scale)
                    : MmiLoss(logits, targets.labels, *targets.denominator, options.den_scale));
  }
  if (options.HasTwoViews() && training) {
    const float weight =
        (options.Has("cr-ctc") ? ctc_weight : 0) + (options.Has("cr-mmi") ? options.mmi_weight : 0);
    result->Add(&Losses::consistency, weight * options.cr_weight, ConsistencyLoss(logits));
  }
}

}  // namespace

void ObjectiveOptions::Register(OptionSet *options) {
  options->Register("objective", &objective,
                    "pruned-transducer, mmi, cr-mmi, ctc, cr-ctc, or for Parakeet's own head, "
                    "transducer; a comma-separated list combines them");
  transducer.Register(options);
  options->Register("ctc-weight", &ctc_weight, "Weight of ctc or cr-ctc beside another objective");
  options->Register("mmi-weight", &mmi_weight, "Weight of MMI");
  options->Register("den-scale", &den_scale, "Weight of MMI's denominator");
  options->Register("ctc-warmup-steps", &ctc_warmup_steps,
                    "Steps at the start in which CTC stands in for MMI");
  options->Register("cr-weight", &cr_weight,
                    "Weight of the consistency loss of cr-ctc or cr-mmi, relative to CTC or MMI");
  options->Register("cr-time-mask-factor", &cr_time_mask_factor,
                    "For those, multiplies --num-time-masks and --time-mask-fraction");
  options->Register("loss-warmup-steps", &loss_warmup_steps,
                    "Steps over which the pruned loss takes over from the simple one");
  options->Register("decoder-dropout", &decoder_dropout,
                    "Probability that an utterance's decoder output is zeroed, which makes the "
                    "model listen; a number or STEP:P,STEP:P");
}

void ObjectiveOptions::Check() const {
  const Index num_known = Index{NeedsTransducerHead()} + Index{HasMmi()} + Index{HasCtcLoss()};
  if (num_known == 0 || num_known != Size(Split(objective, ',')))
    JEBENA_ERROR << "--objective must list one or more of pruned-transducer (or transducer), mmi "
                    "(or cr-mmi) and ctc (or cr-ctc), with commas between, but is "
                 << Quoted(objective) << ".";
  transducer.Validate();
  CheckOptionRange("ctc-weight", ctc_weight, 0, 100);
  CheckOptionRange("mmi-weight", mmi_weight, 0, 100);
  CheckOptionRange("den-scale", den_scale, 0, 1);
  CheckOptionRange("ctc-warmup-steps", ctc_warmup_steps, 0, 1e9);
  CheckOptionRange("cr-weight", cr_weight, 0, 100);
  CheckOptionRange("cr-time-mask-factor", cr_time_mask_factor, 0, 100);
  CheckOptionRange("loss-warmup-steps", loss_warmup_steps, 0, 1e9);
  DecoderDropout(*this);
}

bool ObjectiveOptions::Has(const std::string &name) const {
  const std::vector<std::string> names = Split(objective, ',');
  return std::any_of(names.begin(), names.end(),
                     [&](const std::string &given) { return Trim(given) == name; });
}

PendingLosses ComputeObjective(const Network &network, const Tensor &encoded,
                               const Targets &targets, const ObjectiveOptions &options,
                               const Context &context, Index step) {
  const Labels &labels = targets.labels;
  Index feasible_frames = 0;
  std::vector<bool> is_feasible;
  for (Index u = 0; u < labels.NumUtterances(); ++u) {
    const Index num_frames = encoded.GetLayout().Length(u);
    is_feasible.push_back(num_frames >= MinEncoderFrames(labels.Transcript(u), options));
    if (is_feasible.back()) feasible_frames += num_frames;
  }
  PendingLosses result(std::move(is_feasible), feasible_frames);
  labels.CheckVocabulary(network.config.vocab_size);
  if (network.transducer)
    AddTransducerTerms(*network.transducer, encoded, labels, options, context, step, &result);
  if (network.ctc)
    AddCtcHeadTerms((*network.ctc)(encoded, context), targets, options, context.training, step,
                    &result);
  return result;
}

Index MinEncoderFrames(const std::vector<Index> &transcript, const ObjectiveOptions &options) {
  Index frames = 1;
  if (options.Has("pruned-transducer"))
    frames = std::max(frames, MinTransducerFrames(options.transducer.type, Size(transcript)));
  if (options.NeedsCtcHead()) frames = std::max(frames, MinCtcFrames(transcript));
  return frames;
}

}  // namespace jebena
