#include "search/beam/ctc_search.h"

#include "lm/id_table.h"
#include "search/beam/token_beam.h"
#include "search/confidence.h"
#include "text/blank_token.h"

namespace jebena {
namespace {

class GreedyCtcSearch : public FrameSearch {
 public:
  void Read(Matrix logits) override {
    for (Index t = 0; t < logits.NumRows(); ++t, ++frame_) {
      const float *z = logits.Row(t);
      const Index token = std::max_element(z, z + logits.NumCols()) - z;
      if (token != kBlankToken) {
        const float normaliser = LogNormaliser(z, logits.NumCols());
        AddGreedyCtcFrame(token, previous_, frame_,
                          TokenConfidence(z[token] - normaliser, z[kBlankToken] - normaliser),
                          &result_);
      }
      previous_ = token;
    }
  }
  Transcript Best(bool /*with_lookahead*/) const override { return {result_, {}}; }
  void Commit(Index num_tokens) override {
    result_ = result_.Part(num_tokens, Size(result_.tokens));
  }
  std::vector<Transcript> Finish() override { return {Best(false)}; }

 private:
  Hypothesis result_;
  Index frame_ = 0, previous_ = kBlankToken;
};

class CtcPrefixSearch : public TokenBeam {
 public:
  CtcPrefixSearch(Index size, const TokenScorer *scorer)
      : TokenBeam(size, /*joiner=*/nullptr, scorer) {}

  void Read(Matrix logits) override {
    NormaliseRows(logits.Data(), logits.NumRows(), logits.NumCols());
    for (Index t = 0; t < logits.NumRows(); ++t) Advance(logits.Row(t), logits.NumCols());
  }

 private:
  void Advance(const float *log_probs, Index vocab_size) {
    const BestItems<Index> &likely_tokens = LikelyTokens(log_probs, vocab_size, 0);
    unchanged_.clear();
    index_.Clear();
    for (const Entry &entry : Entries()) {
      unchanged_.push_back(Unchanged(entry, log_probs));
      index_.Append([&](Id i) { return HashOf(i); });
    }
    for (const Entry &entry : Entries())
      for (const auto &likely : likely_tokens.Items())
        ExtendPrefix(entry, likely.second, log_probs);
    for (const Candidate &candidate : unchanged_) Offer(candidate);
    EndRound();
  }

  // The entry after a frame that adds no token: a blank, or a repeat of its last token.
  Candidate Unchanged(const Entry &entry, const float *log_probs) {
    const float repeat = log_probs[Paths().LastToken(entry.path)], blank = log_probs[kBlankToken];
    Candidate next{entry, kBlankToken, log_probs};
    next.ends_in_blank = entry.log_prob + blank;
    next.ends_in_token = entry.ends_in_token + repeat;
    next.log_prob = LogSum(next.ends_in_blank, next.ends_in_token);
    if (next.ends_in_token > next.ends_in_blank)
      next.path = Paths().Confirm(next.path, TokenConfidence(repeat, blank));
    return next;
  }

  void ExtendPrefix(const Entry &entry, Index token, const float *log_probs) {
    const double log_prob =
        (token == Paths().LastToken(entry.path) ? entry.ends_in_blank : entry.log_prob) +
        log_probs[token];
    const PathTree::TokenHash token_hash = Paths().HashOf(entry.path, token);
    const Id found = index_.Find(token_hash, [&](Id i) { return HashOf(i) == token_hash; });
    if (found == kNoId) {
      Offer({{entry.path, log_prob, StateAfter(entry, token), kImpossible, log_prob},
             token,
             log_probs});
      return;
    }
    // A prefix may enter the beam long before its last token is likely. If this alignment is the
    // better one, the token takes this frame as its time.
    Candidate &same = unchanged_[found];
    if (log_prob > same.log_prob) {
      same.path = entry.path;
      same.token = token;
    }
    same.ends_in_token = LogSum(same.ends_in_token, log_prob);
    same.log_prob = LogSum(same.log_prob, log_prob);
  }

  PathTree::TokenHash HashOf(Id entry) { return Paths().HashOf(Entries()[entry].path); }

  std::vector<Candidate> unchanged_;  // By entry.
  IdTable index_;                     // Finds entries by the hash of their tokens.
};

Hypothesis SearchAll(Matrix logits, FrameSearch *search) {
  search->Read(std::move(logits));
  return search->Finish().front().hypothesis;
}

}  // namespace

void AddGreedyCtcFrame(Index token, Index previous, Index frame, float confidence,
                       Hypothesis *result) {
  if (token == kBlankToken) return;
  if (token != previous) result->Add(token, frame, confidence);
  result->confidences.back() = std::max(result->confidences.back(), confidence);
}

std::unique_ptr<FrameSearch> StartGreedyCtcSearch() { return std::make_unique<GreedyCtcSearch>(); }

Hypothesis SearchCtcGreedily(Matrix logits) {
  return SearchAll(std::move(logits), StartGreedyCtcSearch().get());
}

std::unique_ptr<FrameSearch> StartCtcPrefixSearch(Index beam_size, const TokenScorer *scorer) {
  return std::make_unique<CtcPrefixSearch>(beam_size, scorer);
}

Hypothesis SearchCtcPrefixes(Matrix logits, Index beam_size, const TokenScorer *scorer) {
  return SearchAll(std::move(logits), StartCtcPrefixSearch(beam_size, scorer).get());
}

}  // namespace jebena
