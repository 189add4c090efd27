#include "device/cpu/packed_linear.h"

#include <algorithm>

#include "base/parallel.h"
#include "device/cpu/panels/pack_bfloat16.h"
#include "device/cpu/thread_scratch.h"

// The rows are rounded a block at a time, and stay in the second-level cache while the weights
// stream past them once, each strip being fetched during the one before.
//
// In int8, with x(k) = step (q(k) - zero) and w(k) = scale v(k),
//   y = step scale (sum q(k) v(k) - zero sum v(k)) + bias.

namespace jebena {
namespace {

struct RoundRowToBytes {
  const float *x;
  Index count;
  std::uint32_t offset;
  PackedRows to;
  Index row;
  float *step;
  std::uint32_t *zero;

  template <Index kLanes>
  JEBENA_INLINE void Run() const {
    const RoundRowToBytes own = *this;  // The compiler must assume that a byte's store changes it.
    // As integers, positive floats are the largest signed ones and negative floats the largest
    // unsigned ones. Unlike a comparison of floats, this passes a NaN on.
    std::int32_t highest = 0;
    std::uint32_t lowest = BitCast<std::uint32_t>(-0.0f);
#pragma omp simd reduction(max : highest, lowest)
    for (Index k = 0; k < own.count; ++k) {
      const auto as_signed = BitCast<std::int32_t>(own.x[k]);
      const auto as_unsigned = BitCast<std::uint32_t>(own.x[k]);
      highest = as_signed > highest ? as_signed : highest;
      lowest = as_unsigned > lowest ? as_unsigned : lowest;
    }
    // One level is spare, since 0 must fall on a level.
    *step = (BitCast<float>(highest) - BitCast<float>(lowest)) / 254 + 1e-30f;
    const float factor = 1 / *step;
    const std::uint32_t level = NearestInteger(-BitCast<float>(lowest) * factor + 0.5f) - offset;
    *zero = level;
    constexpr Index kChunk = 4 * kLineWords;
    const auto round = [&](Index first, Index length) {
      auto *line = reinterpret_cast<std::uint8_t *>(own.to.Line(own.row, first / kChunk));
#pragma omp simd
      for (Index k = 0; k < length; ++k)
        line[k] = static_cast<std::uint8_t>(NearestInteger(own.x[first + k] * factor) + level);
      std::fill(line + length, line + kChunk, 0);
    };
    Index first = 0;
    for (; first + kChunk <= own.count; first += kChunk) round(first, kChunk);
    if (first < own.count) round(first, own.count - first);
  }
};

// Some rows of the product.
class RowBlock {
 public:
  RowBlock(const LinearProduct &product, Index first_row, Index num_rows)
      : product_(product),
        int8_(std::get_if<Int8Matrix>(&product.weight->matrix)),
        first_row_(first_row) {
    const Index num_inputs = product.x.num_cols;
    if (int8_ != nullptr) {
      panels_ = reinterpret_cast<const std::uint32_t *>(int8_->values);
      words_per_panel_ = int8_->PaddedInputs() / 4;
      rows_ = {nullptr, num_rows, words_per_panel_};
    } else {
      panels_ = std::get<Bfloat16Matrix>(product.weight->matrix).panels.get();
      words_per_panel_ = Bfloat16WordsPerPanel(num_inputs);
      rows_ = {nullptr, num_rows, DivideRoundingUp(num_inputs, 2)};
    }
    rows_.words = static_cast<std::uint32_t *>(ThreadScratch(rows_.NumBytes()));
    const std::vector<PanelKernel> &kernels = int8_ != nullptr ? Int8Kernels() : Bfloat16Kernels();
    kernel_ = *std::find_if(kernels.begin(), kernels.end(), [&](const PanelKernel &kernel) {
      return num_rows >= kernel.min_rows && words_per_panel_ % kernel.word_step == 0;
    });
  }

  void Compute() {
    // Less work than these is not worth waking a thread for. With few rows, the time goes into
    // reading the weights.
    constexpr Index kInputsPerThread = 8192, kProductsPerThread = 1 << 19;
    constexpr Index kGroupCols = kGroupPanels * kPanelCols;
    const Index num_inputs = std::max<Index>(product_.x.num_cols, 1);
    ParallelFor(rows_.num_rows, 1 + kInputsPerThread / num_inputs,
                [&](Index begin, Index end) { RoundRows(begin, end); });
    const Index products_per_group = std::max<Index>(rows_.num_rows, 8) * num_inputs * kGroupCols;
    const Index num_panels = DivideRoundingUp(product_.y.num_cols, kPanelCols);
    ParallelFor(DivideRoundingUp(num_panels, kGroupPanels),
                std::max<Index>(kProductsPerThread / products_per_group, 1),
                [&](Index begin, Index end) {
                  MultiplyPanels(begin * kGroupPanels, std::min(end * kGroupPanels, num_panels));
                });
  }

  struct Finisher;

 private:
  void RoundRows(Index begin, Index end) {
    const Index num_inputs = product_.x.num_cols;
    // So many that they stay in the first-level cache.
    const Index at_once = std::max<Index>(4096 / (num_inputs + 1), 1);
    thread_local std::vector<float> computed;
    if (product_.compute_x) computed.resize(std::max(Size(computed), at_once * num_inputs));
    for (Index row = begin; row < end; row += at_once) {
      MatrixRef x = product_.x;
      x.num_rows = std::min(at_once, end - row);
      x.data = product_.compute_x ? computed.data() : x.At(first_row_ + row, 0);
      if (product_.compute_x) product_.compute_x(first_row_ + row, x.num_rows, computed.data());
      if (int8_ == nullptr) {
        PackBfloat16Rows(x, rows_, row);
        continue;
      }
      for (Index i = 0; i < x.num_rows; ++i)
        RunVectorized(RoundRowToBytes{static_cast<const float *>(x.At(i, 0)), num_inputs,
                                      kernel_.input_offset, rows_, row + i, &steps_[row + i],
                                      &zeros_[row + i]});
    }
  }

