#pragma once

#include "base/index.h"

// The rows that lanes.Each passes over. A plain pointer is read, as is anything else with an
// operator[]. A GPU must know which are read and written, since it moves 8 elements at a time.

#ifdef __CUDACC__
#define JEBENA_UNROLL _Pragma("unroll")
#define JEBENA_DO_NOT_UNROLL _Pragma("unroll 1")
#else
#define JEBENA_UNROLL
#define JEBENA_DO_NOT_UNROLL
#endif

namespace jebena {

constexpr int kPackSize = 8;

template <class Element, bool kIsRead>
struct ChangedRow {
  Element *data;
  JEBENA_INLINE Element &operator[](Index i) const { return data[i]; }
};

// The formula sets every element, and reads none.
template <class Element>
JEBENA_INLINE ChangedRow<Element, false> Writes(Element *data) {
  return {data};
}

template <class Element>
JEBENA_INLINE ChangedRow<Element, true> Updates(Element *data) {
  return {data};
}

}  // namespace jebena
