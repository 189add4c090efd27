#include "nn/ops/attention_weights.h"

#include "device/launch.h"
#include "device/profile.h"
#include "nn/ops/cpu_attention/stored_weights.h"
#include "nn/ops/position_products.h"
#include "nn/ops/row_sums.h"
#include "tensor/tape.h"

namespace jebena {
namespace kernels {

// e(r) = cos and sin of the multiples of atan(2 pi g / dim), with
// g = sign(r) sqrt(dim) ln(1 + |r| / sqrt(dim)); the last entry is 1.
struct EncodeOffset {
  float *table;
  Index dim, first_offset;
  RandomKey key;
  float dropout;

  JEBENA_KERNEL(Index row) {
    const Index offset = first_offset + row;
    const double r = static_cast<double>(offset), root = sqrt(static_cast<double>(dim));
    const double tangent = 6.283185307179586 / root * copysign(log1p(fabs(r) / root), r);
    const double cosine = 1 / sqrt(1 + tangent * tangent), sine = tangent * cosine;
    float *entries = table + row * dim;
    lanes.Once([&] {
      double x = 1, y = 0;
      for (Index m = 0; m < dim; m += 2) {
        const double turned_x = x * cosine - y * sine;
        y = x * sine + y * cosine;
        x = turned_x;
        entries[m] = static_cast<float>(x);
        entries[m + 1] = static_cast<float>(y);
      }
      entries[dim - 1] = 1;
    });
    const RandomKey own_key = key.With(offset);
    lanes.For(dim, [&](Index m) {
      entries[m] *= own_key.Uniform(m) < dropout ? 0.0f : 1 / (1 - dropout);
    });
  }
};

// The positional term of the scores. `size` is 0 where it is left out, or comes from products.
struct PositionTerm {
  View queries;        // P: [frames, heads x size].
  const float *table;  // [heads x size, num_offsets]; keys are consecutive along a row.
  Index size, num_offsets, zero_offset;
  View products;  // If not null, of PositionProducts.

  JEBENA_INLINE static Index FirstProduct(const AttentionRows::Row &row) {
    return 2 * row.offset + row.num_keys - 1 - row.position;
  }

  // Where row `channel` of the table has key 0 of the query at `position`.
  JEBENA_INLINE Index At(Index channel, Index position) const {
    return channel * num_offsets + zero_offset - position;
  }
};

// Turns Q.K into weights, in place. Padding and masked keys get weight 0.
struct ScoresToWeights {
  AttentionRows rows;
  Index num_queries;
  View scores;
  View penalties;  // If not null, receives what the backward pass adds to each score's gradient.
  PositionTerm positions;

  JEBENA_KERNEL(Index task) {
    const Index head = task / num_queries, query = task % num_queries;
    const AttentionRows::Row row = rows.At(query, head);
    auto *s = lanes.Row(scores, 0) + row.offset;
    lanes.For(row.padded_size - row.num_keys, [&](Index j) { s[row.num_keys + j] = -1e30f; });
    if (positions.products.data != nullptr) {
      const auto *term = lanes.Row(positions.products, 0) + positions.FirstProduct(row);
      lanes.For(row.num_keys, [&](Index j) { s[j] += term[j]; });
    }
    if (positions.size > 0)
      lanes.SumInto(
          row.padded_size,
          [&](auto add) {
            for (Index c = head * positions.size; c < (head + 1) * positions.size; ++c) {
              const float p = lanes.Row(positions.queries, query)[c];
              const float *r = positions.table + positions.At(c, row.position);
              add([&](Index j) { return p * r[j]; });
            }
          },
          [&](Index j, float sum) { s[j] += sum; });
    if (penalties.data != nullptr) {
      auto *penalty = lanes.Row(penalties, 0) + row.offset;
      lanes.For(row.num_keys, [&](Index j) {
        penalty[j] = fabsf(s[j]) > kLargeScore ? copysignf(kScorePenalty, s[j]) : 0.0f;
      });
    }
    if (rows.mask.size < row.num_keys) {
      const Index chunk = row.position - row.position % rows.mask.size;
      const Index end = chunk + rows.mask.size;
      lanes.For(Max(chunk - rows.mask.LeftFrames(), Index{0}), [&](Index j) { s[j] = -1e30f; });
      lanes.For(Max(row.num_keys - end, Index{0}), [&](Index j) { s[end + j] = -1e30f; });
    }
    const float largest = lanes.Largest(row.padded_size, [&](Index j) -> float { return s[j]; });
    const float scale = 1 / lanes.Sum(row.padded_size, [&](Index j) {
      const float weight = Exp(s[j] - largest);
      s[j] = weight;
      return weight;
    });
    lanes.For(row.padded_size, [&](Index j) { s[j] = s[j] * scale; });
  }

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    traffic.Passes(scores.data, 2);
    traffic.Columns(positions.queries, rows.num_heads * positions.size);
  }
};

// Turns the weights' gradient into the scores', in place, and gives the positional term its share.
struct ScoresToWeightsBackward {
  static constexpr bool kTakesBlock = true;
  AttentionRows rows;
  RowBlocks blocks;
  View weights, gradient, penalties;
  PositionTerm positions;
  View d_position_queries;
  float *d_table_partial;  // [blocks, heads x size, num_offsets]