  void MultiplyPanels(Index begin, Index end) const;

  const LinearProduct &product_;
  const Int8Matrix *int8_;
  Index first_row_;
  PanelKernel kernel_{};
  PackedRows rows_{};
  const std::uint32_t *panels_ = nullptr;
  Index words_per_panel_ = 0;
  float steps_[kMaxPanelRows];
  std::uint32_t zeros_[kMaxPanelRows];
};

// Turns a strip's sums into its part of y.
struct RowBlock::Finisher {
  const RowBlock &block;
  Index first_output, end_output;
  const std::uint32_t *sums;

  template <Index kLanes, bool kIsInt8>
  JEBENA_INLINE void Finish() const {
    using Floats = typename Vectors<kLanes>::Floats;
    using Words = typename Vectors<kLanes>::Words;
    constexpr Index kMaxCount = kGroupPanels * kPanelCols;
    const LinearProduct &product = block.product_;
    const Index width = product.y.num_cols, count = end_output - first_output;
    const Index start = block.first_row_ * width + first_output, num_rows = block.rows_.num_rows;
    float *y = static_cast<float *>(product.y.data) + start;
    const float *residual = product.residual != nullptr ? product.residual + start : nullptr;
    const float scale = product.scale;
    // Copies, padded to whole vectors, which no store to y can change.
    alignas(64) float biases[kMaxCount] = {}, scales[kMaxCount] = {};
    alignas(64) std::int32_t weight_sums[kMaxCount] = {};
    if (product.bias != nullptr) std::copy_n(product.bias + first_output, count, biases);
    if constexpr (kIsInt8) {
      std::copy_n(block.int8_->scales + first_output, count, scales);
      if (!block.kernel_.subtracts_zero)
        std::copy_n(block.int8_->sums + first_output, count, weight_sums);
    }
    for (Index row = 0; row < num_rows; ++row) {
      const std::uint32_t *from = sums + row * kSumsStride, zero = kIsInt8 ? block.zeros_[row] : 0;
      const float step = kIsInt8 ? block.steps_[row] : 0;
      const auto finish = [&](Index j, std::size_t num_bytes) {
        Words sum;
        Floats bias;
        LoadVector(from + j, &sum);
        LoadVector(biases + j, &bias);
        Floats result = reinterpret_cast<Floats>(sum) + bias;
        if constexpr (kIsInt8) {
          Words weight_sum;
          Floats weight_scale;
          LoadVector(weight_sums + j, &weight_sum);
          LoadVector(scales + j, &weight_scale);
          const auto exact =
              reinterpret_cast<typename Vectors<kLanes>::Ints>(sum - weight_sum * zero);
          result = __builtin_convertvector(exact, Floats) * (weight_scale * step) + bias;
        }
        if (residual != nullptr) {
          Floats before{};
          std::memcpy(&before, residual + row * width + j, num_bytes);
          result = before + scale * result;
        }
        std::memcpy(y + row * width + j, &result, num_bytes);
      };
      Index j = 0;
      for (; j + kLanes <= count; j += kLanes) finish(j, sizeof(Floats));
      if (j < count) finish(j, (count - j) * sizeof(float));
    }
  }

  template <Index kLanes>
  JEBENA_INLINE void Run() const {
    if (block.int8_ != nullptr) return Finish<kLanes, true>();
    Finish<kLanes, false>();
  }
};

void RowBlock::MultiplyPanels(Index begin, Index end) const {
  const Index panel_size = words_per_panel_ * kPanelCols, num_outputs = product_.y.num_cols;
  PanelProduct part{rows_, panels_ + begin * panel_size, end - begin, words_per_panel_, zeros_, {},
                    {}};
  part.ahead = [&](const Strip &strip) {
    return Lookahead(part.Panel(strip.first_panel + strip.num_panels),
                     strip.num_panels * panel_size * 4);
  };
  part.finish = [&](const Strip &strip, const void *sums) {
    const Index first = (begin + strip.first_panel) * kPanelCols;
    RunVectorized(Finisher{*this, first,
                           std::min(first + strip.num_panels * kPanelCols, num_outputs),
                           static_cast<const std::uint32_t *>(sums)});
  };
  kernel_.multiply(part);
}

}  // namespace

void PackedLinearOnCpu(const LinearProduct &product) {
  static_assert(Int8Matrix::kPanel == kPanelCols);
  const Index num_rows = product.x.num_rows;
  if (num_rows == 0 || product.y.num_cols == 0) return;
  // Where each thread can have blocks of its own, they need not wait for each other twice a block.
  constexpr Index kRowStep = 12, kFewestRows = 96;
  const Index num_threads = num_rows >= kFewestRows * NumThreads() ? NumThreads() : 1;
  const Index num_blocks = RoundUp(DivideRoundingUp(num_rows, kMaxPanelRows), num_threads);
  const Index height = RoundUp(DivideRoundingUp(num_rows, num_blocks), kRowStep);
  const auto compute = [&](Index begin, Index end) {
    for (Index row = begin * height; row < std::min(end * height, num_rows); row += height)
      RowBlock(product, row, std::min(height, num_rows - row)).Compute();
  };
  if (num_threads == 1) return compute(0, num_blocks);
  ParallelFor(num_blocks, 1, compute);
}

}  // namespace jebena
