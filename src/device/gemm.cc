#include "device/gemm.h"

#include "base/error.h"

namespace jebena {

MatrixRef MatrixRef::Rows(Index first, Index count) const {
  JEBENA_CHECK(first >= 0 && count >= 0 && first + count <= num_rows)
      << count << " rows from " << first << " of " << num_rows;
  MatrixRef block = *this;
  block.data = At(first, 0);
  block.num_rows = count;
  return block;
}

}  // namespace jebena
