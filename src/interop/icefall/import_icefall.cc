#include "interop/icefall/import_icefall.h"

#include <cmath>
#include <filesystem>
#include <limits>
#include <set>

#include "base/option_range.h"
#include "base/option_set.h"
#include "base/strings.h"
#include "interop/icefall/icefall_architecture.h"
#include "io/codec.h"
#include "search/second_blank.h"
#include "text/characters.h"

namespace jebena {
namespace {

// The imported weights are a weighted sum over files.
struct Term {
  std::string path;
  double weight;
};

std::string FileName(const std::string &path) { return std::filesystem::path(path).filename(); }

template <class Action>
auto NamingErrors(const std::string &path, const Action &action) {
  try {
    return action();
  } catch (const Error &) {
    RethrowNaming(path);
  }
}

// The file of the epoch `count` before that of `path`.
std::string EarlierEpoch(const std::string &path, Index count) {
  constexpr std::string_view kPrefix = "epoch-", kSuffix = ".pt";
  const std::string name = FileName(path);
  std::optional<Index> epoch;
  if (StartsWith(name, kPrefix) && EndsWith(name, kSuffix))
    epoch = ParseNumber<Index>(
        name.substr(kPrefix.size(), name.size() - kPrefix.size() - kSuffix.size()));
  if (!epoch) JEBENA_ERROR << "--avg needs a checkpoint named epoch-N.pt, not " << path << ".";
  if (*epoch <= count)
    JEBENA_ERROR << "--avg reaches " << count << " epochs back from " << path
                 << ", but epochs count from 1. Lower it.";
  std::string earlier =
      std::filesystem::path(path).replace_filename("epoch-" + NumberToText(*epoch - count) + ".pt");
  if (!FileExists(earlier)) JEBENA_ERROR << "--avg needs " << earlier << ", which is missing.";
  return earlier;
}

// How many batches `model_avg` covers. It takes a snapshot every average_period of them.
Index NumAveragedBatches(const std::string &path) {
  return NamingErrors(path, [&] {
    const IcefallCheckpoint checkpoint(path, "model_avg");
    const Index batches = checkpoint.Option("batch_idx_train").value_or(-1);
    const Index period = checkpoint.Option("average_period").value_or(0);
    if (batches < 0 || period < 1)
      JEBENA_ERROR << "It lacks the batch_idx_train and average_period that --avg needs.";
    return batches - batches % period;
  });
}

// The checkpoint itself comes first.
std::vector<Term> PlanAverage(const std::string &path, const IcefallImportOptions &options) {
  const Index count = options.num_averaged;
  if (count == 0) return {{path, 1}};
  if (options.weights == "model") {
    std::vector<Term> terms(count, {path, 1 / static_cast<double>(count)});
    for (Index back = count - 1; back > 0; --back) terms[back].path = EarlierEpoch(path, back);
    return terms;
  }
  // The mean of the snapshots between two running means: (b2 A2 - b1 A1) / (b2 - b1).
  const std::string start = EarlierEpoch(path, count);
  const Index b2 = NumAveragedBatches(path), b1 = NumAveragedBatches(start);
  if (b2 <= b1)
    JEBENA_ERROR << "The model_avg of " << path << " covers " << b2 << " batches, and that of "
                 << start << " covers " << b1 << ", so there is nothing between them to average.";
  const auto span = static_cast<double>(b2 - b1);
  return {{path, static_cast<double>(b2) / span}, {start, -static_cast<double>(b1) / span}};
}

// A tensor that we leave unused would mean a variant of the model, which we would run wrongly.
void CheckNothingIsLeft(const IcefallCheckpoint &checkpoint, const Network &network) {
  std::set<std::string> used;
  for (const NamedTensor &parameter : network.store.parameters) used.insert(parameter.name);
  bool has_attention_decoder = false;
  for (const auto &[name, tensor] : checkpoint.Tensors()) {
    if (StartsWith(name, "attention_decoder.")) {
      has_attention_decoder = true;
    } else if (used.count(name) == 0) {
      JEBENA_ERROR << "It has the tensor " << Quoted(name) << ", which a plain Zipformer lacks. "
                   << "Variants, such as those with adapters or LoRA, are not supported.";
    }
  }
  if (has_attention_decoder) JEBENA_WARN << "The attention decoder is not imported.";
}

// Sums in float64, since the difference of two running means cancels.
Network SumNetworks(const std::vector<Term> &terms, const IcefallImportOptions &options,
                    Device &device) {
  std::deque<IcefallCheckpoint> checkpoints;
  NetworkConfig config;
  for (const Term &term : terms) {
    NamingErrors(term.path, [&] {
      const NetworkConfig own = InferArchitecture(
          checkpoints.emplace_back(term.path, options.weights), options.num_heads);
      if (checkpoints.size() == 1) config = own;
      if (own.ToText() != config.ToText())
        JEBENA_ERROR << "Its architecture differs from that of the last epoch.";
    });
  }
  Network network(device, config, [&](const ParameterRequest &request) {
    std::vector<double> sums;
    for (Index t = 0; t < Size(terms); ++t) {
      const std::vector<double> values = NamingErrors(
          terms[t].path, [&] { return checkpoints[t].Read(request.name, request.shape); });
      sums.resize(values.size());
      for (Index i = 0; i < Size(sums); ++i) sums[i] += terms[t].weight * values[i];
    }
    for (const double sum : sums)
      if (!(std::abs(sum) <= std::numeric_limits<float>::max()))
        JEBENA_ERROR << terms[0].path << ": Its tensor " << request.name << " overflows float32.";
    return std::vector<float>(sums.begin(), sums.end());
  });
  NamingErrors(terms[0].path, [&] { CheckNothingIsLeft(checkpoints[0], network); });
  return network;
}

// icefall's byte-level recipes write the bytes from 0x80 on as the letters from U+0121 on. No
// language has so many of those letters, and none of Latin-1's.
bool HasPiecesOfBytes(const Tokenizer &tokenizer) {
  constexpr Index kLeastStandIns = 48;
  std::set<char32_t> stand_ins;
  for (Index id = 0; id < tokenizer.VocabSize(); ++id) {
    for (const std::string &character : SplitIntoCharacters({tokenizer.Piece(id)})) {
      const char32_t c = FirstCodePoint(character);
      if (c >= 0xc0 && c <= 0xff) return false;
      if (c >= 0x121 && c <= 0x1a6) stand_ins.insert(c);
    }
  }
  return Size(stand_ins) >= kLeastStandIns;
}

}  // namespace

void IcefallImportOptions::Register(OptionSet *options) {
  options->RegisterChoice("weights", &weights, std::vector<std::string>{"model", "model_avg"},
                          "The weights as trained, or icefall's running average of them");
  options->Register("avg", &num_averaged,
                    "Average over this many epochs, up to the given epoch-N.pt; 0 for none");
  options->Register("num-heads", &num_heads,
                    "Attention heads, per stack; only for a pretrained.pt with unusual head sizes");
}

Model ImportIcefall(const std::string &checkpoint_path, const std::string &tokenizer_path,
                    const IcefallImportOptions &options, Device &device) {
  CheckOptionRange("avg", static_cast<double>(options.num_averaged), 0, 1000);
  Network network = SumNetworks(PlanAverage(checkpoint_path, options), options, device);
  const Tokenizer tokenizer = Tokenizer::FromFile(tokenizer_path);
  if (HasPiecesOfBytes(tokenizer))
    JEBENA_ERROR << tokenizer_path
                 << " is from one of icefall's recipes with byte-level BPE, whose "
                 << "tokens Jebena cannot turn into text. Import a model with ordinary BPE or "
                 << "characters.";
  if (tokenizer.VocabSize() != network.config.vocab_size)
    JEBENA_ERROR << tokenizer_path << " has " << tokenizer.VocabSize() << " tokens, but "
                 << checkpoint_path << " was trained with " << network.config.vocab_size
                 << ". Give the bpe.model or tokens.txt that belongs to it.";
  const std::string summary = "imported from: " + Quoted(FileName(checkpoint_path)) +
                              std::string(kOfIcefall) + "--weights=" + options.weights +
                              " --avg=" + NumberToText(options.num_averaged) + "\n";
  return {FeatureConfig::ForTraining(), {}, std::move(network), tokenizer, summary};
}

}  // namespace jebena
