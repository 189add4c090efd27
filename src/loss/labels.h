#pragma once

#include <vector>

#include "tensor/tensor.h"
#include "text/blank_token.h"

namespace jebena {

// The transcripts of a batch. One of U labels takes U + 1 rows: blank, then its labels. That is
// what the decoder reads, and row u + 1 holds the label that is emitted from position u.
class Labels {
 public:
  Labels(Device &device, std::vector<std::vector<Index>> transcripts);

  Index NumUtterances() const { return Size(transcripts_); }
  const std::vector<Index> &Transcript(Index utterance) const { return transcripts_[utterance]; }

  const Layout &Rows() const { return tokens_.GetLayout(); }
  const Tensor &Tokens() const { return tokens_; }  // int64 [rows], with the layout Rows().

  // Throws unless every label is in 1 .. vocab_size - 1. The losses call it.
  void CheckVocabulary(Index vocab_size) const;

 private:
  std::vector<std::vector<Index>> transcripts_;
  Tensor tokens_;
};

}  // namespace jebena