  JEBENA_KERNEL(Index task) {
    const Index block = task / rows.num_heads, head = task % rows.num_heads;
    const Index head_size = positions.size * positions.num_offsets;
    float *d_table = d_table_partial + block * rows.num_heads * head_size;
    lanes.For(head_size, [&](Index j) { d_table[head * head_size + j] = 0; });
    for (Index query = blocks.Begin(block); query < blocks.End(block); ++query) {
      const AttentionRows::Row row = rows.At(query, head);
      const auto *a = lanes.Row(weights, 0) + row.offset;
      auto *g = lanes.Row(gradient, 0) + row.offset;
      lanes.For(row.padded_size - row.num_keys, [&](Index j) { g[row.num_keys + j] = 0.0f; });
      const float mean = lanes.Sum(row.padded_size, [&](Index j) { return a[j] * g[j]; });
      lanes.For(row.padded_size, [&](Index j) { g[j] = a[j] * (g[j] - mean); });
      if (penalties.data != nullptr)
        lanes.For(row.num_keys, [&](Index j) { g[j] += lanes.Row(penalties, 0)[row.offset + j]; });
      if (positions.products.data != nullptr) {
        auto *d_products = lanes.Row(positions.products, 0);
        lanes.For(2 * row.padded_size, [&](Index j) { d_products[2 * row.offset + j] = 0.0f; });
        d_products += positions.FirstProduct(row);
        lanes.For(row.num_keys, [&](Index j) { d_products[j] = g[j]; });
      }
      for (Index c = head * positions.size; c < (head + 1) * positions.size; ++c) {
        const float p = lanes.Row(positions.queries, query)[c];
        const Index first = positions.At(c, row.position);
        const float dp = lanes.Sum(row.padded_size, [&](Index j) {
          d_table[first + j] += g[j] * p;
          return g[j] * positions.table[first + j];
        });
        lanes.Once([&] { lanes.Row(d_position_queries, query)[c] = dp; });
      }
    }
  }

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    traffic.Passes(gradient.data, 2);
    for (const View part : {positions.queries, d_position_queries})
      traffic.Columns(part, rows.num_heads * positions.size);
  }
};

struct SpreadOverNonZero {
  AttentionRows rows, flat_rows;
  View weights, flat;

  JEBENA_KERNEL(Index query) {
    const AttentionRows::Row row = rows.At(query, 0);
    const auto *a = lanes.Row(weights, 0) + row.offset;
    auto *y = lanes.Row(flat, 0) + flat_rows.At(query, 0).offset;
    const float share =
        1 / lanes.Sum(row.padded_size, [&](Index j) { return a[j] > 0 ? 1.0f : 0.0f; });
    lanes.For(row.padded_size, [&](Index j) { y[j] = a[j] > 0 ? share : 0.0f; });
  }

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    traffic.Passes(weights.data, 1.0 / rows.num_heads);
  }
};

}  // namespace kernels

