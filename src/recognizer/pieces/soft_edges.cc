#include "recognizer/pieces/soft_edges.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "base/random.h"

namespace jebena {
namespace {

float SumOfRows(const Matrix &features, Index begin, Index end) {
  return std::accumulate(features.Row(begin), features.Row(end), 0.0f);
}

// The quietest twentieth. Digital silence is no sound of the room, and comes last.
std::vector<Index> RowsOfRoomTone(const Matrix &features) {
  std::vector<std::tuple<bool, float, Index>> levels;
  for (Index t = 0; t < features.NumRows(); ++t)
    levels.emplace_back(RepeatsNeighbour(features, t), SumOfRows(features, t, t + 1), t);
  std::sort(levels.begin(), levels.end());
  std::vector<Index> rows(DivideRoundingUp(Size(levels), 20));
  for (Index i = 0; i < Size(rows); ++i) rows[i] = std::get<Index>(levels[i]);
  return rows;
}

}  // namespace

Matrix WithSoftEdges(const Matrix &features, Span rows, Index num_added, Index num_fading) {
  const Index dim = features.NumCols();
  Matrix result(rows.Length() + 2 * num_added, dim);
  std::copy(features.Row(rows.begin), features.Row(rows.end), result.Row(num_added));
  if (num_added == 0) return result;
  const std::vector<Index> room_tone = RowsOfRoomTone(features);
  num_fading = std::min(num_fading, rows.Length());
  const auto fill = [&](Index row, Index distance, Index mirrored) {
    const float *tone = features.Row(room_tone[RandomKey().Below(Size(room_tone), row)]);
    const float *image = distance < num_fading ? features.Row(mirrored) : tone;
    const float share = 1 - static_cast<float>(distance + 1) / static_cast<float>(num_fading + 1);
    for (Index c = 0; c < dim; ++c) result(row, c) = tone[c] + share * (image[c] - tone[c]);
  };
  for (Index i = 0; i < num_added; ++i) {
    fill(num_added - 1 - i, i, rows.begin + i);
    fill(num_added + rows.Length() + i, i, rows.end - 1 - i);
  }
  return result;
}

Index QuietestRow(const Matrix &features, Span rows) {
  constexpr Index kReach = 5;
  std::pair<float, Index> best{HUGE_VALF, (rows.begin + rows.end) / 2};
  for (Index t = std::max(rows.begin, kReach); t < std::min(rows.end, features.NumRows() - kReach);
       ++t)
    best = std::min(best, {SumOfRows(features, t - kReach, t + kReach), t});
  return best.second;
}

}  // namespace jebena
