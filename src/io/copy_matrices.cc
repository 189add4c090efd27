#include "io/copy_matrices.h"

#include <algorithm>
#include <cmath>

#include "base/option_set.h"
#include "io/specifier.h"
#include "io/table.h"

namespace jebena {
namespace {

void SoftmaxInPlace(float *begin, float *end) {
  if (begin == end) return;
  const float largest = *std::max_element(begin, end);
  double sum = 0;
  for (float *x = begin; x != end; ++x) sum += *x = std::exp(*x - largest);
  for (float *x = begin; x != end; ++x) *x = static_cast<float>(*x / sum);
}

// `name` is for messages.
void ChangeValues(const CopyMatrixOptions &options, const std::string &name, Matrix *matrix) {
  constexpr float kLogFloor = 1e-20f;  // Kaldi's.
  float *const begin = matrix->Data(), *const end = begin + matrix->NumElements();
  for (float *x = begin; x != end; ++x) {
    *x *= options.scale;
    if (options.takes_log) *x = std::log(std::max(*x, kLogFloor));
    if (options.takes_exp) *x = std::exp(*x);
  }
  for (Index row = 0; options.takes_softmax && row < matrix->NumRows(); ++row)
    SoftmaxInPlace(matrix->Row(row), matrix->Row(row) + matrix->NumCols());
  for (float *x = begin; options.power != 1 && x != end; ++x) {
    if (*x < 0 && options.power != std::floor(options.power))
      JEBENA_ERROR << name << " has the value " << *x << ", which has no power " << options.power
                   << ".";
    *x = std::pow(*x, options.power);
  }
}

}  // namespace

void CopyMatrixOptions::Register(OptionSet *options) {
  options->Register("binary", &binary, "Write a single file in binary (tables take ark,t:)");
  options->Register("scale", &scale, "Multiply each value by this, first of all");
  options->Register("apply-log", &takes_log,
                    "Take the logarithm of each value, or of 1e-20 if more");
  options->Register("apply-exp", &takes_exp, "Take the exponential of each value");
  options->Register("apply-softmax-per-row", &takes_softmax, "Take the softmax of each row");
  options->Register("apply-power", &power, "Raise each value to this power, last of all");
}

void CopyMatrices(const CopyMatrixOptions &options, const std::string &from,
                  const std::string &to) {
  if (int{options.takes_log} + int{options.takes_exp} + int{options.takes_softmax} > 1)
    JEBENA_ERROR << "Give only one of --apply-log, --apply-exp and --apply-softmax-per-row.";
  if (!IsSpecifier(from) && !IsSpecifier(to)) {
    auto matrix = ReadObject<Matrix>(from);
    ChangeValues(options, from, &matrix);
    return WriteObject(to, matrix, options.binary);
  }
  TableReader<Matrix> reader(from);
  TableWriter<Matrix> writer(to);
  Index count = 0;
  for (auto &[key, matrix] : reader) {
    ChangeValues(options, "The matrix " + Quoted(key), &matrix);
    writer.Write(key, matrix);
    ++count;
  }
  if (count == 0) JEBENA_ERROR << from << " has no matrices.";
  writer.Close();
  JEBENA_LOG << "Copied " << count << (count == 1 ? " matrix." : " matrices.");
}

}  // namespace jebena
