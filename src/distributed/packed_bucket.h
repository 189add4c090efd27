#pragma once

#include <vector>

#include "tensor/tensor.h"

namespace jebena {

// Where each bucket begins, and the last one ends, when the tensors are taken in order into buckets
// of at most `bucket_bytes`. A larger tensor is a bucket of its own.
std::vector<Index> BucketStarts(const std::vector<Tensor> &tensors, Index bucket_bytes);

// Float32 tensors end to end, by one launch each way. A single tensor stays where it is.
class PackedBucket {
 public:
  explicit PackedBucket(std::vector<Tensor> tensors);

  const Tensor &Values() const { return values_; }
  // Copies the values back into the tensors.
  void Unpack() const { Copy(/*packs=*/false); }

 private:
  void Copy(bool packs) const;

  std::vector<Tensor> tensors_;
  Tensor values_;
  std::shared_ptr<void> pieces_;  // The kernel's table.
  Index num_pieces_ = 0;
};

}  // namespace jebena
