#include "feat/cmvn_table.h"

#include <algorithm>
#include <map>
#include <optional>

#include "base/option_set.h"
#include "io/table_lookup.h"

namespace jebena {
namespace {

// Adds utterances to statistics, with their weights, and counts those used.
class Accumulator {
 public:
  explicit Accumulator(const std::string &weights_rspecifier) {
    if (!weights_rspecifier.empty()) weights_.emplace(weights_rspecifier);
  }

  // False, after a warning, if the utterance is left out. `features` is null if it has none.
  bool Add(const std::string &utterance, const Matrix *features, DoubleMatrix *stats) {
    const std::vector<float> *weights = weights_ ? weights_->Find(utterance) : nullptr;
    if (features == nullptr) return Skip(utterance, "it has no features");
    if (weights_ && weights == nullptr) return Skip(utterance, "--weights lacks it");
    if (weights != nullptr && Size(*weights) != features->NumRows())
      return Skip(utterance, "it has " + NumberToText(features->NumRows()) + " frames, but " +
                                 NumberToText(Size(*weights)) + " weights");
    try {
      AccumulateCmvnStats(*features, weights, stats);
    } catch (const Error &error) {
      JEBENA_ERROR << "Utterance " << Quoted(utterance) << ": " << error.what();
    }
    ++num_used_;
    return true;
  }

  // Throws if no utterance was used.
  void Report(const std::string &rspecifier) const {
    if (num_used_ == 0) JEBENA_ERROR << rspecifier << " has no utterance that can be used.";
    JEBENA_LOG << "Summed " << num_used_ << " utterances, and skipped " << num_skipped_ << ".";
  }

 private:
  bool Skip(const std::string &utterance, const std::string &reason) {
    JEBENA_WARN << "Skipping utterance " << utterance << ": " << reason << ".";
    ++num_skipped_;
    return false;
  }

  std::optional<TableLookup<std::vector<float>>> weights_;
  Index num_used_ = 0, num_skipped_ = 0;
};

void WriteBySpeaker(const std::string &spk2utt, const std::string &rspecifier,
                    Accumulator *accumulator, TableWriter<DoubleMatrix> *output) {
  TableLookup<Matrix> features(rspecifier);
  for (const auto &[speaker, utterances] : TableReader<Tokens>(spk2utt)) {
    DoubleMatrix stats;
    for (const std::string &utterance : utterances)
      accumulator->Add(utterance, features.Find(utterance), &stats);
    if (stats.NumRows() > 0) {
      output->Write(speaker, stats);
    } else {
      JEBENA_WARN << "Speaker " << speaker << " gets no statistics.";
    }
  }
}

class StatsSource {
 public:
  StatsSource(const std::string &name, const std::string &utt2spk) {
    if (!IsSpecifier(name)) {
      if (!utt2spk.empty())
        JEBENA_ERROR << "--utt2spk needs a table of statistics, such as ark:" << name << ".";
      global_ = ReadObject<DoubleMatrix>(name);
      return;
    }
    table_.emplace(name);
    if (!utt2spk.empty()) speakers_ = ReadWordTable(utt2spk);
  }

  // Null if the utterance has none.
  const DoubleMatrix *Find(const std::string &utterance) {
    if (!table_) return &global_;
    if (!speakers_) return table_->Find(utterance);
    const auto speaker = speakers_->find(utterance);
    return speaker == speakers_->end() ? nullptr : table_->Find(speaker->second);
  }

 private:
  DoubleMatrix global_;
  std::optional<TableLookup<DoubleMatrix>> table_;
  std::optional<std::map<std::string, std::string>> speakers_;
};

}  // namespace

void CmvnStatsOptions::Register(OptionSet *options) {
  options->Register("spk2utt", &spk2utt, "An rspecifier of each speaker's utterances");
  options->Register("weights", &weights, "An rspecifier of vectors that weight the frames");
  options->Register("binary", &binary, "Write a single file in binary (tables take ark,t:)");
}

void ComputeCmvnTable(const CmvnStatsOptions &options, const std::string &rspecifier,
                      const std::string &destination) {
  Accumulator accumulator(options.weights);
  if (!IsSpecifier(destination)) {
    if (!options.spk2utt.empty())
      JEBENA_ERROR << "--spk2utt needs a table to write, such as ark:" << destination << ".";
    DoubleMatrix stats;
    for (const auto &[utterance, features] : TableReader<Matrix>(rspecifier))
      accumulator.Add(utterance, &features, &stats);
    accumulator.Report(rspecifier);
    Matrix rounded(stats.NumRows(), stats.NumCols());  // Kaldi stores these in float32.
    std::copy_n(stats.Data(), stats.NumElements(), rounded.Data());
    return WriteObject(destination, rounded, options.binary);
  }
  TableWriter<DoubleMatrix> output(destination);
  if (options.spk2utt.empty()) {
    for (const auto &[utterance, features] : TableReader<Matrix>(rspecifier)) {
      DoubleMatrix stats;
      if (accumulator.Add(utterance, &features, &stats)) output.Write(utterance, stats);
    }
  } else {
    WriteBySpeaker(options.spk2utt, rspecifier, &accumulator, &output);
  }
  accumulator.Report(options.spk2utt.empty() ? rspecifier : options.spk2utt);
  output.Close();
}

void ApplyCmvnToTable(const CmvnOptions &options, const std::string &utt2spk,
                      const std::string &stats_name, const std::string &rspecifier,
                      const std::string &wspecifier) {
  options.Check();

  std::optional<StatsSource> source;
  if (options.norm_means) source.emplace(stats_name, utt2spk);
  TableReader<Matrix> input(rspecifier);
  TableWriter<Matrix> output(wspecifier);
  Index num_written = 0, num_skipped = 0;
  for (auto &[utterance, features] : input) {
    const DoubleMatrix *stats = source ? source->Find(utterance) : nullptr;
    if (source && stats == nullptr) {
      JEBENA_WARN << "Skipping utterance " << utterance << ": it has no statistics.";
      ++num_skipped;
      continue;
    }
    try {
      if (stats != nullptr) ApplyCmvn(options, *stats, &features);
    } catch (const Error &) {
      RethrowNaming(stats_name);
    }
    output.Write(utterance, features);
    ++num_written;
  }
  if (num_written == 0)
    JEBENA_ERROR << rspecifier << " has no utterance with statistics in " << stats_name << "."
                 << (num_skipped > 0 && utt2spk.empty() ? " Those of speakers need --utt2spk."
                                                        : "");
  output.Close();
  JEBENA_LOG << "Wrote " << num_written << " utterances, and skipped "
             << num_skipped + input.NumSkipped() << ".";
}

}  // namespace jebena
