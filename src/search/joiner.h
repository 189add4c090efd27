#pragma once

#include <vector>

#include "model/heads/heads.h"
#include "search/context_table.h"

namespace jebena {

// Runs a transducer's joiner for searches on the host, on many hypotheses at once. The decoder's
// outputs for recent contexts are kept.
class Joiner {
 public:
  Joiner(const TransducerHead &head, Index context_size);

  Index ContextSize() const { return contexts_.ContextSize(); }
  Index VocabSize() const { return vocab_size_; }

  // Asks the next Run for a row, and returns its number. `context` is as in ContextTable. `frame`
  // is a row of encoder_proj's output, and must last until then.
  Index Request(const Index *context, const float *frame);
  void Run();
  // [vocabulary]. Valid until the next Run.
  const float *LogProbs(Index row) const { return log_probs_.data() + row * vocab_size_; }

 private:
  struct Row {
    Id context;
    const float *frame;
  };
  void DecodeNewContexts();

  const TransducerHead &head_;
  Index dim_, vocab_size_;
  ContextTable contexts_;
  std::vector<float> decoder_outputs_;  // [contexts, dim]
  std::vector<Row> rows_;
  std::vector<float> inputs_, log_probs_;
};

}  // namespace jebena