namespace {

// Q (block 0) or K (block 1) of one utterance and head, in the projection or in its gradient.
MatrixRef QueriesOrKeys(const Tensor &projection, const HeadSizes &sizes, Index block,
                        Index utterance, Index head) {
  const Index width = sizes.num_heads * sizes.query_dim;
  return HeadChannels(projection.AsMatrix().Cols(block * width, width), projection.GetLayout(),
                      sizes.num_heads, utterance, head);
}

std::vector<Gemm> QueryKeyProducts(const Tensor &projection, const Tensor &keys,
                                   const AttentionLayout &layout, const HeadSizes &sizes,
                                   const Tensor &scores) {
  std::vector<Gemm> products;
  for (Index u = 0; u < layout.Queries().NumUtterances(); ++u) {
    for (Index h = 0; h < sizes.num_heads; ++h) {
      const MatrixRef head_keys =
          keys ? HeadChannels(keys.AsMatrix(), layout.Keys(), sizes.num_heads, u, h)
               : QueriesOrKeys(projection, sizes, 1, u, h);
      products.push_back({QueriesOrKeys(projection, sizes, 0, u, h), head_keys.Transposed(),
                          layout.Head(scores, sizes.num_heads, u, h)});
    }
  }
  return products;
}

// The positional term of one call: by products where heads are wide, else within the kernels.
struct Positions {
  Positions(const Tensor &all_queries, const OffsetTable &table, const AttentionLayout &layout,
            const HeadSizes &sizes, bool may_take_products)
      : projection(all_queries),
        products{layout, sizes.num_heads, 2 * sizes.num_heads * sizes.query_dim, table.values,
                 table.zero_offset},
        dim(table.values.NumRows() / sizes.num_heads),
        takes_products(may_take_products && dim >= PositionProducts::kLeastDim) {}

  // `terms` are the products or their gradient, if it takes them.
  kernels::PositionTerm ForKernel(const Tensor &terms) const {
    return {projection.GetView(products.first_col),
            products.table.Data(),
            takes_products ? 0 : dim,
            products.table.NumCols(),
            products.zero_offset,
            terms.GetView()};
  }

  // Adds the term to the scores, and takes their softmax.
  void ScoresToWeights(const Tensor &scores, const Tensor &penalties) const {
    const Tensor terms = takes_products ? products.Compute(projection) : Tensor();
    const Index num_queries = projection.NumRows();
    Launch(projection.GetDevice(), products.num_heads * num_queries,
           2 * products.layout.MaxRowSize(),
           kernels::ScoresToWeights{products.layout.OnDevice(products.num_heads), num_queries,
                                    scores.GetView(), penalties.GetView(), ForKernel(terms)});
  }

  Tensor projection;
  PositionProducts products;
  Index dim;
  bool takes_products;
};

}  // namespace

Tensor EncodeOffsets(const AttentionLayout &layout, Index dim, const Context &context, Site site) {
  const OpScope scope("EncodeOffsets");
  JEBENA_CHECK(dim > 0 && dim % 2 == 0);
  Tensor table = Tensor::Empty(layout.Queries().GetDevice(), {layout.NumOffsets(), dim});
  Launch(table.GetDevice(), table.NumRows(), 8 * dim,
         kernels::EncodeOffset{table.Data(), dim, -layout.ZeroOffsetRow(), context.key.With(site),
                               context.Probability(0.15)});
  return table;
}

