#pragma once

#include <algorithm>
#include <vector>

#include "base/matrix.h"

namespace jebena {

// The latest rows of a stream of features. Frames are numbered from the start of the stream.
class FrameQueue {
 public:
  explicit FrameQueue(Index dim) : dim_(dim) {}

  Index Begin() const { return begin_; }
  Index End() const { return end_; }

  void Append(const Matrix &rows) {
    values_.insert(values_.end(), rows.Values().begin(), rows.Values().end());
    end_ += rows.NumRows();
  }

  Matrix Rows(Index begin, Index end) const {
    Matrix rows(end - begin, dim_);
    std::copy_n(values_.end() - (end_ - begin) * dim_, rows.NumElements(), rows.Data());
    return rows;
  }

  // Values are moved only when most are dropped, so each frame takes constant time.
  void DropBefore(Index frame) {
    begin_ = std::clamp(frame, begin_, end_);
    const Index num_kept = (end_ - begin_) * dim_;
    if (Size(values_) > 2 * num_kept) values_.erase(values_.begin(), values_.end() - num_kept);
  }

 private:
  Index dim_, begin_ = 0, end_ = 0;
  std::vector<float> values_;
};

}  // namespace jebena
