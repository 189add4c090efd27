#include "io/copy_features.h"

#include <optional>

#include "base/option_set.h"
#include "base/progress.h"
#include "io/foreign_matrix.h"
#include "io/table.h"

namespace jebena {
namespace {

Matrix &FeaturesOf(Matrix &matrix) { return matrix; }
template <class Foreign>
Matrix &FeaturesOf(Foreign &matrix) {
  return matrix.features;
}

// `Stored` is what is read, and `convert` turns its Matrix into what is written.
template <class Stored, class Convert>
void Copy(const std::string &from, const std::string &to, const CopyOptions &options,
          Convert convert) {
  if (!IsSpecifier(from) && !IsSpecifier(to)) {
    if (!options.num_frames_wspecifier.empty())
      JEBENA_ERROR << "--write-num-frames needs tables, not single files.";
    Stored stored = ReadObject<Stored>(from);
    return WriteObject(to, convert(std::move(FeaturesOf(stored))), options.binary);
  }
  TableReader<Stored> reader(from);
  TableWriter<decltype(convert(Matrix()))> writer(to);
  std::optional<TableWriter<int>> lengths;
  if (!options.num_frames_wspecifier.empty()) lengths.emplace(options.num_frames_wspecifier);

  Progress progress("Copied");
  bool is_empty = true;
  for (auto &[utterance, stored] : reader) {
    Matrix &features = FeaturesOf(stored);
    if (lengths) lengths->Write(utterance, static_cast<int>(features.NumRows()));
    writer.Write(utterance, convert(std::move(features)));
    progress.Advance();
    is_empty = false;
  }
  if (is_empty) JEBENA_ERROR << from << " has no utterances.";
  writer.Finish();
  if (lengths) lengths->Close();
  writer.Close();
}

template <class Stored>
void CopyFrom(const std::string &from, const std::string &to, const CopyOptions &options) {
  if (options.compress) {
    Copy<Stored>(from, to, options,
                 [&](const Matrix &matrix) { return CompressedMatrix(matrix, options.method); });
  } else {
    Copy<Stored>(from, to, options, [](Matrix matrix) { return matrix; });
  }
}

}  // namespace

void CopyOptions::Register(OptionSet *options) {
  options->Register("compress", &compress, "Write lossy matrices, about a quarter of the size");
  options->Register("compression-method", &method,
                    "1: as 2 for over 8 rows, else as 3. 2: a byte, scaled by column. 3: two "
                    "bytes. 4: 16-bit integers. 5: a byte. 6: integers 0..255. 7: a byte for 0..1");
  options->Register("binary", &binary, "Write a single file in binary (tables take ark,t:)");
  options->Register("htk-in", &htk_in, "Read HTK's feature files");
  options->Register("sphinx-in", &sphinx_in, "Read Sphinx's feature files, of 13 columns");
  options->Register("write-num-frames", &num_frames_wspecifier,
                    "A wspecifier for each utterance's length, such as ark,t:utt2num_frames");
}

void CopyFeatures(const CopyOptions &options, const std::string &from, const std::string &to) {
  if (options.method < 1 || options.method > CompressedMatrix::kNumMethods)
    JEBENA_ERROR << "--compression-method must be from 1 to " << CompressedMatrix::kNumMethods
                 << ", but is " << options.method << ".";
  if (options.htk_in && options.sphinx_in)
    JEBENA_ERROR << "Give --htk-in or --sphinx-in, not both.";
  if (options.htk_in) return CopyFrom<HtkMatrix>(from, to, options);
  if (options.sphinx_in) return CopyFrom<SphinxMatrix>(from, to, options);
  CopyFrom<Matrix>(from, to, options);
}

}  // namespace jebena