AttentionWeights ComputeAttentionWeights(const Tensor &projection, const Tensor &offsets,
                                         const Tensor &position_weight,
                                         const AttentionLayout &layout, const HeadSizes &sizes,
                                         bool penalise_large_scores, const Tensor &keys) {
  const OpScope scope("AttentionWeights");
  const Index num_heads = sizes.num_heads, num_queries = projection.NumRows();
  const Index first_position_col = 2 * num_heads * sizes.query_dim;
  JEBENA_CHECK_EQ(projection.NumCols(), first_position_col + num_heads * sizes.position_dim);
  JEBENA_CHECK(!keys || !NeedsBackward({projection.Grad(), position_weight.Grad()}));
  if (!projection.GetDevice().IsGpu())
    return ComputeWeightPanels(
        projection,
        offsets ? ProjectOffsets(offsets, layout.ZeroOffsetRow(), position_weight) : OffsetTable{},
        layout, sizes, penalise_large_scores, keys);

  const Tensor weights = layout.Allocate(num_heads);
  const Tensor penalties = penalise_large_scores ? layout.Allocate(num_heads) : Tensor();

  std::vector<Gemm> products = QueryKeyProducts(projection, keys, layout, sizes, weights);
  const Index position_dim = offsets ? sizes.position_dim : 0;
  const Tensor table = Tensor::Empty(projection.GetDevice(),
                                     {num_heads * position_dim, offsets ? offsets.NumRows() : 0});
  if (offsets)
    products.push_back(
        {position_weight.AsMatrix(), offsets.AsMatrix().Transposed(), table.AsMatrix()});
  projection.GetDevice().MultiplyAll(products);

  const Positions positions(projection, {table, layout.ZeroOffsetRow()}, layout, sizes, !keys);
  positions.ScoresToWeights(weights, penalties);

  const auto backward = [=](Tensor dy) {
    Device &device = projection.GetDevice();
    const RowBlocks blocks{num_queries, 64};
    const bool takes_products = positions.takes_products;
    const Tensor d_scores = Writable(std::move(dy));
    Tensor d_table =
        Tensor::Empty(device, {takes_products ? 0 : blocks.Count(), table.NumElements()});
    const Tensor d_terms = takes_products ? positions.products.Allocate() : Tensor();
    Tensor d_projection = offsets ? Tensor::EmptyLike(projection)
                                  : Tensor::Zeros(device, projection.GetShape(), projection.Type(),
                                                  projection.GetLayout());
    Launch(device, blocks.Count() * num_heads, blocks.block_size * layout.MaxRowSize(),
           kernels::ScoresToWeightsBackward{
               layout.OnDevice(num_heads), blocks, weights.GetView(), d_scores.GetView(),
               penalties.GetView(), positions.ForKernel(d_terms),
               d_projection.GetView(first_position_col), d_table.Data()});
    d_table = takes_products ? positions.products.Backward(projection, d_terms, d_projection)
                             : SumRows(d_table, table.GetShape());
    if (offsets && position_weight.Grad())
      position_weight.Grad().AddProduct(d_table.AsMatrix(), offsets.AsMatrix());

    std::vector<Gemm> gradients;
    for (Index u = 0; u < layout.Queries().NumUtterances(); ++u) {
      for (Index h = 0; h < num_heads; ++h) {
        const MatrixRef ds = layout.Head(d_scores, num_heads, u, h);
        gradients.push_back({ds, QueriesOrKeys(projection, sizes, 1, u, h),
                             QueriesOrKeys(d_projection, sizes, 0, u, h)});
        gradients.push_back({ds.Transposed(), QueriesOrKeys(projection, sizes, 0, u, h),
                             QueriesOrKeys(d_projection, sizes, 1, u, h)});
      }
    }
    device.MultiplyAll(gradients);
    projection.Grad().Add(std::move(d_projection));
  };
  return {WithBackward(weights, {projection.Grad(), position_weight.Grad()}, backward), layout,
          num_heads};
}

AttentionWeights ComputeAttentionWeights(const Tensor &projection, const OffsetTable &table,
                                         const AttentionLayout &layout, const HeadSizes &sizes,
                                         const Tensor &keys) {
  const OpScope scope("AttentionWeights");
  if (!projection.GetDevice().IsGpu())
    return ComputeWeightPanels(projection, table, layout, sizes, /*penalise_large_scores=*/false,
                               keys);
  JEBENA_CHECK(!NeedsBackward({projection.Grad()}) && table.zero_offset >= layout.ZeroOffsetRow() &&
               table.values.NumCols() >= table.zero_offset + layout.MaxRowSize());
  const Tensor weights = layout.Allocate(sizes.num_heads);
  projection.GetDevice().MultiplyAll(QueryKeyProducts(projection, keys, layout, sizes, weights));
  Positions(projection, table, layout, sizes, !keys).ScoresToWeights(weights, {});
  return {weights, layout, sizes.num_heads};
}

AttentionWeights FlattenFirstHead(const AttentionWeights &weights) {
  const OpScope scope("AttentionWeights");
  if (!weights.values.GetDevice().IsGpu()) return FlattenWeightPanels(weights);
  const AttentionLayout &layout = weights.layout;
  const Tensor flat = layout.Allocate(1);
  Launch(flat.GetDevice(), layout.Queries().NumFrames(), layout.MaxRowSize(),
         kernels::SpreadOverNonZero{layout.OnDevice(weights.num_heads), layout.OnDevice(1),
                                    weights.values.GetView(), flat.GetView()});
  return {flat, layout, 1};
}

}  // namespace jebena
