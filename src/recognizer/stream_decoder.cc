#include "recognizer/stream_decoder.h"

#include "base/option_set.h"

namespace jebena {

void StreamingOptions::Register(OptionSet *options) {
  chunks.Register(options);
  options->Register("endpoint-seconds", &endpoint_seconds,
                    "In streaming, a passage ends after a pause of this length; for a causal "
                    "model, when no token has come for so long");
}

}  // namespace jebena
