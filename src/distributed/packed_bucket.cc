#include "distributed/packed_bucket.h"

#include <algorithm>
#include <utility>

#include "device/launch.h"
#include "device/profile.h"

namespace jebena {
namespace kernels {

struct CopyBucketPieces {
  static constexpr bool kTakesBlock = true;
  static constexpr Index kPieceSize = 4096;
  struct Piece {
    float *places[2];  // In the tensor, and in the bucket.
    Index count;
  };
  const Piece *pieces;
  Index source;  // Which of the places.

  JEBENA_KERNEL(Index i) {
    const float *from = pieces[i].places[source];
    float *to = pieces[i].places[1 - source];
    lanes.For(pieces[i].count, [&](Index j) { to[j] = from[j]; });
  }
};

}  // namespace kernels

std::vector<Index> BucketStarts(const std::vector<Tensor> &tensors, Index bucket_bytes) {
  std::vector<Index> starts;
  for (Index i = 0, filled = 0; i < Size(tensors); ++i) {
    const Index bytes = tensors[i].NumElements() * Index{sizeof(float)};
    if (i == 0 || filled + bytes > bucket_bytes) {
      starts.push_back(i);
      filled = 0;
    }
    filled += bytes;
  }
  starts.push_back(Size(tensors));
  return starts;
}

PackedBucket::PackedBucket(std::vector<Tensor> tensors)
    : tensors_(std::move(tensors)), values_(tensors_.at(0)) {
  if (Size(tensors_) == 1) return;
  using Kernel = kernels::CopyBucketPieces;
  Device &device = values_.GetDevice();
  Index total = 0;
  for (const Tensor &tensor : tensors_) total += tensor.NumElements();
  values_ = Tensor::Empty(device, {total});

  std::vector<Kernel::Piece> pieces;
  float *packed = values_.Data();
  for (const Tensor &tensor : tensors_) {
    for (Index done = 0; done < tensor.NumElements(); done += Kernel::kPieceSize)
      pieces.push_back({{tensor.Data() + done, packed + done},
                        std::min(tensor.NumElements() - done, Kernel::kPieceSize)});
    packed += tensor.NumElements();
  }
  num_pieces_ = Size(pieces);
  const Index bytes = num_pieces_ * Index{sizeof(Kernel::Piece)};
  pieces_ = device.Allocate(bytes);
  device.Upload(pieces_.get(), pieces.data(), bytes);
  Copy(/*packs=*/true);
}

void PackedBucket::Copy(bool packs) const {
  const OpScope scope("PackedBucket");
  using Kernel = kernels::CopyBucketPieces;
  Launch(values_.GetDevice(), num_pieces_, Kernel::kPieceSize,
         Kernel{static_cast<const Kernel::Piece *>(pieces_.get()), packs ? 0 : 1});
}

}  // namespace jebena
