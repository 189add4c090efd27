#include "search/beam/transducer_search.h"

#include "device/profile.h"
#include "search/beam/token_beam.h"
#include "text/blank_token.h"

namespace jebena {
namespace {

class TransducerBeam : public TokenBeam {
 public:
  TransducerBeam(Joiner *joiner, Index size, const TokenScorer *scorer, Index second_blank)
      : TokenBeam(size, joiner, scorer),
        joiner_(joiner),
        second_blank_(second_blank),
        is_greedy_(size == 1 && scorer == nullptr) {}

  void Read(Matrix frames) override {
    while (Needs(frames)) {
      joiner_->Clear();
      Request(frames);
      joiner_->Run();
      Advance();
    }
    first_frame_ += frames.NumRows();
  }

  // Whether the search has yet to pass the last of these frames.
  bool Needs(const Matrix &frames) const { return Frame() < first_frame_ + frames.NumRows(); }

  // Asks the joiner for a row for each entry that is due.
  void Request(const Matrix &frames) {
    rows_.clear();
    for (const Entry &entry : Entries())
      rows_.push_back(entry.wait > 0
                          ? -1
                          : joiner_->Request(entry.predictor, frames.Row(Frame() - first_frame_)));
  }

  // Extends the entries, once the joiner has run.
  void Advance() {
    for (Index i = 0; i < Size(rows_); ++i) {
      const Entry &entry = Entries()[i];
      if (entry.wait > 0) {
        Offer({entry, kBlankToken, nullptr}, entry.wait);
      } else if (is_greedy_) {
        OfferLikeliest(entry, joiner_->LogProbs(rows_[i]));
      } else {
        const float *log_probs = joiner_->LogProbs(rows_[i]);
        OfferEachAdvance(entry, kBlankToken, log_probs);
        for (const auto &likely :
             LikelyTokens(log_probs, joiner_->VocabSize(), entry.log_prob).Items())
          OfferEachAdvance(entry, likely.second, log_probs);
      }
    }
    EndRound();
  }

 private:
  Index Written(Index token) const { return token == second_blank_ ? kBlankToken : token; }

  void OfferLikeliest(const Entry &entry, const float *log_probs) {
    FindLikeliestTokens(log_probs, joiner_->VocabSize(), log_probs[kBlankToken], &likeliest_);
    const Index token =
        likeliest_.Items().empty() ? kBlankToken : likeliest_.Items().front().second;
    Candidate next{entry, Written(token), log_probs};
    next.log_prob += log_probs[token];
    const Index frames =
        joiner_->GetFrameAdvance().Likeliest(log_probs, next.token == kBlankToken, Round());
    Offer(std::move(next), frames);
  }

  void OfferEachAdvance(const Entry &entry, Index token, const float *log_probs) {
    Candidate next{entry, Written(token), log_probs};
    if (next.token != kBlankToken) next.state = StateAfter(entry, token);
    joiner_->GetFrameAdvance().ForEach(
        log_probs, next.token == kBlankToken, Round(), [&](Index frames, float log_prob) {
          next.log_prob = entry.log_prob + log_probs[token] + log_prob;
          Offer(next, frames);
        });
  }

  Joiner *joiner_;
  Index second_blank_;
  bool is_greedy_;
  Index first_frame_ = 0;    // The number of the first frame in Read.
  std::vector<Index> rows_;  // Each entry's row in the joiner's output.
  BestItems<Index> likeliest_{1};
};

}  // namespace

std::unique_ptr<FrameSearch> StartTransducerSearch(Joiner *joiner, Index beam_size,
                                                   const TokenScorer *scorer, Index second_blank) {
  return std::make_unique<TransducerBeam>(joiner, beam_size, scorer, second_blank);
}

Rankings SearchTransducer(const TransducerHead &head, const Tensor &encoded, Index beam_size,
                          const TokenScorer *scorer, Index second_blank) {
  const OpScope scope("Search");
  const std::vector<Matrix> frames = head.encoder_proj(encoded).Unpack();
  Joiner joiner(head);
  std::vector<TransducerBeam> beams(frames.size(),
                                    TransducerBeam(&joiner, beam_size, scorer, second_blank));
  std::vector<TransducerBeam *> active;
  do {
    joiner.Clear();
    active.clear();
    for (Index u = 0; u < Size(beams); ++u) {
      if (!beams[u].Needs(frames[u])) continue;
      beams[u].Request(frames[u]);
      active.push_back(&beams[u]);
    }
    joiner.Run();
    for (TransducerBeam *beam : active) beam->Advance();
  } while (!active.empty());
  Rankings results;
  results.reserve(beams.size());
  for (TransducerBeam &beam : beams) results.push_back(beam.Finish());
  return results;
}

}  // namespace jebena
