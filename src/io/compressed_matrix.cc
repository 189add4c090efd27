#include "io/compressed_matrix.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

#include "base/error.h"
#include "io/kaldi_encoding.h"

// The order and precision of the arithmetic are part of the format: results match Kaldi's to the
// bit. The build turns fused multiply-add off for this file.

namespace jebena {
namespace {

using Header = CompressedMatrix::Header;
using Knots = std::array<std::uint16_t, 4>;
using KnotValues = std::array<float, 4>;

constexpr std::array<std::string_view, 3> kTags = {"CM", "CM2", "CM3"};  // In Format's order.
constexpr std::array<int, 4> kKnotBytes = {0, 64, 192, 255};
constexpr int kMaxShort = 65535, kMaxByte = 255;

int Quantize(const Header &header, int top, float value) {
  const float fraction = std::clamp((value - header.min) / header.range, 0.0f, 1.0f);
  return static_cast<int>(fraction * static_cast<float>(top) + 0.499);
}

KnotValues ValuesOf(const Header &header, const Knots &knots) {
  KnotValues values{};
  for (int i = 0; i < 4; ++i)
    values[i] = header.min + header.range * (1.0f / kMaxShort) * static_cast<float>(knots[i]);
  return values;
}

Knots ChooseKnots(const Header &header, std::vector<float> column) {
  std::sort(column.begin(), column.end());
  const Index count = Size(column);
  const std::array<Index, 4> quartiles = {0, count / 4, 3 * (count / 4), count - 1};
  Knots knots{};
  for (int i = 0; i < 4; ++i) {
    const Index rank = count < 5 ? i : quartiles[i];
    const int knot = rank < count ? Quantize(header, kMaxShort, column[rank]) : 0;
    knots[i] = std::clamp(knot, i == 0 ? 0 : knots[i - 1] + 1, kMaxShort - 3 + i);
  }
  return knots;
}

char EncodeByte(const KnotValues &knots, float value) {
  const int piece = static_cast<int>(value >= knots[1]) + static_cast<int>(value >= knots[2]);
  const float fraction = (value - knots[piece]) / (knots[piece + 1] - knots[piece]);
  const auto width = static_cast<float>(kKnotBytes[piece + 1] - kKnotBytes[piece]);
  // fmax also takes care of the NaN from two knots that round to the same float.
  const double step = std::fmin(std::fmax(fraction * width + 0.5, 0.0), width);
  return static_cast<char>(kKnotBytes[piece] + static_cast<int>(step));
}

// What each byte stands for. Filling the table vectorises, and so pays even for a short column.
void DecodeAllBytes(const KnotValues &knots, float *values) {
  for (int piece = 0; piece < 3; ++piece) {
    const int base = kKnotBytes[piece], last = kKnotBytes[piece + 1];
    const float knot = knots[piece], height = knots[piece + 1] - knot;
    const double inverse_width = 1.0 / (last - base);
#pragma omp simd
    for (int byte = piece == 0 ? 0 : base + 1; byte <= last; ++byte) {
      const float rise = height * static_cast<float>(byte - base);
      values[byte] = static_cast<float>(knot + rise * inverse_width);
    }
  }
}

Header ChooseHeader(const Matrix &matrix, int method) {
  const std::vector<float> &values = matrix.Values();
  const auto [lowest, highest] = std::minmax_element(values.begin(), values.end());
  const float min = *lowest;
  const float max = *highest > min ? *highest : static_cast<float>(min + (1.0 + std::abs(min)));
  const auto is_finite = [](float value) { return std::isfinite(value); };
  if (!std::all_of(values.begin(), values.end(), is_finite) || !is_finite(max - min))
    JEBENA_ERROR << "A matrix with infinite or NaN values cannot be compressed.";

  const int num_rows = StoredDimension(matrix.NumRows()),
            num_cols = StoredDimension(matrix.NumCols());
  if (method == 4) return {-32768, kMaxShort, num_rows, num_cols};
  if (method == 6) return {0, kMaxByte, num_rows, num_cols};
  if (method == 7) return {0, 1, num_rows, num_cols};
  return {min, max - min, num_rows, num_cols};
}

template <class Level>
void CompressUniformly(const Matrix &matrix, const Header &header, std::string *payload) {
  for (const float value : matrix.Values()) {
    const auto level =
        static_cast<Level>(Quantize(header, std::numeric_limits<Level>::max(), value));
    AppendBytes(&level, 1, payload);
  }
}

template <class Level>
void DecompressUniformly(const std::string &payload, const Header &header, Matrix *matrix) {
  const auto step = static_cast<float>(header.range * (1.0 / std::numeric_limits<Level>::max()));
  for (Index i = 0; i < matrix->NumElements(); ++i) {
    Level level = 0;
    std::memcpy(&level, &payload[i * sizeof(Level)], sizeof(Level));
    matrix->Data()[i] = header.min + static_cast<float>(level) * step;
  }
}

}  // namespace

CompressedMatrix::CompressedMatrix(const Matrix &matrix, int method) {
  JEBENA_CHECK(method >= 1 && method <= kNumMethods);
  if (matrix.NumElements() == 0) return;
  header_ = ChooseHeader(matrix, method);
  if (method == 2 || (method == 1 && matrix.NumRows() > 8)) {
    CompressColumns(matrix);
  } else if (method <= 4) {
    format_ = Format::kTwoBytes;
    CompressUniformly<std::uint16_t>(matrix, header_, &payload_);
  } else {
    format_ = Format::kOneByte;
    CompressUniformly<std::uint8_t>(matrix, header_, &payload_);
  }
}

CompressedMatrix::CompressedMatrix(Format format, const Header &header, std::string payload)
    : format_(format), header_(header), payload_(std::move(payload)) {
  JEBENA_CHECK_EQ(Size(payload_), PayloadSize(format, header.num_rows, header.num_cols));
}

std::optional<CompressedMatrix::Format> CompressedMatrix::FormatOfTag(std::string_view tag) {
  const Index i = std::find(kTags.begin(), kTags.end(), tag) - kTags.begin();
  return i < Size(kTags) ? std::optional(static_cast<Format>(i)) : std::nullopt;
}

Index CompressedMatrix::PayloadSize(Format format, Index num_rows, Index num_cols) {
  if (format == Format::kColumnKnots) return (Index{sizeof(Knots)} + num_rows) * num_cols;
  return num_rows * num_cols * (format == Format::kTwoBytes ? 2 : 1);
}

void CompressedMatrix::CompressColumns(const Matrix &matrix) {
  std::string bytes;
  std::vector<float> column(matrix.NumRows());
  for (Index col = 0; col < matrix.NumCols(); ++col) {
    for (Index row = 0; row < matrix.NumRows(); ++row) column[row] = matrix(row, col);
    const Knots knots = ChooseKnots(header_, column);
    AppendBytes(&knots, 1, &payload_);
    const KnotValues values = ValuesOf(header_, knots);
    for (const float value : column) bytes += EncodeByte(values, value);
  }
  payload_ += bytes;
}

void CompressedMatrix::DecompressColumns(Matrix *matrix) const {
  constexpr Index kWidth = 16;  // Columns that are written together, as a line of the cache.
  const Index num_rows = matrix->NumRows(), num_cols = matrix->NumCols();
  const auto *bytes =
      reinterpret_cast<const unsigned char *>(payload_.data()) + num_cols * sizeof(Knots);
  float values[kWidth][kMaxByte + 1];
  for (Index first = 0; first < num_cols && num_rows > 0; first += kWidth) {
    const Index width = std::min(kWidth, num_cols - first);
    for (Index i = 0; i < width; ++i) {
      Knots knots{};
      std::memcpy(knots.data(), &payload_[(first + i) * sizeof(Knots)], sizeof(Knots));
      DecodeAllBytes(ValuesOf(header_, knots), values[i]);
    }
    for (Index row = 0; row < num_rows; ++row) {
      float *out = matrix->Row(row) + first;
      const unsigned char *in = bytes + first * num_rows + row;
#pragma GCC unroll 4
      for (Index i = 0; i < width; ++i) out[i] = values[i][in[i * num_rows]];
    }
  }
}

Matrix CompressedMatrix::Decompress() const {
  Matrix matrix(header_.num_rows, header_.num_cols);
  if (format_ == Format::kColumnKnots) {
    DecompressColumns(&matrix);
  } else if (format_ == Format::kTwoBytes) {
    DecompressUniformly<std::uint16_t>(payload_, header_, &matrix);
  } else {
    DecompressUniformly<std::uint8_t>(payload_, header_, &matrix);
  }
  return matrix;
}

void CompressedMatrix::AppendTo(std::string *bytes) const {
  bytes->append(kTags[static_cast<int>(format_)]).push_back(' ');
  AppendBytes(&header_, 1, bytes);
  bytes->append(payload_);
}

}  // namespace jebena
