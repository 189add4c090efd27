#include "device/matrix_kernels.h"

#include "base/error.h"
#include "device/column_sums.h"
#include "device/launch.h"

namespace jebena {
namespace kernels {

struct RoundRows {
  const float *from;
  Bfloat16 *to;
  Index num_cols, from_stride, to_stride;

  JEBENA_KERNEL(Index i) {
    lanes.Each(
        num_cols, [](float x, auto &y) { y = x; }, from + i * from_stride,
        Writes(to + i * to_stride));
  }
};

struct RoundManySpans {
  static constexpr Index kRun = 2048;
  struct Entry {
    SpanToRound span;
    Index first_task;
  };
  const Entry *entries;
  Index count;

  JEBENA_KERNEL(Index task) {
    const Entry &entry =
        entries[LastAtMost(task, count, [&](Index i) { return entries[i].first_task; })];
    const Index first = (task - entry.first_task) * kRun;
    lanes.Each(
        Min(entry.span.count - first, Index{kRun}), [](float x, float &y) { y = x; },
        entry.span.from + first, Writes(entry.span.to + first));
  }

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    traffic.BytesPerTask(kRun * (sizeof(float) + sizeof(Bfloat16)));
  }
};

template <class Element>
struct StartRows {
  Element *c;
  const float *bias;
  Index num_cols, stride;
  bool accumulate;

  JEBENA_KERNEL(Index i) {
    Element *row = c + i * stride;
    if (bias != nullptr && accumulate) {
      lanes.Each(
          num_cols, [](float b, auto &y) { y += b; }, bias, Updates(row));
    } else if (bias != nullptr) {
      lanes.Each(
          num_cols, [](float b, auto &y) { y = 0.0f + b; }, bias, Writes(row));
    } else if (!accumulate) {
      lanes.Each(
          num_cols, [](auto &y) { y = 0.0f; }, Writes(row));
    }
  }

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    traffic.Columns({c, stride}, num_cols, accumulate ? 2 : 1);
  }
};

}  // namespace kernels

void CopyRounding(Device &device, const MatrixRef &from, const MatrixRef &to) {
  JEBENA_CHECK(from.type == ElementType::kFloat32 && to.type == ElementType::kBfloat16);
  Launch(device, from.num_rows, from.num_cols,
         kernels::RoundRows{static_cast<const float *>(from.data), static_cast<Bfloat16 *>(to.data),
                            from.num_cols, from.stride, to.stride});
}

void RoundSpans(Device &device, const std::vector<SpanToRound> &spans) {
  using Kernel = kernels::RoundManySpans;
  std::vector<Kernel::Entry> entries;
  Index num_tasks = 0;
  for (const SpanToRound &span : spans) {
    entries.push_back({span, num_tasks});
    num_tasks += DivideRoundingUp(span.count, Kernel::kRun);
  }
  const DeviceArray<Kernel::Entry> table(device, entries);
  LaunchOnGpu(device, num_tasks, Kernel{table.Data(), Size(entries)});
}

void SumMatrixColumns(Device &device, const MatrixRef &matrix, float *sums) {
  const auto sum = [&](auto *values) {
    SumColumnsOnGpu(device, matrix.num_rows, matrix.num_cols,
                    kernels::MatrixTerms<std::remove_pointer_t<decltype(values)>>{
                        values, matrix.stride, matrix.num_cols},
                    sums);
  };
  if (matrix.type == ElementType::kBfloat16) return sum(static_cast<Bfloat16 *>(matrix.data));
  sum(static_cast<float *>(matrix.data));
}

void StartProduct(Device &device, const Gemm &product) {
  const MatrixRef &c = product.c;
  const auto start = [&](auto *elements) {
    Launch(device, c.num_rows, c.num_cols,
           kernels::StartRows<std::remove_pointer_t<decltype(elements)>>{
               elements, product.bias, c.num_cols, c.stride, product.accumulate});
  };
  if (c.type == ElementType::kBfloat16) return start(static_cast<Bfloat16 *>(c.data));
  start(static_cast<float *>(c.data));
}

}  // namespace jebena
