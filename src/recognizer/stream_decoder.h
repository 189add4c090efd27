#pragma once

#include <vector>

#include "base/matrix.h"
#include "model/encoder_stream.h"
#include "recognizer/jebena.h"

namespace jebena {

struct StreamingOptions {
  ChunkOptions chunks;
  double endpoint_seconds = 1.2;

  void Register(OptionSet *options);
};

// Decodes one signal's features as they come, in flat memory. How they are divided among calls
// makes no difference to the passages.
class StreamDecoder {
 public:
  struct Event {
    enum class Kind {
      kGuess,
      kPassage,
      kHole,  // Speech that has no words.
      kEnd,
    } kind;
    Passage passage;
  };

  virtual ~StreamDecoder() = default;

  // features: before the model's transform.
  virtual std::vector<Event> Accept(const Matrix &features, bool is_last) = 0;
  // The words since the last passage.
  virtual Passage Guess() = 0;
};

}  // namespace jebena
