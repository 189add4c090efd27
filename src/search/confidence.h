#pragma once

#include <cmath>

#include "base/index.h"

namespace jebena {

// How sure a head is of a token, in [0, 1], from the log-probabilities of the frame that emits it:
//   P(token) / (1 - P(blank) + kBlankWeight P(blank)).
// A blank often only delays the same token by a frame, so it counts less than a competing token.
JEBENA_INLINE float TokenConfidence(float token_log_prob, float blank_log_prob) {
  constexpr float kBlankWeight = 0.1f;
  const float share = expf(token_log_prob) / (1 - (1 - kBlankWeight) * expf(blank_log_prob));
  return share > 0 ? fminf(share, 1) : 0;  // Also for NaN.
}

}  // namespace jebena
