#include "feat/moments.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace jebena {

Moments::Moments(const Matrix &features) : num_frames_(features.NumRows()) {
  if (num_frames_ == 0) return;
  sums_.resize(features.NumCols());
  squares_.resize(features.NumCols());
  const Index dim = features.NumCols();
  double *sums = sums_.data(), *squares = squares_.data();
  for (Index t = 0; t < num_frames_; ++t) {
    const float *frame = features.Row(t);
#pragma omp simd
    for (Index c = 0; c < dim; ++c) {
      const double value = frame[c];
      sums[c] += value;
      squares[c] += value * value;
    }
  }
}

void Moments::Add(const Moments &other) {
  if (other.num_frames_ == 0) return;
  if (num_frames_ == 0) {
    *this = other;
    return;
  }
  JEBENA_CHECK_EQ(sums_.size(), other.sums_.size());
  num_frames_ += other.num_frames_;
  for (Index c = 0; c < Size(sums_); ++c) {
    sums_[c] += other.sums_[c];
    squares_[c] += other.squares_[c];
  }
}

std::vector<float> Moments::Mean() const {
  std::vector<float> mean(sums_.size());
  for (Index c = 0; c < Size(mean); ++c)
    mean[c] = static_cast<float>(sums_[c] / static_cast<double>(num_frames_));
  return mean;
}

std::vector<float> Moments::Deviation() const {
  const auto count = static_cast<double>(num_frames_);
  std::vector<float> deviation(sums_.size());
  for (Index c = 0; c < Size(deviation); ++c) {
    const double mean = sums_[c] / count;
    deviation[c] = static_cast<float>(std::sqrt(std::max(squares_[c] / count - mean * mean, 0.0)));
  }
  return deviation;
}

void SubtractFromRows(const std::vector<float> &row, Matrix *features) {
  if (features->NumRows() == 0) return;
  JEBENA_CHECK_EQ(Size(row), features->NumCols());
  const Index dim = Size(row);
  const float *offsets = row.data();
  for (Index t = 0; t < features->NumRows(); ++t) {
    float *frame = features->Row(t);
#pragma omp simd
    for (Index c = 0; c < dim; ++c) frame[c] -= offsets[c];
  }
}

}  // namespace jebena
