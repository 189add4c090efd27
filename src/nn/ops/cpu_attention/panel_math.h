#pragma once

#include "base/index.h"

// The arithmetic of attention on a CPU. A *panel* is a matrix with a column for each of 16
// consecutive queries, and a row for each key, offset or channel. With queries in the lanes, the
// vectors are full however narrow a head is, a softmax needs no sum across lanes, and a query's
// bits do not depend on its neighbours.

namespace jebena {

constexpr Index kPanelQueries = 16;
// Loops work in whole tiles. Where a function says so, it touches up to this many rows beyond the
// ends of a matrix, whose values reach no result.
constexpr Index kSpareRows = 32;

struct FloatRows {
  float *data = nullptr;
  Index stride = 0;

  float *Row(Index row) const { return data + row * stride; }
  FloatRows From(Index row, Index col = 0) const { return {Row(row) + col, stride}; }
};

// to(i, c) = (from(i, c) + bias(c)) scales(i). Either of the last two may be null.
void CopyScaledRows(FloatRows from, Index count, Index width, FloatRows to,
                    const float *scales = nullptr, const float *bias = nullptr);
// sums(i) += a(i).b(i)
void AddRowProducts(FloatRows a, FloatRows b, Index count, Index width, float *sums);

// panel(c, q) = rows(q, c)
void RowsToPanel(FloatRows rows, Index width, float *panel);
// rows(q, c) = panel(c, q) scales(q), for q < count. With `scales`, the panel is changed.
void PanelToRows(float *panel, Index width, const float *scales, Index count, FloatRows rows);

// Products with a panel. `keys` is [count, width], `by_key` a panel of `count` rows, and
// `by_channel` one of `width` rows.
struct HeadProduct {
  FloatRows keys;
  Index count, width;

  // by_key (+)= keys by_channel. Spare rows: of keys and by_key. Meanwhile it fetches `upcoming`, a
  // panel like by_key, if there is one.
  void Scores(const float *by_channel, bool accumulate, float *by_key,
              const float *upcoming = nullptr) const;
  // by_key = weights (keys by_channel - means), element by element: the gradient of a softmax.
  // Spare rows: of keys, weights and by_key.
  void ScoreGradients(const float *by_channel, const float *means, const float *weights,
                      float *by_key) const;
  // by_channel = keys' by_key. Spare rows: of keys and by_channel.
  void WeightedSums(const float *by_key, float *by_channel) const;
};

// Sums over panels of by_key queries, where `queries` is [16, width]: a row for each key. Here the
// channels must be in the lanes. A width such as 4 or 12 would leave half a vector empty, so there
// each channel takes two lanes, for even and odd queries, which are added at the end.
class KeySums {
 public:
  // `memory` has NumFloats.
  KeySums(float *memory, Index width);
  static Index NumFloats(Index num_keys, Index max_width);

  void Clear(Index num_keys) const;
  // Rows of `queries` are padded to 16 channels.
  void Add(Index first_key, Index count, const float *by_key, FloatRows queries) const;
  void CopyTo(Index first_key, Index count, FloatRows rows) const;

 private:
  Index width_;
  bool is_paired_;
  FloatRows sums_;
};

// From a row for each offset to a row for each key: by_key(j, q) = by_offset(j + 15 - q, q), for
// j < count. Spare rows: of both.
void OffsetsToKeys(const float *by_offset, Index count, float *by_key);
// The reverse, with zeros where no key has the offset. Spare rows: of both.
void KeysToOffsets(float *by_key, Index count, float *by_offset);

// A softmax down each column, whose division is left to its user: the weights are
// powers(j, q) scales(q). `powers` may be `scores`.
void PanelSoftmax(const float *scores, Index count, float *powers, float *scales);

}  // namespace jebena
