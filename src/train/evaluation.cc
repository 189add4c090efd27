#include "train/evaluation.h"

#include "data/prefetcher.h"
#include "search/search.h"
#include "train/replay.h"
#include "train/steps.h"

namespace jebena {

void DevScore::Add(const std::vector<std::string> &reference,
                   const std::vector<std::string> &hypothesis) {
  const ErrorCounts own = CountErrors(reference, hypothesis);
  errors_ += own;
  if (last_reference_ && *last_reference_ != reference) {
    ++num_compared_;
    errors_on_own_ += own.Errors();
    errors_on_other_ += CountErrors(*last_reference_, hypothesis).Errors();
  }
  last_reference_ = reference;
}

void DevScore::SumOverRanks(ProcessGroup *group) {
  group->AllReduce(&errors_.insertions, &errors_.deletions, &errors_.substitutions,
                   &errors_.reference_words, &errors_.sentences, &errors_.wrong_sentences,
                   &num_compared_, &errors_on_own_, &errors_on_other_);
}

std::string DevScore::Advice() const {
  const Index num_words = errors_.reference_words - errors_.deletions + errors_.insertions;
  constexpr Index kMaxReferenceWordsPerWord = 50;
  if (kMaxReferenceWordsPerWord * num_words < errors_.reference_words)
    return "The model gives almost only blanks: " + std::to_string(num_words) + " words for the " +
           std::to_string(errors_.reference_words) +
           " of the dev set. Train for more epochs, lower --base-lr, delay the masks with "
           "--augment-from-step, or use a smaller vocabulary; and check that the transcripts "
           "belong to their audio.";
  constexpr Index kEnoughToJudge = 10, kSuspectPercent = 90;
  if (num_compared_ >= kEnoughToJudge && 100 * errors_on_own_ > kSuspectPercent * errors_on_other_)
    return "The model seems to ignore the audio: its dev results make " +
           std::to_string(errors_on_own_) + " errors, and " + std::to_string(errors_on_other_) +
           " against other utterances' transcripts. Add ctc to --objective, raise "
           "--decoder-dropout, or use --size=tiny or --init with little data; and check that the "
           "transcripts belong to their audio.";
  return "";
}

void SumOverRanks(Losses *losses, ProcessGroup *group) {
  group->AllReduce(&losses->total, &losses->simple, &losses->pruned, &losses->transducer,
                   &losses->ctc, &losses->mmi, &losses->consistency, &losses->teacher,
                   &losses->frames);
}

std::optional<Evaluation> Evaluate(const Network &network, const TrainOptions &options,
                                   const Denominator *denominator, BatchFeed *feed,
                                   ProcessGroup *group) {
  const Corpus &corpus = feed->GetCorpus();
  const Supervision &supervision = corpus.GetSupervision();
  const BatchPlan plan = corpus.PlanSorted();
  Prefetcher<Shard> shards(0, Size(plan), [&](Index i) { return feed->Load(plan[i], {}); });
  Evaluation result;
  while (std::optional<Shard> shard = shards.Next()) {
    feed->SumCounts(*shard);
    if (group->IsAskedToStop()) return std::nullopt;
    const Evaluation before = result;
    try {
      feed->Run(&*shard, [&] {
        result = before;
        for (const Batch &part : shard->parts) {
          const Tensor encoded = EncodeBatch(network, part, options);
          result.losses +=
              EvaluationLosses(network, encoded, part, options.objective, denominator).Await();
          const std::vector<Hypothesis> hypotheses = Search(network, encoded, {});
          for (Index u = 0; u < Size(hypotheses); ++u) {
            result.score.Add(supervision.UnitsOfText(part.texts[u]),
                             supervision.UnitsOfTokens(hypotheses[u].tokens));
            if (!supervision.HasLexicon())
              result.confidences.Add(
                  part.texts[u], Transcript::FromTokens(hypotheses[u], supervision.GetTokenizer()));
          }
        }
      });
    } catch (const Error &error) {
      JEBENA_ERROR << "Evaluation of " << corpus.Path() << " failed on "
                   << DescribeParts(shard->parts) << ". " << error.what();
    }
  }
  SumOverRanks(&result.losses, group);
  result.score.SumOverRanks(group);
  result.confidences = ConfidenceCounts::Sum(group->AllGather(result.confidences.Serialized()));
  if (result.score.Errors().sentences == 0)
    JEBENA_ERROR << "No utterance of " << corpus.Path() << " can be read.";
  return result;
}

}  // namespace jebena
