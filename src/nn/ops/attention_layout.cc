#include "nn/ops/attention_layout.h"

namespace jebena {
namespace {

Index PaddedLength(Index length) { return RoundUp(length, AttentionRows::kPadding); }

}  // namespace

AttentionLayout::AttentionLayout(Layout queries, Layout keys, const Chunking &mask)
    : queries_(std::move(queries)), keys_(std::move(keys)), mask_(mask), head_offsets_{0} {
  JEBENA_CHECK_EQ(queries_.NumUtterances(), keys_.NumUtterances());
  bool is_square = true;
  for (Index u = 0; u < queries_.NumUtterances(); ++u) {
    head_offsets_.push_back(head_offsets_.back() +
                            PaddedLength(queries_.Length(u)) *
                                RoundUp(keys_.Length(u), AttentionRows::kAlignment));
    is_square = is_square && queries_.Length(u) == keys_.Length(u);
  }
  device_head_offsets_ =
      Tensor::FromHost(queries_.GetDevice(), {Size(head_offsets_)}, head_offsets_);
  if (!queries_.GetDevice().IsGpu()) return;
  padded_queries_ = queries_.Map(PaddedLength);
  padded_keys_ = is_square ? padded_queries_ : keys_.Map(PaddedLength);
}

Tensor AttentionLayout::Allocate(Index num_heads) const {
  Device &device = queries_.GetDevice();
  return Tensor::Empty(device, {num_heads * head_offsets_.back()}, device.ActivationType());
}

Tensor AttentionLayout::Zeros(Index num_heads) const {
  Device &device = queries_.GetDevice();
  return Tensor::Zeros(device, {num_heads * head_offsets_.back()}, device.ActivationType());
}

MatrixRef AttentionLayout::Head(const Tensor &weights, Index num_heads, Index utterance,
                                Index head) const {
  const Index begin = head_offsets_[utterance], size = head_offsets_[utterance + 1] - begin;
  const Index num_keys = keys_.Length(utterance);
  return {weights.GetView(begin * num_heads + head * size).data, weights.Type(),
          PaddedLength(queries_.Length(utterance)), PaddedLength(num_keys),
          RoundUp(num_keys, AttentionRows::kAlignment)};
}

AttentionRows AttentionLayout::OnDevice(Index num_heads) const {
  return {queries_.OnDevice(), keys_.OnDevice(), device_head_offsets_.Data<Index>(), num_heads,
          mask_};
}

}  // namespace jebena
