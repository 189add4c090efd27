#pragma once

#include "recognizer/pieces/pauses.h"

namespace jebena {

// Some rows of log mel features, made to begin and end as an utterance does. Parakeet v3 takes
// speech that starts or stops abruptly for noise, and zeros around it seldom help. So each end is
// mirrored, and the mirror image fades over `num_fading` frames into `num_added` frames of the
// quietest sound that the features have.
Matrix WithSoftEdges(const Matrix &features, Span rows, Index num_added, Index num_fading);

// The quietest of these rows, by the sum of their columns and of their neighbours'.
Index QuietestRow(const Matrix &features, Span rows);

}  // namespace jebena
