#pragma once

#include <vector>

#include "base/matrix.h"
#include "search/transcript.h"

namespace jebena {

// The search of one sentence on the host, a frame at a time. Only a graph of words gives its
// transcripts words; the others have just tokens.
class FrameSearch {
 public:
  virtual ~FrameSearch() = default;

  // More frames: a CTC head's logits, or the output of a transducer's encoder_proj.
  virtual void Read(Matrix frames) = 0;

  // The best path so far. With `with_lookahead`, partly matched hotwords count too.
  virtual Transcript Best(bool with_lookahead) const = 0;
  // Keeps only the hypotheses that share the first `num_tokens` + 1 tokens of Best(false), and
  // forgets all of those but the last.
  virtual void Commit(Index num_tokens) = 0;
  // The best whole sentences, best first; perhaps none, if a graph has none that fits. Nothing may
  // be called after it.
  virtual std::vector<Transcript> Finish() = 0;
};

}  // namespace jebena
