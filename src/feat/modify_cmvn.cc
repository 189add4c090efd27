#include "feat/modify_cmvn.h"

#include "base/counted.h"
#include "base/option_set.h"
#include "io/table.h"

namespace jebena {
namespace {

std::vector<Index> ParseFakeDims(const std::string &text) {
  std::vector<Index> columns;
  for (const std::string &field : Split(text, ':')) {
    columns.push_back(ParseNumber<Index>(field).value_or(-1));
    if (columns.back() < 0)
      JEBENA_ERROR << "The fake dimensions must be columns from 0, such as 13:14:15, but are "
                   << Quoted(text) << ".";
  }
  return columns;
}

// [2, dim]
DoubleMatrix MeansAndVariances(const DoubleMatrix &stats) {
  const Index dim = stats.NumCols() - 1;
  DoubleMatrix moments(2, dim);
  for (Index c = 0; c < dim; ++c) {
    const double mean = moments(0, c) = stats(0, c) / stats(0, dim);
    moments(1, c) = stats(1, c) / stats(0, dim) - mean * mean;
  }
  return moments;
}

}  // namespace

void ModifyCmvnOptions::Register(OptionSet *options) {
  options->Register("convert-to-mean-and-var", &gives_moments,
                    "Write a row of means and a row of variances, in place of the sums");
}

void ModifyCmvnTable(const ModifyCmvnOptions &options, const std::string &rspecifier,
                     const std::string &wspecifier) {
  const std::vector<Index> fake_columns = ParseFakeDims(options.fake_dims);
  TableReader<DoubleMatrix> reader(rspecifier);
  TableWriter<DoubleMatrix> writer(wspecifier);
  Index num_written = 0;
  for (auto &[key, stats] : reader) {
    const Index dim = stats.NumCols() - 1;
    if (stats.NumRows() != 2 || dim < 1)
      JEBENA_ERROR << "The matrix " << Quoted(key) << " is " << stats.NumRows() << " x "
                   << stats.NumCols() << ", so it is not statistics from compute-cmvn-stats.";
    const double count = stats(0, dim);
    for (const Index c : fake_columns) {
      if (c >= dim)
        JEBENA_ERROR << "The fake dimensions include " << c << ", but the last column of "
                     << Quoted(key) << " is " << dim - 1 << ".";
      stats(0, c) = 0;
      stats(1, c) = count;
    }
    if (options.gives_moments && count <= 0) {
      JEBENA_WARN << "Skipping " << key << ": its statistics count no frames.";
      continue;
    }
    writer.Write(key, options.gives_moments ? MeansAndVariances(stats) : stats);
    ++num_written;
  }
  if (num_written == 0) JEBENA_ERROR << rspecifier << " has no statistics.";
  writer.Close();
  JEBENA_LOG << "Wrote " << Counted(num_written, "set") << " of statistics.";
}

}  // namespace jebena
